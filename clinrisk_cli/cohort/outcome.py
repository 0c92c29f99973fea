"""Examples of any outcome: from the `labels` table, or from a rule over the events."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.funnel import ALIVE, everyone_at, has_rows, narrow
from clinrisk_cli.cohort.labels import encode_labels
from clinrisk_cli.cohort.matching import EventRule, Events, merged_stays, unreversed
from clinrisk_cli.data.parsing import ORIGIN
from clinrisk_cli.data.sql import literal, one_row, union
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.settings import NonNegative, Rule, check, one_of

STAY = "stay"  # as a horizon: the rest of the stay
INDEXES = "first", "every", "admission", "discharge", "hour"
NONE = "none"

_DURATION = Rule(
    "a time such as 30days or '6 hours'",
    lambda text: re.fullmatch(r"\d{1,5} ?(minute|hour|day|week|month|year)s?", str(text)),
)
_HORIZON = Rule(f"{_DURATION.wanted}, or {STAY}", lambda x: x == STAY or _DURATION.holds(x))
Duration = Annotated[str, _DURATION]


def _check_index(index: Any, name: str) -> None:
    check(index, name, dict[str, Any])
    for kind, setting in index.items():
        one_of(INDEXES)(kind, f"A key of {name}")
        check(setting, f"{name}.{kind}", (NonNegative if kind == "hour" else Events) | None)


def outcome_examples(
    tables: Tables,
    design: Design,
    *,
    kind: Literal["auto", "classes", "number"],
    index: Annotated[dict[str, Any], _check_index],
    outcome: Events | None,
    classes: dict[str, Events] | None,
    window: Duration | None,
    gap: Duration | None,
    horizon: Annotated[str, _HORIZON] | None,
    coverage_before: Duration | None,
    exclude_earlier: bool,
    elapsed: str | None,
) -> Examples:
    index = {key: value for key, value in index.items() if value is not None}
    stay = ["stay_start", "stay_setting", "provider"] if "discharge" in index else []
    if index or outcome or classes:
        if len(index) != 1 or not horizon or bool(outcome) == bool(classes):
            raise UserError(
                f"An outcome rule needs one target.index ({', '.join(INDEXES)}), a target.horizon, "
                "and either target.outcome or target.classes."
            )
        if "hour" in index and not elapsed:
            raise UserError("target.index.hour needs a dataset in elapsed time: dataset.elapsed.")
        events = partial(_events, tables, design)
        starts = _index_times(tables, events, *next(iter(index.items())), _interval(window))
        outcomes, otherwise = ({"1": outcome}, "0") if outcome else (classes or {}, NONE)
        followed = _follow(tables, events, starts, outcomes, gap, horizon)
        candidates = f"SELECT *, coalesce(first, '{otherwise}') AS label FROM ({followed})"
        rules = _at_risk(tables, coverage_before, exclude_earlier)
        if design.as_of is None:
            rules |= _followed_up(tables, horizon == STAY, bool(elapsed))
        elif not elapsed:
            rules["no outcome yet"] = "first IS NULL"
            rules["horizon still open"] = f"closes > {literal(design.as_of)}::TIMESTAMP"
    else:
        candidates, rules = _listed(tables, design, horizon)
    if design.as_of is not None:
        return narrow(tables, design, candidates, rules, stay)
    examples = narrow(tables, design, candidates, rules, ["label", "closes", *stay])
    y, names = encode_labels(examples.fields.pop("label"), kind)
    return replace(examples, y=y, classes=names, label_time=examples.fields.pop("closes"))


def _events(tables: Tables, design: Design, rule: Any, setting: str, name: str) -> str:
    """SQL for a rule's events as they finally stood or, in scoring, as they were known then."""
    matching = EventRule.from_config(rule, f"target.{setting}").events(tables, name)
    stands = "superseded_at IS NULL"
    if design.as_of is not None:
        stands = tables.known_by(f"{literal(design.as_of)}::TIMESTAMP")
    return unreversed(f"(FROM {matching} WHERE {stands})")


def _listed(tables: Tables, design: Design, horizon: str | None) -> tuple[str, dict[str, str]]:
    """Candidates from the labels table, and their rules."""
    if horizon == STAY:
        raise UserError(f"target.horizon={STAY} needs a target.index and a target.outcome.")
    candidates = f"SELECT *, index_time + {_interval(horizon)} AS closes FROM labels"
    rules = {"has a row in the labels table": "true", "alive at the index time": ALIVE}
    if design.as_of is None:
        rules["has a label"] = "label IS NOT NULL"
        if tables.data_start:  # only claims tell how complete they are
            other = f"(SELECT max(time) + {design.span} FROM events WHERE amount IS NULL)"
            rules["index time within the data"] = f"""index_time > (SELECT min(time) FROM events)
                AND index_time <= greatest({literal(tables.data_end)}::DATE + 1, {other})"""
    elif has_rows(tables, "labels WHERE label IS NULL"):
        rules["awaits its label"] = "label IS NULL"
    elif not one_row(tables.db, "SELECT count(DISTINCT index_time) > count(*) / 10 FROM labels")[0]:
        # Shared index times are dates of the calendar, not events of each patient's own.
        return everyone_at(design.as_of), {}
    return candidates, rules


def _index_times(
    tables: Tables, events_of: Callable[..., str], kind: str, setting: Any, window: str
) -> str:
    """SQL for patient, index_time, and the stay's start, end and provider where there is one."""
    no_stay = "NULL::TIMESTAMP AS stay_start, NULL::TIMESTAMP AS stay_end, false AS died"
    if kind == "hour":
        return f"""SELECT patient, {ORIGIN} + to_seconds({setting * 3600}) + {window} AS index_time,
                          {ORIGIN} AS stay_start, max(time) AS stay_end, false AS died
                   FROM events GROUP BY patient"""
    events = events_of(setting, f"index.{kind}", "index_codes")
    if kind == "first":
        return f"""SELECT patient, min(time) + {window} AS index_time, {no_stay}
                   FROM {events} GROUP BY patient"""
    if kind == "every":
        return f"SELECT DISTINCT patient, time + {window} AS index_time, {no_stay} FROM {events}"
    # A discharge counts from the day's end, since a return on the same day is a transfer.
    moment = "time" if kind == "admission" else "end_time::DATE + INTERVAL 1 DAY"
    return f"""SELECT patient, {moment} + {window} AS index_time, time AS stay_start,
                      if(is_open, TIMESTAMP '9999-01-01', end_time) AS stay_end,
                      died AND {kind == "discharge"} AS died, provider, setting AS stay_setting
               FROM {merged_stays(tables, events)} WHERE {kind == "admission"} OR NOT is_open"""


def _follow(
    tables: Tables,
    events_of: Callable[..., str],
    starts: str,
    outcomes: dict[str, Any],
    gap: str | None,
    horizon: str,
) -> str:
    """SQL for each index time with its span of coverage and the first outcome in its horizon."""
    events = union(
        f"""SELECT patient, time, {literal(name)} AS outcome
            FROM {events_of(rule, "outcome", f"outcome_{at}")}"""
        for at, (name, rule) in enumerate(outcomes.items())
    )
    # What is known at the index time is an input, and so never the outcome.
    before = "<=" if tables.includes_index_time else "<"
    opens = f"index_time + {_interval(gap)}"
    closes = "stay_end" if horizon == STAY else f"{opens} + {_interval(horizon)}"
    within = "time <= closes" if horizon == STAY else f"time {before} closes"
    return f"""
        SELECT start.*, covered_from, covered_to, stay_end {before} opens AS has_left,
               arg_min(outcome, (time, outcome))
                   FILTER (NOT time {before} opens AND {within}) AS first,
               coalesce(bool_or(time {before} opens), false) AS earlier
        FROM (SELECT *, {opens} AS opens, {closes} AS closes FROM ({starts})) start
        LEFT JOIN (
            SELECT patient AS member, start_date AS covered_from, end_date + 1 AS covered_to
            FROM coverage
        ) ON member = start.patient AND covered_from <= index_time AND index_time <= covered_to
        LEFT JOIN ({events}) USING (patient)
        GROUP BY ALL"""


def _at_risk(tables: Tables, coverage_before: str | None, exclude_earlier: bool) -> dict[str, str]:
    rules = {"has an index event": "true", "alive at the index time": f"{ALIVE} AND NOT died"}
    if has_rows(tables, "coverage"):
        rules["covered up to the index time"] = "covered_to IS NOT NULL"
    if coverage_before:
        since = f"index_time - {_interval(coverage_before)}"
        rules[f"covered for the {coverage_before} before"] = f"covered_from <= {since}"
    return rules | ({"no earlier outcome": "NOT earlier"} if exclude_earlier else {})


def _followed_up(tables: Tables, within_stay: bool, elapsed: bool) -> dict[str, str]:
    """Whose label can be trusted. Death or discharge without the outcome is a true negative."""
    rules = {}
    if within_stay or elapsed:
        rules["still in a stay when the horizon opens"] = "NOT has_left"
    if tables.data_end and not elapsed:
        # Keeping only the cases of an unfinished horizon would raise the rate.
        rules["horizon ends by the data end"] = f"closes <= {literal(tables.data_end)}::DATE + 1"
    if has_rows(tables, "coverage") and not within_stay:
        rules["covered until the outcome, death or the horizon's end"] = (
            "first IS NOT NULL OR closes <= covered_to OR death_date <= covered_to"
        )
    return rules


def _interval(duration: str | None) -> str:
    return f"INTERVAL {literal(duration or '0 days')}"
