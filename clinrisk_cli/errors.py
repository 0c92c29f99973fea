"""The one error that a user is meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input or a bad setting. The message names the cause and the fix; the exit code is 2."""


def explained(error: BaseException) -> str:
    """The error in one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, UserError | OSError) else f"{type(error).__name__}: {text}"


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped `name`, or else lists them all."""
    options = sorted(choices)
    if close := get_close_matches(name, options, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}."
