"""The one error that a user is meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input or a bad setting. The message names the cause and the fix; the exit code is 2."""


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped `name`, or else lists them all."""
    options = sorted(choices)
    if close := get_close_matches(name, options, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}."
