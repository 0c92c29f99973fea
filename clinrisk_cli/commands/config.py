"""From the words of a command line to one checked config."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from clinrisk_cli.commands.checks import check_config
from clinrisk_cli.commands.options import STUDY_COMMANDS, compose_options, read_yaml
from clinrisk_cli.errors import UnknownSetting, UserError
from clinrisk_cli.groups import groups

# These say where and how a run is done, and leave its meaning alone.
MACHINE = "out", "cache", "memory_limit", "threads", "engine", "device"
# Taken as typed: Hydra's grammar gives a meaning to commas, brackets and much else in a path.
PATHS = "out", "cache", "run", "exclude", "dataset.path", "split.path"
VERBATIM = *PATHS, "patient", "rank_by"  # and 007 is not 7


def compose_config(command: str, words: list[str], saved: Path | None = None) -> DictConfig:
    """The command's defaults, then the study's choices, then presets, then the command line."""
    pairs = [split_word(word) for word in words]
    choices = {key: value for key, value in pairs if key in groups()}
    try:
        if saved and choices:
            raise UserError(
                f"A saved config has made its choices: leave out {next(iter(choices))}=."
            )
        cfg = _saved(command, saved) if saved else compose_options(command, choices)
        # The model's own dataset must be in place before a setting can change it.
        for key, value in sorted(pairs, key=lambda pair: pair[0] not in ("run", "trust")):
            if key.lstrip("+").startswith("dataset."):
                _default_dataset(cfg, dict(pairs))
            if key not in choices:
                _set(cfg, key, value)
        _default_dataset(cfg, dict(pairs))
        for key in PATHS:
            if path := OmegaConf.select(cfg, key):
                OmegaConf.update(cfg, key, literal(str(Path(path).expanduser().absolute())))
        if command == "reproduce":
            every = [*cfg.get("words", ()), *words]  # a saved run's come first
            OmegaConf.update(cfg, "words", list(map(literal, every)), force_add=True)
        resolved: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise UserError(f"Give {error.full_key}= as well. See --help for an example.") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise UserError(f"Bad config: {str(error).strip().splitlines()[0]}") from error
    check_config(resolved)
    return cfg


def _saved(command: str, file: Path) -> DictConfig:
    from clinrisk_cli.store.run_directory import read_manifest

    wrote = (manifest := read_manifest(file.parent)).get("command", command)
    if wrote != command and not {wrote, command} <= set(STUDY_COMMANDS):
        raise UserError(f"{file.parent} was written by `{wrote}`, so `{command}` cannot repeat it.")
    cfg = read_yaml(file.with_suffix(".yaml"))
    for key, link in manifest.get("derived", {}).items():  # so that they follow a new setting
        stored = OmegaConf.select(cfg, key)
        OmegaConf.update(cfg, key, link, merge=False)
        if OmegaConf.select(cfg, key) != stored:  # the file was edited
            OmegaConf.update(cfg, key, stored, merge=False)
    return cfg


def derived(cfg: DictConfig) -> dict[str, str]:
    """The settings that take their value from others."""
    raw = flattened(OmegaConf.to_container(cfg))
    return {key: v for key, v in raw if str(v).startswith("${") and key != "cache"}


def _default_dataset(cfg: DictConfig, given: dict[str, str]) -> None:
    """A command that applies a model reads the model's own dataset, unless it is given another."""
    if "run" in cfg.keys() and "dataset" not in cfg:  # noqa: SIM118
        from clinrisk_cli.store.saved_model import describe

        dataset = describe(Path(cfg.run).expanduser(), trust=cfg.trust)[1]["config"]["dataset"]
        if "dataset.path" in given:  # the ends of the old files say nothing about the new ones
            dataset |= {"data_start": None, "data_end": None}
        OmegaConf.update(cfg, "dataset", dataset, force_add=True)


def split_word(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise UserError(f"'{word}' is not of the form key=value. See --help for an example.")
    return key, value


def top_key(word: str) -> str:
    return split_word(word)[0].lstrip("+").partition(".")[0]


def _set(cfg: DictConfig, key: str, text: str) -> None:
    """Apply one setting. Only `+key=` adds a key, so that a typo cannot pass unnoticed."""
    adds, key = key.startswith("+"), key.lstrip("+")
    settings = settings_in(OmegaConf.to_container(cfg))
    if not adds and key not in settings:
        raise UnknownSetting(key, [*settings, *groups()])
    value: Any
    if is_verbatim(key, text):
        value = literal(text[1:-1] if text[:1] in "'\"" and text[-1:] == text[:1] else text)
    else:
        override = OverridesParser.create().parse_override(f"key={text}")
        if override.is_sweep_override():
            raise UserError(
                f"Give {key} one value or a list in [brackets], or sweep with train -m."
            )
        value = override.value()
    OmegaConf.update(cfg, key, value, merge=False, force_add=True)


def is_verbatim(key: str, text: str) -> bool:
    path = key.startswith("runs.") or (".code_maps." in key and text[:1] != "[")
    return (key in VERBATIM or path) and text != "null"


def settings_in(node: Any) -> list[str]:
    return [key for key, _ in flattened(node)]


def flattened(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, inner in node.items() if isinstance(node, dict) else ():
        yield f"{prefix}{key}", inner
        yield from flattened(inner, f"{prefix}{key}.")


def literal(text: str) -> str:
    return text.replace("${", r"\${")
