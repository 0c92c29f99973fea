"""The one error that a user is meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input or a bad setting. The message names the cause and the fix; the exit code is 2."""


class UnknownSetting(UserError):
    def __init__(self, key: str, settings: list[str]) -> None:
        super().__init__(f"There is no setting '{key}'. {nearest(key, settings)}")
        self.key = key


def fault(error: BaseException) -> str | None:
    """In one line, what is wrong with the input or the machine. None for a bug of our own."""
    text = " ".join(str(error).split())
    if isinstance(error, OSError) and error.strerror:
        return error.strerror + (f": {error.filename}" if error.filename else ".")
    # DuckDB's errors are known by name, since loading it would slow down every other message.
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":
        return "Out of memory, or of disk to spill to. See memory_limit, threads and max_examples."
    if isinstance(error, UserError | OSError) or type(error).__name__ == "IOException":
        return text
    return None


def explained(error: BaseException) -> str:
    return fault(error) or f"{type(error).__name__}: {' '.join(str(error).split())}"


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped `name`, or else lists them all."""
    options = sorted(choices)
    if close := get_close_matches(name, options, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(options)}."
