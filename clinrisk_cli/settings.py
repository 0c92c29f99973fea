"""The kinds of value that a setting can take. A keyword's annotation is its check."""

import math
from collections.abc import Callable, Iterable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from clinrisk_cli.errors import UserError, nearest


class Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], object]

    def __call__(self, value: Any, name: str) -> None:
        if not self.holds(value):
            shown = {None: "null", True: "true", False: "false"}
            text = shown[value] if value is None or type(value) is bool else repr(value)
            raise UserError(f"{name} must be {self.wanted}, not {text}.")


def number(wanted: str, holds: Callable[[float], bool]) -> Rule:
    return Rule(wanted, lambda x: type(x) in (int, float) and math.isfinite(x) and holds(x))


def whole(lowest: int, highest: float = math.inf) -> Rule:
    span = f"of {lowest} or more" if highest == math.inf else f"from {lowest} to {highest:,}"
    return Rule(f"a whole number {span}", lambda x: type(x) is int and lowest <= x <= highest)


def one_of(choices: Iterable[str]) -> Callable[[Any, str], None]:
    def check_choice(value: Any, name: str) -> None:
        if value not in (known := list(choices)):
            raise UserError(f"{name} cannot be '{value}'. {nearest(str(value), known)}")

    return check_choice


_LIST = Rule("a list such as [a,b]", lambda x: type(x) in (list, tuple))
_SOME = Rule("a list of one or more values", lambda x: x)
_MAPPING = Rule("a mapping such as {a:1}", lambda x: type(x) is dict)
_PLAIN = {
    bool: Rule("true or false", lambda x: type(x) is bool),
    int: Rule("a whole number", lambda x: type(x) is int),
    float: number("a number", lambda x: True),
    str: Rule("a name or some text", lambda x: type(x) in (str, int, float)),  # 5179 is a name too
}

Whole = Annotated[int, whole(0)]
Count = Annotated[int, whole(1)]
Several = Annotated[int, whole(2)]
Counts = Annotated[list[Count], _SOME]
Positive = Annotated[float, number("a number above 0", lambda x: x > 0)]
Positives = Annotated[list[Positive], _SOME]
NonNegative = Annotated[float, number("a number of 0 or more", lambda x: x >= 0)]
BelowOne = Annotated[float, number("a number from 0 to below 1", lambda x: 0 <= x < 1)]
Share = Annotated[float, number("a number above 0 and at most 1", lambda x: 0 < x <= 1)]
Part = Annotated[float, number("a number between 0 and 1", lambda x: 0 < x < 1)]


def check(value: Any, name: str, hint: Any) -> None:
    """Refuse a value that does not suit `hint`. A hint of any other kind takes all values."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        parts[1](value, name)
        check(value, name, parts[0])
    elif origin is Literal:
        one_of(parts)(value, name)
    elif origin in (Union, UnionType):
        if value is not None or NoneType not in parts:
            # A list or a mapping goes to the member that is one, and all else to the first.
            own = [part for part in parts if (get_origin(part) or part) is type(value)]
            check(value, name, own[0] if own else parts[0])
    elif origin is list and parts:
        _LIST(value, name)
        for item in value:
            check(item, f"An item of {name}", parts[0])
    elif origin is dict and parts:
        _MAPPING(value, name)
        for key, item in value.items():
            check(item, f"{name}.{key}", parts[1])
    elif hint in _PLAIN:
        _PLAIN[hint](value, name)


def check_settings(model: object) -> None:
    for name, hint in get_type_hints(type(model), include_extras=True).items():
        if name in vars(model) and not name.endswith("_"):
            check(getattr(model, name), f"model.{name}", hint)
