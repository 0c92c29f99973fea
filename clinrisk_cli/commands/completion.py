"""Shell completion of commands, options and settings."""

import argparse
from typing import cast

import argcomplete
from argcomplete.completers import BaseCompleter, FilesCompleter
from hydra.errors import HydraException
from omegaconf import OmegaConf

from clinrisk_cli.commands.config import PATHS, settings_in
from clinrisk_cli.commands.options import compose_options
from clinrisk_cli.errors import UserError
from clinrisk_cli.groups import groups


def complete(parser: argparse.ArgumentParser) -> None:
    """Answer the shell, and exit."""
    completer = cast(BaseCompleter, _candidates)
    argcomplete.autocomplete(parser, always_complete_options=False, default_completer=completer)


def _candidates(prefix: str, parsed_args: argparse.Namespace, **_: object) -> list[str]:
    key, equals, text = prefix.partition("=")
    if key in groups() and equals:
        earlier = prefix[: len(prefix) - len(text.rpartition(",")[2])]
        return [earlier + option for option in groups()[key]]
    if equals:
        return [f"{key}={path}" for path in FilesCompleter()(text)] if key in PATHS else []
    if parsed_args.command in ("init", "compare"):
        return list(FilesCompleter()(prefix))
    pairs = (word.partition("=")[::2] for word in parsed_args.overrides)
    chosen = {group: name.split(",")[0] for group, name in pairs if group in groups()}
    try:
        names = settings_in(OmegaConf.to_container(compose_options(parsed_args.command, chosen)))
    except (UserError, HydraException):
        names = ["study"]
    # The settings inside a group are offered once its name and a dot are typed.
    return [f"{name}=" for name in names if name.count(".") == prefix.count(".")]
