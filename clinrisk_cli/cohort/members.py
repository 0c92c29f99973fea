"""Who was covered in which month, and what they cost. Months are numbered from January 1970."""

from dataclasses import dataclass
from decimal import Decimal
from math import gcd

import numpy as np

from clinrisk_cli.cohort.design import MONTHS, Period
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError


def month_sql(column: str) -> str:
    return f"((year({column}) - 1970) * 12 + month({column}) - 1)::INTEGER"


def month_number(time: np.ndarray) -> np.ndarray:
    return time.astype("datetime64[M]").astype(np.int32)


def month_start(month: np.ndarray) -> np.ndarray:
    return month.astype("datetime64[M]").astype("datetime64[us]")


@dataclass(frozen=True)
class Enrolment:
    first: int  # the data's first month
    running: np.ndarray  # patients x (months + 1): covered months so far
    first_patient: int = 0

    @property
    def stop(self) -> int:
        """The month after the data's last."""
        return self.first + self.running.shape[1] - 1

    @property
    def everyone(self) -> np.ndarray:
        """All patients as a column, to broadcast against a row of months."""
        return self.first_patient + np.arange(len(self.running))[:, None]

    def months(self, patient: np.ndarray, start: np.ndarray, length: int) -> np.ndarray:
        """Covered months among the `length` from `start`. The arrays broadcast."""
        row = patient - self.first_patient
        before, after = (
            self.running[row, np.clip(month, self.first, self.stop) - self.first]
            for month in (start, start + length)
        )
        return after - before

    def period_starts(self, period: Period) -> np.ndarray:
        """The first months of the calendar periods that end within the data, oldest first."""
        # Periods that do not tile a year, such as five months, count back from the data's end.
        grain = period.months if gcd(period.months, 12) == period.months else MONTHS[period.unit]
        stop = self.stop - self.stop % grain
        return np.arange(stop - period.months, self.first - period.months, -period.months)[::-1]


def enrolment(tables: Tables, patients: range | None = None) -> Enrolment:
    """Of these `patients`, or of all. A month is covered if any of its days is."""
    if not tables.count("coverage") or tables.data_start is None or tables.data_end is None:
        raise UserError(
            "Cost needs claims, and a coverage table with a span in the months of those claims."
        )
    first = int(month_number(np.array(tables.data_start, "datetime64[D]")))
    # A month that the data end cuts short would pass for a cheap one.
    stop = int(month_number(np.array(tables.data_end, "datetime64[D]") + 1))
    patients = patients or range(tables.count("patients"))
    patient, start, end = (
        tables.db.sql(
            f"""SELECT patient - {patients.start}, {month_sql("start_date")},
                       {month_sql("end_date")}
                FROM coverage WHERE patient >= {patients.start} AND patient < {patients.stop}"""
        )
        .fetchnumpy()
        .values()
    )
    changes = np.zeros((len(patients), max(stop - first, 0) + 2), dtype=np.int16)
    for month, change in ((start, 1), (end + 1, -1)):
        np.add.at(
            changes,
            (patient, np.clip(month, first, max(stop, first)) - first + 1),
            np.int16(change),
        )
    covered = changes[:, :-1].cumsum(axis=1, dtype=np.int16) > 0
    return Enrolment(first, covered.cumsum(axis=1, dtype=np.int16), patients.start)


def is_cost(pharmacy: bool) -> str:
    """The SQL condition for an event that counts as cost."""
    return "amount IS NOT NULL" + ("" if pharmacy else " AND source <> 'pharmacy'")


def claim_types(tables: Tables, pharmacy: bool) -> tuple[str, ...]:
    return tuple(kind for kind in tables.claim_types if pharmacy or kind != "pharmacy")


def paid_cents(
    tables: Tables, members: Enrolment, starts: np.ndarray, length: int, pharmacy: bool
) -> np.ndarray:
    """Patients x periods: the net of the final lines served in each of the adjoining periods."""
    cents = np.zeros((len(members.running), len(starts)), dtype=np.int64)
    if len(starts):
        patient, period, paid = (
            tables.db.sql(
                f"""SELECT patient, (month - {starts[0]}) // {length}, (sum(amount) * 100)::BIGINT
                    FROM (SELECT *, {month_sql("time")} AS month FROM events)
                    WHERE {is_cost(pharmacy)} AND superseded_at IS NULL
                      AND month >= {starts[0]} AND month < {starts[-1] + length}
                    GROUP BY ALL"""
            )
            .fetchnumpy()
            .values()
        )
        cents[patient, period] = paid
    return cents


def dollars(cents: np.integer) -> Decimal:
    return Decimal(int(cents)).scaleb(-2)


def pmpm(paid: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Cost per covered month, never below zero, and unknown without a covered month."""
    return np.maximum(paid, 0) / np.where(months > 0, months, np.nan)


def mostly_covered(months: np.ndarray, length: int) -> np.ndarray:
    return 3 * months > 2 * length
