"""Picks the command, composes its config, and turns a user's error into one message."""

import argparse
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from clinrisk_cli import __version__
from clinrisk_cli.errors import UserError, fault
from clinrisk_cli.interruption import interruptible

COMMANDS = {
    "train": ("Train, test and explain a model.", "study=medicaid_pmpm model=lasso period=year"),
    "prepare": ("Write a model's inputs, and stop.", "study=medicaid_pmpm history=2"),
    "predict": ("Rank patients with a saved model.", "run=runs/medicaid_pmpm/DIR top=500"),
    "evaluate": (
        "Test a saved model on other data.",
        "run=runs/medicaid_pmpm/DIR dataset.path=other",
    ),
    "explain": ("Show why one patient scores as they do.", "run=runs/medicaid_pmpm/DIR patient=ID"),
    "compare": ("Rank runs, with paired differences.", "runs/medicaid_pmpm/* metric=mae"),
    "reproduce": ("Make a paper's tables and figures.", "study=medicaid_pmpm profile=quick"),
    "describe": ("Report cost and how it persists.", "study=medicaid_pmpm cohort=paper"),
    "check": ("Account for every row and dollar.", "dataset=tables dataset.path=extracts"),
    "init": ("Draft a dataset's YAML from a folder of extracts.", "extracts"),
    "simulate": (
        "Write simulated stand-in data.",
        "study=medicaid_pmpm dataset.size=5000 out=data",
    ),
    "cache": ("Show what the cache holds, or clear it.", "clear=true"),
}
ON_ENGINES = "prepare", "predict", "reproduce"


def main(argv: list[str] | None = None) -> int:
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, TextIOWrapper):  # a user's accents must not stop a finished run
        sys.stdout.reconfigure(errors="backslashreplace")
    os.umask(0o077)  # runs and the cache hold patient rows
    try:
        with interruptible():
            _run(arguments)
    except KeyboardInterrupt:
        print("clinrisk: interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        if not (message := fault(error)):
            raise
        print(f"clinrisk: {message}", file=sys.stderr)
        return 2
    return 0


def _run(arguments: argparse.Namespace) -> None:
    from clinrisk_cli.commands.config import compose_config, top_key

    command, words = arguments.command, arguments.overrides
    saved = arguments.config_path and arguments.config_path / arguments.config_name
    if arguments.multirun or (command == "train" and "search" in map(top_key, words)):
        from clinrisk_cli.commands.grid import compose_sweep

        command, cfg = compose_sweep(words, saved)
    else:
        cfg = compose_config(command, words, saved)
        if cfg.options.engine != "joblib" and command not in ON_ENGINES:
            raise UserError(f"engine= is for {', '.join(ON_ENGINES)} and train -m.")
    import_module(f"clinrisk_cli.commands.{command}").run(cfg)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="clinrisk", description="From health extracts to a tested, explained risk model."
    )
    parser.add_argument("--version", action="version", version=f"clinrisk {__version__}")
    parser.set_defaults(multirun=False)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, example) in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=f"example:\n  clinrisk {name} {example}\n\n{_options()}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_argument(
            "overrides", nargs="*", metavar="KEY=VALUE", help="an option, a setting or out=DIR"
        )
        command.add_argument(
            "-cp", "--config-path", type=Path, metavar="RUN", help="start from this run's config"
        )
        command.add_argument("-cn", "--config-name", default="config", help=argparse.SUPPRESS)
        if name == "train":
            sweep = "run every combination of values such as model=lr,gbm"
            command.add_argument("-m", "--multirun", action="store_true", help=sweep)
    if "_ARGCOMPLETE" in os.environ:  # the shell asks for completions
        from clinrisk_cli.commands.completion import complete

        complete(parser)
    arguments, rest = parser.parse_known_args(argv)
    words = arguments.overrides + rest  # those that follow a flag
    folders = [word for word in words if "=" not in word or os.path.isdir(word)]  # noqa: PTH112
    if arguments.command == "init" and folders:
        words[words.index(folders[0])] = f"dataset.path={folders[0]}"
    if arguments.command == "compare":
        words = [f"+runs.r{words.index(w)}={w}" if w in folders else w for w in words]
    arguments.overrides = words
    return arguments


def _options() -> str:
    from clinrisk_cli.groups import groups

    return "groups:\n" + "\n".join(f"  {g}: {', '.join(names)}" for g, names in groups().items())
