"""Candidates in the database, narrowed rule by rule to a cohort's examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples, Remaining, ages, require_examples
from clinrisk_cli.data.sql import literal
from clinrisk_cli.data.tables import Tables

ALIVE = "coalesce(death_date >= index_time::DATE, true)"


def narrow(
    tables: Tables, design: Design, candidates: str, rules: dict[str, str], fields: Sequence[str]
) -> Examples:
    """The `candidates` that pass every rule and are of age, not yet labelled.

    `candidates` is SQL with `patient`, `index_time` and the `fields`, which is also the order of
    the examples. `rules` are conditions on its columns and on `death_date`. For scoring, each
    living and enrolled patient keeps one row: the latest.
    """
    if design.as_of is not None:
        rules = rules | _present(tables, f"{literal(design.as_of)}::TIMESTAMP")
    failed = [f"WHEN ({rule}) IS NOT true THEN {at}" for at, rule in enumerate(rules.values())]
    rows = tables.db.sql(
        f"""SELECT {", ".join(["patient", "index_time", *fields])},
                   CASE {" ".join(failed)} ELSE {len(rules)} END AS passed
            FROM ({candidates}) candidate
            JOIN (SELECT patient, death_date FROM patients) USING (patient)
            ORDER BY ALL"""
    ).fetchnumpy()
    patient, index_time, passed = (rows.pop(name) for name in ("patient", "index_time", "passed"))
    tests = {rule: passed > at for at, rule in enumerate(rules)}
    if design.cohort.limits_age:
        tests[design.cohort.ages] = design.cohort.admits(ages(tables, patient, index_time))
    kept, flow = np.ones(len(patient), dtype=bool), []
    for rule, passes in tests.items():
        kept &= passes
        patients = np.count_nonzero(np.bincount(patient[kept]))
        flow.append(Remaining(rule, int(patients), int(kept.sum())))
    require_examples(flow)
    if design.as_of is not None:
        kept[kept] = np.diff(patient[kept], append=-1) != 0
    found = Examples.at(patient[kept], np.ma.getdata(index_time)[kept], flow)
    return replace(found, fields={name: _unmasked(column[kept]) for name, column in rows.items()})


def everyone_at(as_of: np.datetime64) -> str:
    return f"SELECT patient, {literal(as_of)}::TIMESTAMP AS index_time FROM patients"


def has_rows(tables: Tables, table: str) -> bool:
    return tables.count(table) > 0


def _present(tables: Tables, as_of: str) -> dict[str, str]:
    rules = {
        "index time reached": f"index_time <= {as_of}",
        "alive": f"coalesce(death_date >= {as_of}::DATE, true)",
    }
    if has_rows(tables, "coverage"):
        spans = f"""coverage WHERE start_date < {as_of}
                    AND end_date >= date_trunc('month', {as_of} - INTERVAL 1 DAY)"""
        rules["enrolled"] = f"candidate.patient IN (SELECT patient FROM {spans})"
    return rules


def _unmasked(column: np.ndarray) -> np.ndarray:
    return column if np.ma.is_masked(column) else np.ma.getdata(column)
