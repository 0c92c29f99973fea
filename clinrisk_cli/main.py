"""Picks the command, composes its config, and turns a user's error into one message."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from clinrisk_cli.errors import UserError

COMMANDS = {
    "train": ("Train, test and explain a model.", "study=medicaid_pmpm model=lasso period=year"),
    "prepare": ("Write a model's inputs, and stop.", "study=medicaid_pmpm history=2"),
    "predict": ("Rank patients with a saved model.", "run=runs/medicaid_pmpm/DIR top=500"),
    "evaluate": (
        "Test a saved model on other data.",
        "run=runs/medicaid_pmpm/DIR dataset.path=other",
    ),
    "explain": ("Show why one patient scores as they do.", "run=runs/medicaid_pmpm/DIR patient=ID"),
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


def main(argv: list[str] | None = None) -> int:
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    os.umask(0o077)  # runs and the cache hold patient rows
    try:
        from clinrisk_cli.commands.config import compose_config

        saved = arguments.config_path and arguments.config_path / arguments.config_name
        cfg = compose_config(arguments.command, arguments.overrides, saved)
        import_module(f"clinrisk_cli.commands.{arguments.command}").run(cfg)
    except (UserError, OSError) as error:
        print(f"clinrisk: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("clinrisk: interrupted", file=sys.stderr)
        return 130
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="clinrisk", description="From health extracts to a tested, explained risk model."
    )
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
    arguments, rest = parser.parse_known_args(argv)
    arguments.overrides += rest  # those that follow a flag
    if arguments.command == "init" and arguments.overrides:
        folder = arguments.overrides[0]
        if "=" not in folder or Path(folder).exists():
            arguments.overrides[0] = f"dataset.path={folder}"
    return arguments


def _options() -> str:
    from clinrisk_cli.groups import groups

    return "groups:\n" + "\n".join(f"  {g}: {', '.join(names)}" for g, names in groups().items())
