"""The groups in which a model is judged, beside everyone."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from clinrisk_cli.cohort.examples import ages, field_positions, field_values
from clinrisk_cli.cohort.scales import percentiles
from clinrisk_cli.features.conditions import conditions
from clinrisk_cli.features.history import History

AGE_BANDS = {"0-17": 0, "18-34": 18, "35-49": 35, "50-64": 50, "65-79": 65, "80+": 80}
MOST_CATEGORIES = 12
MOST_NUMBERS = 5  # a numeric field with more values than this is a quantity
UNKNOWN = "unknown"
CONDITION, AGE_SEX, DECILE = "condition", "age_sex", "decile"
TITLES = {CONDITION: "Known condition", AGE_SEX: "Age and sex"}


class Grouping(NamedTuple):
    """Groups that do not overlap."""

    field: str
    values: tuple[str, ...]
    position: np.ndarray  # of each example's value; -1 for none

    @property
    def title(self) -> str:
        return TITLES.get(self.field, self.field.replace("_", " ").capitalize())

    def name(self, value: str) -> str:
        return f"{self.field}={value}"

    def members(self, rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        """By name, which of `rows` are in each group that has any."""
        position = self.position[rows]
        masks = {self.name(value): position == at for at, value in enumerate(self.values)}
        return {name: mask for name, mask in masks.items() if mask.any()}


def subgroups(history: History, cohorts: dict[str, list[str]]) -> list[Grouping]:
    """Age, each declared field of few values, and `cohorts` by what is known at the index time."""
    tables, examples = history.tables, history.examples
    age = ages(tables, examples.patient, examples.index_time)
    band = np.where(np.isnan(age), len(AGE_BANDS), np.digitize(age, [*AGE_BANDS.values()][1:]))
    found = [] if np.isnan(age).all() else [Grouping("age", (*AGE_BANDS, UNKNOWN), band)]
    for field in tables.static_fields:
        values = field_values(tables, field)
        is_text = bool(values) and isinstance(values[0], str)
        if 0 < len(values) <= (MOST_CATEGORIES if is_text else MOST_NUMBERS):
            names = [value if is_text else f"{value:.15g}" for value in values]
            names += [UNKNOWN] * (UNKNOWN not in names)
            position = field_positions(tables, field, values, examples.patient)
            position[position < 0] = names.index(UNKNOWN)
            found.append(Grouping(field, tuple(names), position))
    found += _age_by_sex(found) if examples.spend and not examples.classes else []
    had = conditions(history, definitions=_by_system(cohorts)).static if cohorts else {}
    return found + [
        Grouping(CONDITION, (it.label,), has.astype(np.int8) - 1) for it, has in had.items()
    ]


def deciles(predicted: np.ndarray) -> Grouping:
    """Of these rows alone. Rows with the same prediction stay together."""
    position = np.ceil(10 * percentiles(predicted) - 1e-9).astype(int) - 1
    return Grouping(DECILE, tuple(str(at) for at in range(1, 11)), position)


def members(groupings: list[Grouping], rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: mask for each in groupings for name, mask in each.members(rows).items()}


def _age_by_sex(groupings: list[Grouping]) -> list[Grouping]:
    """The cells that actuaries rate by, if the data have both fields."""
    by_field = {grouping.field: grouping for grouping in groupings}
    if not {"age", "sex"} <= by_field.keys():
        return []
    age, sex = by_field["age"], by_field["sex"]
    values = tuple(f"{band} {value}" for band in age.values for value in sex.values)
    return [Grouping(AGE_SEX, values, age.position * len(sex.values) + sex.position)]


def _by_system(cohorts: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    definitions: dict[str, dict[str, str]] = {name: defaultdict(str) for name in cohorts}
    for name, entries in cohorts.items():
        for system, _, code in (entry.partition(":") for entry in entries):
            definitions[name][system] += f" {code}"
    return definitions
