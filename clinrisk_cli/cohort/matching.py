"""Events picked out by a rule in YAML: by code, table, setting or value."""

from collections import defaultdict
from dataclasses import dataclass, fields
from typing import Annotated, Any, Self

import numpy as np

from clinrisk_cli.data.sql import literal, literals
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.settings import check

HIERARCHICAL = ("icd", "atc")  # systems in which a code stands for all that begin with it


@dataclass(frozen=True)
class EventRule:
    """An event matches when it passes every test that is given."""

    codes: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    setting: tuple[str, ...] = ()
    value: float | None = None

    @classmethod
    def from_config(cls, config: Any, where: str) -> Self:
        known = [field.name for field in fields(cls)]
        if not isinstance(config, dict) or not config:
            raise UserError(f"{where} must give one or more of: {', '.join(known)}.")
        rule: dict[str, Any] = {}
        for key, given in config.items():
            if key not in known:
                raise UserError(f"{where} has no setting '{key}'. {nearest(str(key), known)}")
            check(given, f"{where}.{key}", float if key == "value" else str | list[str])
            texts = tuple(map(str, given if isinstance(given, list) else [given]))
            rule[key] = given if key == "value" else texts
        for entry in rule.get("codes", ()):
            _spell_out(entry)  # refuses one that is badly written
        return cls(**rule)

    def events(self, tables: Tables, name: str) -> str:
        """SQL for the matching events, in all versions. `name` must be this rule's alone."""
        tests = [
            f"list_contains({literals(text.lower() for text in texts)}, lower({column}))"
            for column, texts in (("source", self.source), ("setting", self.setting))
            if texts
        ]
        if self.value is not None:
            tests.append(f"value = {literal(float(self.value))}::DOUBLE")
        source = with_codes(tables, [list(self.codes)], name) if self.codes else "events"
        return f"(FROM {source} WHERE {' AND '.join(tests) or 'true'})"


Events = Annotated[Any, EventRule.from_config]  # as a setting


def with_codes(tables: Tables, lists: list[list[str]], name: str) -> str:
    """SQL for the coded events that match any of `lists`, with that list's position as `matched`.

    An entry is a group (`ccs:49`), a code (`icd10:K72.0`), or a range of codes (`icd9:4254-4259`).
    """
    wanted = defaultdict(set)
    for position, entries in enumerate(lists):
        for entry in entries:
            for key in _spell_out(entry):
                wanted[key].add(position)
    codes = """SELECT DISTINCT system, code, code_group, name
               FROM codes JOIN code_groups USING (code_group)"""
    found = []
    for system, code, group, group_name in tables.db.sql(codes).fetchall():
        stems = range(1 if system.startswith(HIERARCHICAL) else len(code), len(code) + 1)
        keys = [group_name, *(f"{system}:{code[:length]}" for length in stems)]
        positions = set().union(*(wanted.get(key.lower(), ()) for key in keys))
        found += [(code, group, position) for position in positions]
    matches = {
        "code": np.array([code for code, _, _ in found], dtype=str),
        "code_group": np.array([group for _, group, _ in found], dtype=np.int32),
        "matched": np.array([position for _, _, position in found], dtype=np.int32),
    }
    tables.db.register(name, matches)
    return f"(FROM coded_events JOIN {name} USING (code, code_group))"


def _spell_out(entry: str) -> list[str]:
    system, colon, code = entry.lower().partition(":")
    if not colon:
        raise UserError(f"Write the code '{entry}' with its system, as in icd10:K72 or ccs:49.")
    if not system.startswith(HIERARCHICAL):
        return [f"{system}:{code}"]
    first, _, last = code.replace(".", "").partition("-")
    if not last:
        return [f"{system}:{first}"]
    letters = first.rstrip("0123456789")
    low, high = first.removeprefix(letters), last.removeprefix(letters)
    if not (high.isdigit() and len(low) == len(high) and low <= high):
        raise UserError(f"The ends of the range '{entry}' must differ only in their last digits.")
    return [f"{system}:{letters}{n:0{len(low)}}" for n in range(int(low), int(high) + 1)]


def unreversed(events: str, key: str = "patient") -> str:
    """SQL for the `events` that reversals have not cancelled."""
    return f"""(FROM {events}
        QUALIFY sign > 0 AND sum(sign) OVER (PARTITION BY {key}, visit, time, setting) > 0)"""


def merged_stays(tables: Tables, events: str, key: str = "patient") -> str:
    """SQL for stays, from their claims. Segments, overlaps and same-day transfers are one stay.

    A stay `is_open` if its last claim is an interim bill, or lacks the end date that others have.
    """
    status = "discharge_status" if "discharge_status" in tables.event_fields else "NULL"
    interim = f"coalesce(regexp_matches({status}, '(?i)^(30$|still)'), false)"
    unended = "end_time IS NULL AND (SELECT count(end_time) > 0 FROM events)"
    return f"""(
        SELECT {key}, min(time) AS time, max(finish) AS end_time,
               arg_max(provider, (finish, time, provider)) AS provider,
               arg_min(setting, (time, setting)) AS setting,
               arg_max(is_open, (finish, NOT is_open)) AS is_open,
               coalesce(bool_or(regexp_full_match(
                   {status}, '(?i)20|4[0-2]|died|dead|deceased|expired')), false) AS died
        FROM (
            SELECT *, count_if(coalesce(time::DATE > reached, true))
                          OVER (PARTITION BY {key} ORDER BY time) AS stay
            FROM (
                -- The bill after an interim one starts on the next day.
                SELECT *, max(finish::DATE + {interim}::INTEGER) OVER (
                    PARTITION BY {key} ORDER BY time RANGE UNBOUNDED PRECEDING EXCLUDE GROUP
                ) AS reached
                FROM (SELECT *, greatest(time, end_time) AS finish,
                             {interim} OR {unended} AS is_open FROM {events})
            )
        )
        GROUP BY {key}, stay
    )"""
