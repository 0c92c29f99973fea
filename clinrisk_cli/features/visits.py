"""What is declared about the visit at hand, and the patient's diseases before it."""

from typing import Annotated

import holidays
import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.visits import FLAGS
from clinrisk_cli.data.chronic import is_chronic
from clinrisk_cli.features.history import Block, History, not_by_shard
from clinrisk_cli.features.inputs import Feature
from clinrisk_cli.settings import one_of

Flag = Annotated[str, one_of(FLAGS)]
Country = Annotated[str, lambda *setting: one_of(holidays.list_supported_countries())(*setting)]


@not_by_shard()
def visit_fields(history: History, *, flags: list[Flag], country: Country | None) -> Block:
    """The visit's `flags`, and whether its day is a workday in `country`."""
    found = history.by_example(history.index_visits(), [f if f in flags else "NULL" for f in FLAGS])
    static = {Feature(flag, flag.capitalize()): x for flag, x in zip(FLAGS, found, strict=True)}
    return Block(static | {Feature("workday", "Workday"): _workdays(history, country)})


@not_by_shard()
def main_diagnosis(history: History) -> Block:
    """The group of the visit's own main diagnosis."""
    [own] = history.by_example(history.index_visits(), ["diagnosis"])
    example = np.flatnonzero(~np.isnan(own)).astype(np.int32)
    groups = history.code_groups()
    cells = example, np.full_like(example, history.steps - 1), own[example].astype(np.int32)
    shape = len(history.examples), history.steps, len(groups)
    counts = sparse.coo_array((np.ones(len(example), dtype=np.float32), cells), shape)
    return Block(counted=groups, counts=counts, last_step="this visit")


@not_by_shard()
def disease_counts(history: History, *, hindsight: bool) -> Block:
    """How many diagnosis groups the patient has had, and how many with a chronic code."""
    db = history.tables.db
    diagnoses = "(FROM coded_events JOIN code_groups USING (code_group) WHERE kind = 'diagnosis')"
    codes = db.sql(f"SELECT DISTINCT system, code FROM {diagnoses}").fetchnumpy()
    db.register("chronic_codes", codes | {"chronic": is_chronic(**codes)})
    timeline = f"""(
        SELECT patient, known_at, sum(sum(new)) OVER timeline AS diseases,
               sum(sum(1 - new)) OVER timeline AS chronic
        FROM (
            SELECT patient, unnest([first, first_chronic]) AS known_at, unnest([1, 0]) AS new
            FROM (SELECT patient, code_group, min(known_at) AS first,
                         min(known_at) FILTER (chronic) AS first_chronic
                  FROM {diagnoses} JOIN chronic_codes USING (system, code) GROUP BY ALL)
        )
        WHERE known_at IS NOT NULL GROUP BY patient, known_at
        WINDOW timeline AS (PARTITION BY patient ORDER BY known_at)
    )"""
    rows = history.latest(history.index_visits(), timeline, "patient", hindsight=hindsight)
    found = history.by_example(rows, ["coalesce(diseases, 0)", "coalesce(chronic, 0)"])
    features = Feature("diseases", "Diseases"), Feature("chronic_diseases", "Chronic diseases")
    return Block(dict(zip(features, found, strict=True)))


def _workdays(history: History, country: str | None) -> np.ndarray:
    if country is None:
        return np.full(len(history.examples), np.nan)
    calendar = holidays.country_holidays(country)
    days, position = np.unique(
        history.examples.index_time.astype("datetime64[D]"), return_inverse=True
    )
    return np.array([calendar.is_working_day(day) for day in days.tolist()])[position]
