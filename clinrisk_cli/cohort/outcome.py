"""Examples of any outcome: from the `labels` table, or from a rule over the events."""

import re
from typing import Any

import numpy as np

from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.funnel import ALIVE, narrow
from clinrisk_cli.cohort.labels import encode_labels
from clinrisk_cli.cohort.matching import EventRule, merged_stays
from clinrisk_cli.data.sql import literal, one_row, union
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError

STAY = "stay"  # as a horizon: the rest of the stay
INDEXES = "first", "every", "admission", "discharge", "hour"
NONE = "none"


def outcome_examples(
    tables: Tables,
    design: Design,
    *,
    kind: str,
    index: dict[str, Any],
    outcome: dict[str, Any] | None,
    classes: dict[str, Any] | None,
    window: str | None,
    gap: str | None,
    horizon: str | None,
    coverage_before: str | None,
    exclude_earlier: bool,
) -> Examples:
    index = {key: value for key, value in index.items() if value is not None}
    if not (index or outcome or classes):
        candidates = "SELECT patient, index_time, label FROM labels"
        rules = {"has a row in the labels table": "true", "has a label": "label IS NOT NULL"}
        rules["alive at the index time"] = ALIVE
        label_time = f"index_time + {_interval(horizon, 'horizon')}"
    else:
        if len(index) != 1 or not horizon or bool(outcome) == bool(classes):
            raise UserError(
                f"An outcome rule needs one target.index ({', '.join(INDEXES)}), a target.horizon, "
                "and either target.outcome or target.classes."
            )
        starts = _index_times(tables, *next(iter(index.items())), _interval(window, "window"))
        outcomes = {"1": outcome} if outcome else classes or {}
        candidates, rules = _follow(tables, starts, outcomes, gap, horizon, coverage_before)
        if not exclude_earlier:
            del rules["no earlier outcome"]
        candidates = (
            f"SELECT *, coalesce(first, '{0 if outcome else NONE}') AS label FROM ({candidates})"
        )
        label_time = "closes"
    candidates = f"SELECT *, {label_time} AS label_time FROM ({candidates})"
    fields = ["stay_start", "stay_setting", "provider"] if "discharge" in index else []
    rows, flow = narrow(tables, candidates, design.cohort, rules, ["label", "label_time", *fields])
    y, names = encode_labels(rows["label"], kind)
    times, own = (rows["index_time"], rows["label_time"]), {name: rows[name] for name in fields}
    return Examples(rows["patient"], *times, y, np.ones(len(y)), flow, names, fields=own)


def _index_times(tables: Tables, kind: str, setting: Any, window: str) -> str:
    """SQL for patient, index_time, and the stay's start, end and provider where there is one."""
    no_stay = "NULL::TIMESTAMP AS stay_start, NULL::TIMESTAMP AS stay_end, false AS died"
    if kind == "hour":
        if not isinstance(setting, int | float) or not tables.elapsed_from:
            raise UserError("target.index.hour takes a number, and a dataset in elapsed time.")
        origin = f"{literal(tables.elapsed_from)}::TIMESTAMP"
        return f"""SELECT patient, {origin} + to_seconds({setting * 3600}) + {window} AS index_time,
                          {origin} AS stay_start, max(time) AS stay_end, false AS died
                   FROM events GROUP BY patient"""
    matching = EventRule.from_config(setting, f"target.index.{kind}").events(tables, "index_codes")
    events = f"(FROM {matching} WHERE superseded_at IS NULL)"
    if kind == "first":
        return f"SELECT patient, min(time) + {window} AS index_time, {no_stay} FROM {events} GROUP BY 1"
    if kind == "every":
        return f"SELECT DISTINCT patient, time + {window} AS index_time, {no_stay} FROM {events}"
    # A discharge counts from the day's end, since a return on the same day is a transfer.
    moment = "time" if kind == "admission" else "end_time::DATE + INTERVAL 1 DAY"
    return f"""SELECT patient, {moment} + {window} AS index_time, time AS stay_start,
                      end_time AS stay_end, died AND {kind == "discharge"} AS died, provider,
                      setting AS stay_setting
               FROM {merged_stays(events)}"""


def _follow(
    tables: Tables,
    starts: str,
    outcomes: dict[str, Any],
    gap: str | None,
    horizon: str,
    coverage_before: str | None,
) -> tuple[str, dict[str, str]]:
    """SQL for each index time with the first outcome in its horizon, and the rules to keep it."""
    events = union(
        f"""SELECT patient, time, {literal(name)} AS outcome
            FROM {EventRule.from_config(rule, "target.outcome").events(tables, f"outcome_{at}")}
            WHERE superseded_at IS NULL"""
        for at, (name, rule) in enumerate(outcomes.items())
    )
    # What is known at the index time is an input, and so never the outcome.
    before = "<=" if tables.includes_index_time else "<"
    opens = f"index_time + {_interval(gap, 'gap')}"
    closes = "stay_end" if horizon == STAY else f"{opens} + {_interval(horizon, 'horizon')}"
    within = "time <= closes" if horizon == STAY else f"time {before} closes"
    candidates = f"""
        SELECT start.*, covered_from, covered_to,
               arg_min(outcome, (time, outcome)) FILTER (NOT time {before} opens AND {within}) AS first,
               coalesce(bool_or(time {before} opens), false) AS earlier
        FROM (SELECT *, {opens} AS opens, {closes} AS closes FROM ({starts})) start
        LEFT JOIN (
            SELECT patient AS member, start_date AS covered_from, end_date + 1 AS covered_to FROM coverage
        ) ON member = start.patient AND covered_from <= index_time AND index_time <= covered_to
        LEFT JOIN ({events}) USING (patient)
        GROUP BY ALL"""

    rules = {"has an index event": "true", "alive at the index time": f"{ALIVE} AND NOT died"}
    [has_coverage] = one_row(tables.db, "SELECT count(*) > 0 FROM coverage")
    if horizon == STAY or tables.elapsed_from:
        rules["still in a stay when the horizon opens"] = f"NOT stay_end {before} opens"
    if tables.data_end and not tables.elapsed_from:
        rules["horizon ends by the data end"] = f"closes <= {literal(tables.data_end)}::DATE + 1"
    if has_coverage:
        rules["covered at the index time"] = "index_time < covered_to"
    if coverage_before:
        since = f"index_time - {_interval(coverage_before, 'coverage_before')}"
        rules[f"covered for the {coverage_before} before"] = f"covered_from <= {since}"
    rules["no earlier outcome"] = "NOT earlier"
    if has_coverage and horizon != STAY:
        rules["covered until the outcome, death or the horizon's end"] = (
            "first IS NOT NULL OR closes <= covered_to OR death_date <= covered_to"
        )
    return candidates, rules


def _interval(text: str | None, setting: str) -> str:
    if text and not re.fullmatch(r"\d{1,5} ?(minute|hour|day|week|month|year)s?", str(text)):
        raise UserError(f"target.{setting} must read like 30days or '6 hours', not '{text}'.")
    return f"INTERVAL '{text or '0 days'}'"
