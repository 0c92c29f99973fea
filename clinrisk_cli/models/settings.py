"""The kinds of value that a model's setting can take. A field's annotation is its check."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from clinrisk_cli.errors import UserError


class Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def _number(wanted: str, holds: Callable[[float], bool]) -> Rule:
    return Rule(wanted, lambda x: type(x) in (int, float) and math.isfinite(x) and holds(x))


def _whole(lowest: int) -> Rule:
    return Rule(f"a whole number of {lowest} or more", lambda x: type(x) is int and x >= lowest)


def _list_of(rule: Rule) -> Rule:
    return Rule(
        f"a list such as [a,b], each item {rule.wanted}",
        lambda items: type(items) in (list, tuple) and items and all(map(rule.holds, items)),
    )


_POSITIVE = _number("a number above 0", lambda x: x > 0)

Count = Annotated[int, _whole(1)]
Counts = Annotated[list[int], _list_of(_whole(1))]
Whole = Annotated[int, _whole(0)]
Several = Annotated[int, _whole(2)]
Positive = Annotated[float, _POSITIVE]
Positives = Annotated[list[float], _list_of(_POSITIVE)]
NonNegative = Annotated[float, _number("a number of 0 or more", lambda x: x >= 0)]
BelowOne = Annotated[float, _number("a number from 0 to below 1", lambda x: 0 <= x < 1)]
Share = Annotated[float, _number("a number above 0 and at most 1", lambda x: 0 < x <= 1)]
Flag = Annotated[bool, Rule("true or false", lambda x: type(x) is bool)]
FlagOrNull = Annotated[
    bool | None, Rule("true, false or null", lambda x: x is None or type(x) is bool)
]


def check_settings(model: object) -> None:
    """Refuse a setting that breaks the `Rule` or the `Literal` with which it is annotated."""
    for name, hint in get_type_hints(type(model), include_extras=True).items():
        if get_origin(hint) is Literal:
            rule = Rule(f"one of {', '.join(get_args(hint))}", get_args(hint).__contains__)
        elif get_origin(hint) is Annotated:
            rule = get_args(hint)[1]
        else:
            continue
        if not rule.holds(value := getattr(model, name)):
            raise UserError(f"model.{name} must be {rule.wanted}, not {value!r}.")
