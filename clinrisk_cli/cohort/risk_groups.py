"""Examples of chronic risk: a patient's group in each year (Hijosa-Guzmán et al., 2024)."""

from dataclasses import replace
from math import ceil
from typing import Any, Literal

import numpy as np

from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.funnel import ALIVE, everyone_at, has_rows, narrow
from clinrisk_cli.cohort.matching import unreversed, with_codes
from clinrisk_cli.data.sql import first_case, literal, literals, one_row
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.settings import Whole

DIAGNOSES = "code_groups WHERE kind = 'diagnosis'"
CHRONIC = "BETWEEN 5 AND 7"  # the levels that are studied


def risk_group_examples(
    tables: Tables,
    design: Design,
    *,
    labels: Literal["auto", "crg", "open_rule"],
    horizon: Whole,
    groups: list[dict[str, Any]],
    conditions: dict[str, list[str]],
) -> Examples:
    """One example at the end of each year, labelled with the group of that year plus `horizon`.

    Leaves `risk_years` (patient, year, level, risk_group) in the database, for the flow diagram.
    """
    crg = labels == "crg" or (labels == "auto" and has_rows(tables, "labels WHERE label NOT NULL"))
    names = [str(group["crg"]) if crg else "+".join(group["has"]) for group in groups]
    years = _crg_years(tables) if crg else _open_years(tables, groups, names, conditions)
    tables.db.execute(f"CREATE OR REPLACE TEMP TABLE risk_years AS {years}")
    if design.as_of is not None:
        levels_before = f"""SELECT own.*, coalesce(level, 0) AS level_before
            FROM ({everyone_at(design.as_of)}) own LEFT JOIN risk_years known
              ON known.patient = own.patient AND year = year(index_time) - {1 if horizon else 2}"""
        return narrow(tables, design, levels_before, {}, ["level_before"])
    if not has_rows(tables, "risk_years") or not (crg or has_rows(tables, DIAGNOSES)):
        raise UserError("Risk groups need CRG codes in a labels table, or else diagnoses.")

    span = ceil(design.history * design.period.months / 12)
    before = "CURRENT ROW AND CURRENT ROW" if horizon else "1 PRECEDING AND 1 PRECEDING"
    ahead = f"{horizon} FOLLOWING AND {horizon} FOLLOWING"
    candidates = f"""
        SELECT patient, make_timestamp(year + 1, 1, 1, 0, 0, 0) AS index_time,
               make_timestamp(year + 1 + {horizon}, 1, 1, 0, 0, 0) AS label_time,
               max(risk_group) OVER (timeline RANGE BETWEEN {ahead}) AS label,
               coalesce(max(level) OVER (timeline RANGE BETWEEN {before}), 0) AS level_before,
               count(*) OVER (timeline RANGE {span - 1} PRECEDING) AS years,
               bool_or(level < reached) OVER (PARTITION BY patient) AS improves,
               dense_rank() OVER (ORDER BY pattern) AS trajectory
        FROM (
            SELECT *, list(level ORDER BY year) OVER (PARTITION BY patient) AS pattern,
                   max(level) FILTER (level {CHRONIC})
                       OVER (PARTITION BY patient ORDER BY year) AS reached
            FROM risk_years
        )
        WINDOW timeline AS (PARTITION BY patient ORDER BY year)"""
    rules = {
        "has a year with a CRG code" if crg else "has a year under the open rule": "true",
        f"has {span} years in a row": f"years = {span}",
        "those years lie within the data": f"""
            year(index_time) - {span} >= (SELECT year(min(time)) FROM events)
            AND index_time - INTERVAL 1 MONTH <= {literal(tables.data_end)}::DATE""",
        "never moves to a lower level after reaching 5-7": "improves IS NOT true",
        f"in one of the {len(names)} groups": f"list_contains({literals(names)}, label)",
        "alive at the index time": ALIVE,
    }
    if has_rows(tables, "coverage"):
        rules["covered in the last of those years"] = """EXISTS (FROM coverage
            WHERE coverage.patient = candidate.patient AND start_date < index_time
              AND end_date >= index_time - INTERVAL 1 YEAR)"""
    found = narrow(
        tables, design, candidates, rules, ["label", "label_time", "level_before", "trajectory"]
    )
    label, label_time = found.fields.pop("label"), found.fields.pop("label_time")
    levels = {name: int(str(group["crg"])[0]) for name, group in zip(names, groups, strict=True)}
    classes = tuple(sorted(set(label), key=lambda name: (levels[name], name)))
    return replace(
        found,
        y=np.array([classes.index(name) for name in label]),
        label_time=label_time,
        classes=classes,
        severity=tuple(levels[name] for name in classes),
        periodic=True,
    )


def _crg_years(tables: Tables) -> str:
    """A label describes the year that ends at its index time. Its fifth digit is a severity."""
    [odd] = one_row(tables.db, r"SELECT min(label) FROM labels WHERE NOT label ~ '\d{4,5}'")
    if odd:
        raise UserError(
            f"The label '{odd}' is not a CRG code of 4 or 5 digits. To take the groups from "
            "diagnoses instead, add target.labels=open_rule."
        )
    return """SELECT patient, year(index_time - INTERVAL 1 SECOND) AS year,
                     left(arg_max(label, (index_time, label)), 4) AS risk_group,
                     risk_group[1]::INTEGER AS level
              FROM labels WHERE label IS NOT NULL GROUP BY 1, 2"""


def _open_years(
    tables: Tables, groups: list[dict[str, Any]], names: list[str], conditions: dict[str, list[str]]
) -> str:
    """The first group whose conditions were all diagnosed by a covered year's end, else level 1."""
    positions = {name: at for at, name in enumerate(conditions)}
    fits = [f"list_has_all(had, {[positions[name] for name in group['has']]})" for group in groups]
    levels = " ".join(
        f"WHEN {fit} THEN {str(g['crg'])[0]}" for fit, g in zip(fits, groups, strict=True)
    )
    spans = "coverage"
    if not has_rows(tables, spans):
        spans = """(SELECT patient, min(time) AS start_date, max(time) AS end_date
                    FROM events GROUP BY ALL)"""
    coded = with_codes(tables, list(conditions.values()), "risk_codes")
    diagnosed = unreversed(f"(FROM {coded} WHERE superseded_at IS NULL)")
    return f"""
        SELECT patient, year, {first_case(dict(zip(names, fits, strict=True)))} AS risk_group,
               CASE {levels} ELSE 1 END AS level
        FROM (
            SELECT patient, year, list(matched) FILTER (since <= year) AS had
            FROM (SELECT DISTINCT unnest(range(year(start_date), year(end_date) + 1)) AS year,
                         patient FROM {spans})
            LEFT JOIN (SELECT patient, matched, year(min(time)) AS since FROM {diagnosed}
                       GROUP BY ALL) USING (patient)
            WHERE make_date(year, 12, 31) <= {literal(tables.data_end)}::DATE
            GROUP BY ALL
        )"""
