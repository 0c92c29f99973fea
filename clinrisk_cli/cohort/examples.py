"""One row for each question put to a model: this patient, at this time."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np

from clinrisk_cli.data.sql import identifier
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError


class Remaining(NamedTuple):
    """What is left after one rule of a cohort."""

    rule: str
    patients: int
    examples: int
    dollars: Decimal | None = None


class Moments(NamedTuple):
    """Patients, each at an index time."""

    patient: np.ndarray
    index_time: np.ndarray


class Spend(NamedTuple):
    """What each example cost in its forecast period, whatever the target's scale."""

    dollars: np.ndarray
    pmpm: np.ndarray


@dataclass(frozen=True)
class Examples:
    """Parallel arrays, in the order of patient and index time. An example's id is its position."""

    patient: np.ndarray
    index_time: np.ndarray
    label_time: np.ndarray  # when the label is settled; a split in time trains on none after it
    y: np.ndarray  # a number, or a position in `classes`
    weight: np.ndarray
    flow: list[Remaining]
    classes: tuple[str, ...] = ()
    severity: tuple[int, ...] = ()  # of each class, where the classes have an order
    periodic: bool = False  # whether the index times are the starts of calendar periods
    claim_types: tuple[str, ...] = ()  # that a cost includes
    spend: Spend | None = None
    unlabelled: Moments | None = None  # could be scored as well, but their label is unknown
    fields: dict[str, np.ndarray] = field(default_factory=dict)  # for splits and features

    @classmethod
    def at(cls, patient: np.ndarray, index_time: np.ndarray, flow: list[Remaining]) -> Self:
        """Examples without a label."""
        count = len(patient)
        return cls(patient, index_time, index_time, np.full(count, np.nan), np.ones(count), flow)

    def __len__(self) -> int:
        return len(self.patient)

    def population(self) -> Moments:
        """The examples, and after them the unlabelled."""
        parts = [(self.patient, self.index_time), *([self.unlabelled] if self.unlabelled else [])]
        return Moments(*map(np.concatenate, zip(*parts, strict=True)))

    def part(self, rows: np.ndarray) -> Self:
        """Some examples, which are still ranked among all the others."""
        others = Moments(*(np.delete(column, rows) for column in self.population()))
        return replace(self.alone(rows), unlabelled=others)

    def alone(self, rows: np.ndarray | slice) -> Self:
        """Some examples, without any others."""
        return replace(
            self,
            patient=self.patient[rows],
            index_time=self.index_time[rows],
            label_time=self.label_time[rows],
            y=self.y[rows],
            weight=self.weight[rows],
            spend=self.spend and Spend(*(column[rows] for column in self.spend)),
            unlabelled=None,
            fields={name: column[rows] for name, column in self.fields.items()},
        )


def require_examples(flow: list[Remaining]) -> None:
    for step in flow:
        if not step.examples:
            raise UserError(
                f"The cohort is empty: nobody is left after the rule '{step.rule}'. "
                "Relax that rule, or check that the data hold what it needs."
            )


def among(patient: np.ndarray) -> str:
    """The SQL condition for the range of these patients, which spares a shard the others' rows."""
    return f"patient BETWEEN {patient.min()} AND {patient.max()}"


def of_patients(tables: Tables, sql: str, patient: np.ndarray, **parameters: Any) -> np.ndarray:
    """An expression over the patients table, for each of `patient`."""
    query = f"SELECT {sql} AS v FROM patients WHERE {among(patient)} ORDER BY patient"
    return tables.db.execute(query, parameters).fetchnumpy()["v"][patient - patient.min()]


def ages(tables: Tables, patient: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Whole years at `time`, else the given age as it is, else NaN. The arguments broadcast."""
    birth = "year(birth_date) * 10000 + month(birth_date) * 100 + day(birth_date)"
    born, given = (
        of_patients(tables, f"coalesce({sql}, 'nan'::DOUBLE)", patient) for sql in (birth, "age")
    )
    month = time.astype("datetime64[M]")
    day = (time.astype("datetime64[D]") - month).astype(int) + 1
    years, months = np.divmod(month.astype(int), 12)
    age = np.floor(((years + 1970) * 10000 + (months + 1) * 100 + day - born) / 10000)
    return np.where(np.isnan(age), given, age)


def patient_column(tables: Tables, name: str) -> np.ndarray:
    """One value a patient, masked where missing."""
    query = f"SELECT {identifier(name)} AS v FROM patients ORDER BY patient"
    return tables.db.sql(query).fetchnumpy()["v"]


def field_values(tables: Tables, name: str) -> list:
    """The values that a field of the patients takes, in order."""
    column = identifier(name)
    query = f"SELECT DISTINCT {column} FROM patients WHERE {column} IS NOT NULL ORDER BY 1"
    return [value for (value,) in tables.db.sql(query).fetchall()]


def field_positions(tables: Tables, name: str, values: list, patient: np.ndarray) -> np.ndarray:
    """Where each patient's value is among `values`, or -1."""
    position = f"(coalesce(list_position($values, {identifier(name)}), 0) - 1)::SMALLINT"
    return of_patients(tables, position, patient, values=values)
