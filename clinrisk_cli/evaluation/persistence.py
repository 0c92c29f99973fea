"""How far cost persists from one period to a later one: Tables 1-7 of Yang et al. (2018)."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrisk_cli.cohort import members as member
from clinrisk_cli.cohort.design import Cohort, Period
from clinrisk_cli.cohort.examples import ages, patient_column
from clinrisk_cli.cohort.matching import with_codes
from clinrisk_cli.cohort.scales import TOP, percentiles
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.progress import track

LAGS = 1, 2, 3
CELLS = 20  # along each side of a grid of percentiles
CASE = ["cohort", "period_months", "lag"]
MEASURES = ["correlation", "stay_top10_pct", "top10_mean_pctl", "top10_sd_pctl"]


class Panel(NamedTuple):
    """Patients x periods. Outside the cohort's ages a patient has no covered month."""

    length: int
    starts: np.ndarray
    months: np.ndarray
    cents: np.ndarray

    def ranked(self, earlier: int, later: int, among: np.ndarray) -> list[np.ndarray]:
        """The percentiles, in two periods, of those `among` who were mostly covered in both."""
        pair = [earlier, later]
        both = among & member.mostly_covered(self.months[:, pair], self.length).all(axis=1)
        return [
            percentiles(member.pmpm(self.cents[both, period] / 100, self.months[both, period]))
            for period in pair
        ]


def panel(tables: Tables, cohort: Cohort, period: Period) -> Panel:
    members = member.enrolment(tables)
    starts = members.period_starts(period)
    months = members.months(members.everyone, starts, period.months)
    months *= cohort.admits(ages(tables, members.everyone, member.month_start(starts)))
    cents = member.paid_cents(tables, members, starts, period.months, cohort.pharmacy)
    return Panel(period.months, starts, months, cents)


def member_periods(tables: Tables, costs: Panel) -> pd.DataFrame:
    covered = costs.months > 0
    if not covered.any():
        raise UserError(
            f"Nobody of the cohort's ages is covered in a period of {costs.length} months that "
            f"ends by {tables.data_end}. Choose another cohort or a shorter period."
        )
    patient, period = np.nonzero(covered)
    paid = costs.cents[covered] / 100
    return pd.DataFrame(
        {
            "patient_id": pd.array(patient_column(tables, "patient_id"), "str")[patient],
            "period_start": member.month_start(costs.starts)[period],
            "months_covered": costs.months[covered],
            "paid": paid,
            "pmpm": member.pmpm(paid, costs.months[covered]),
        }
    )


def yearly_totals(monthly: Panel) -> pd.DataFrame:
    """By calendar year, a part of one included."""
    year, rows = 1970 + monthly.starts // 12, []
    for number in np.unique(year):
        covered = monthly.months[:, year == number] > 0
        paid = member.dollars(monthly.cents[:, year == number].sum(where=covered))
        rows.append((number, covered.any(axis=1).sum(), covered.sum(), paid))
    return pd.DataFrame(rows, columns=["year", "members", "member_months", "paid"])


def condition_cohorts(tables: Tables, conditions: dict[str, list[str]]) -> dict[str, np.ndarray]:
    """Everyone, and for each condition those with one of its codes at any time."""
    patients = tables.count("patients")
    events = with_codes(tables, list(conditions.values()), "cohort_codes")
    found = tables.db.sql(
        f"""SELECT patient, matched FROM {events} WHERE superseded_at IS NULL
            GROUP BY ALL HAVING sum(sign) > 0"""
    ).fetchnumpy()
    return {"all": np.ones(patients, dtype=bool)} | {
        name: np.isin(np.arange(patients), found["patient"][found["matched"] == at])
        for at, name in enumerate(conditions)
    }


def period_pairs(panels: list[Panel], cohorts: dict[str, np.ndarray]) -> pd.DataFrame:
    """For each cohort, period length and lag, every pair of periods that far apart."""
    cases = [(name, costs, lag) for name in cohorts for costs in panels for lag in LAGS]
    return pd.DataFrame(
        [
            (name, costs.length, lag, member.month_start(costs.starts[earlier]), *measures)
            for name, costs, lag in track(cases, "Ranking periods")
            for earlier in range(len(costs.starts) - lag)
            if (measures := _compare(*costs.ranked(earlier, earlier + lag, cohorts[name])))
        ],
        columns=[*CASE, "period_start", "members", "top10", "stayed", *MEASURES],
    )


def persistence(pairs: pd.DataFrame) -> pd.DataFrame:
    cases = pairs.groupby(CASE, sort=False)[MEASURES]
    return pd.concat([cases.size().rename("pairs"), cases.mean()], axis=1).reset_index()


def percentile_cells(panels: list[Panel], cohorts: dict[str, np.ndarray]) -> pd.DataFrame:
    """Members by their percentiles on either side of the last New Year, as in Figures 2-5.

    A cell is named after its middle. `among` is all members, or the earlier period's top 10%.
    """
    rows = []
    for (name, among), costs in product(cohorts.items(), panels):
        for later in (np.flatnonzero(costs.starts[1:] % 12 == 0) + 1)[-1:]:
            before, after = costs.ranked(later - 1, later, among)
            for who, lowest, cells in (("all", 0, CELLS), ("top10", TOP, CELLS // 4)):
                edges = np.linspace(lowest, 1, cells + 1), np.linspace(0, 1, CELLS + 1)
                counts, *_ = np.histogram2d(before[before > lowest], after[before > lowest], edges)
                x, y = ((50 * (edge[1:] + edge[:-1])).round(1) for edge in edges)
                rows += [
                    (name, costs.length, who, x[i], y[j], int(count))
                    for (i, j), count in np.ndenumerate(counts)
                ]
    return pd.DataFrame(rows, columns=[*CASE[:2], "among", "earlier", "later", "members"])


def _compare(earlier: np.ndarray, later: np.ndarray) -> tuple[float, ...]:
    """The sizes and `MEASURES` of one pair, or nothing where costs have no order."""
    if len(earlier) < 2 or not np.ptp(earlier) or not np.ptp(later):
        return ()
    top = pd.Series(later[earlier > TOP])
    sizes, correlation = (
        (len(later), len(top), (top > TOP).sum()),
        np.corrcoef(earlier, later)[0, 1],
    )
    return *sizes, correlation, 100 * (top > TOP).mean(), 100 * top.mean(), 100 * top.std()
