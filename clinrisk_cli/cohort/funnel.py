"""Candidates in the database, narrowed rule by rule to a cohort's examples."""

import numpy as np

from clinrisk_cli.cohort.design import Cohort
from clinrisk_cli.cohort.examples import Remaining, ages, require_examples
from clinrisk_cli.data.tables import Tables

ALIVE = "coalesce(death_date >= index_time::DATE, true)"


def narrow(
    tables: Tables, candidates: str, cohort: Cohort, rules: dict[str, str], columns: list[str]
) -> tuple[dict[str, np.ndarray], list[Remaining]]:
    """The `columns` of the `candidates` that are of age and pass every rule, and what each left.

    `candidates` is SQL with `patient` and `index_time`; `rules` are conditions on its columns and
    on `death_date`. Rows come in the order of patient, index time and `columns`.
    """
    passed = " ".join(
        f"WHEN NOT coalesce({condition}, false) THEN {at}"
        for at, condition in enumerate(rules.values())
    )
    rows = tables.db.sql(
        f"""SELECT patient, index_time, {", ".join(columns)}, CASE {passed} ELSE {len(rules)} END AS passed
            FROM ({candidates}) JOIN (SELECT patient, death_date FROM patients) USING (patient)
            ORDER BY ALL"""
    ).fetchnumpy()
    patient, passed_count = rows["patient"], rows.pop("passed")
    tests = {rule: passed_count > at for at, rule in enumerate(rules)}
    if cohort.limits_age:
        tests[cohort.ages] = cohort.admits(ages(tables, patient, rows["index_time"]))
    kept, flow = np.ones(len(patient), dtype=bool), []
    for rule, passes in tests.items():
        kept &= passes
        flow.append(
            Remaining(rule, int(np.count_nonzero(np.bincount(patient[kept]))), int(kept.sum()))
        )
    require_examples(flow)
    return {name: _unmasked(column[kept]) for name, column in rows.items()}, flow


def _unmasked(column: np.ndarray) -> np.ndarray:
    return column if np.ma.is_masked(column) else np.ma.getdata(column)
