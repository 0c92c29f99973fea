"""Which targets an extra output suits, so that a mismatch is found before the fit."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.errors import UserError
from clinrisk_cli.settings import Rule

Extra = TypeVar("Extra", bound=Callable)

A_NUMBER = Rule("a number", lambda examples: not examples.classes)
CLASSES = Rule("classes", lambda examples: examples.classes)
RISK_GROUPS = Rule("risk groups", lambda examples: "level_before" in examples.fields)


def only_for(target: Rule) -> Callable[[Extra], Extra]:
    def mark(extra: Extra) -> Extra:
        vars(extra)["target"] = target
        return extra

    return mark


def check_suits(extras: dict[str, partial], examples: Examples) -> None:
    for name, extra in extras.items():
        if (target := getattr(extra.func, "target", None)) and not target.holds(examples):
            raise UserError(f"extras.{name} needs {target.wanted} as the target. Use extras=none.")
