"""Who the members are, what they suffer from, and when they are covered."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from scipy.special import expit

from clinrisk_cli.simulation.conditions import CONDITIONS, MONTHS, NEVER, draw_onsets, month_starts
from clinrisk_cli.simulation.draws import birth_dates, chance, choose, day_between
from clinrisk_cli.simulation.writing import ids, words

MONTH_START = month_starts(2011)

_AGE_BANDS = np.array([(-3.8, 18), (18, 35), (35, 64), (64, 88)])  # some are yet to be born
_AGE_SHARES = (0.12, 0.40, 0.43, 0.05)
_RACES = {"Hispanic": 0.42, "White": 0.30, "Black": 0.20, "Asian": 0.03, "Other": 0.05}


@dataclass(frozen=True)
class Members:
    """One row a member. Months count from January 2011."""

    number: np.ndarray
    patient_id: pa.Array
    age: np.ndarray  # in years, at the start
    female: np.ndarray
    disabled: np.ndarray
    onset: np.ndarray  # members x conditions: the first month, or NEVER
    death_month: np.ndarray  # or NEVER
    death_date: np.ndarray  # or NaT
    alive: np.ndarray  # members x months, on the month's first day
    covered: np.ndarray  # members x months

    def day_in(self, rng: Generator, member: np.ndarray, month: np.ndarray) -> np.ndarray:
        """A day of each month on which the member is alive."""
        after_last = np.fmin(MONTH_START[month + 1], self.death_date[member] + np.timedelta64(1))
        return day_between(rng, MONTH_START[month], after_last)


def draw_members(rng: Generator, numbers: np.ndarray) -> Members:
    size = len(numbers)
    age = rng.uniform(*_AGE_BANDS[choose(rng, _AGE_SHARES, size)].T)
    frailty = rng.standard_normal(size)  # makes conditions cluster, and go with disability
    disabled = chance(rng, expit(-1.4 + 0.04 * (age - 45) + 0.9 * frailty))
    onset = draw_onsets(rng, age, frailty)

    danger = (onset < MONTHS) @ np.array([c.claims * c.danger for c in CONDITIONS])
    yearly_deaths = 0.003 * np.exp(0.05 * (age - 45)) * (1 + 3 * danger)
    born = np.ceil(np.maximum(-age, 0) * 12).astype(int) + (age < 0)
    death_month = born + rng.exponential(12 / yearly_deaths).astype(int)
    dies = death_month < MONTHS
    death_month[~dies] = NEVER
    month = np.where(dies, death_month, 0)
    death_date = day_between(rng, MONTH_START[month], MONTH_START[month + 1])
    death_date[~dies] = np.datetime64("NaT", "D")

    months = np.arange(MONTHS)
    alive = (months >= born[:, None]) & (months <= death_month[:, None])
    covered = _draw_enrolment(rng, disabled) & alive
    unseen = ~covered.any(axis=1)  # a plan's files hold only those whom it has covered
    covered[unseen] = alive[unseen]
    return Members(
        number=numbers,
        patient_id=ids("M", numbers),
        age=age,
        female=chance(rng, np.where(age < 18, 0.49, 0.64)),
        disabled=disabled,
        onset=onset,
        death_month=death_month,
        death_date=death_date,
        alive=alive,
        covered=covered,
    )


def _draw_enrolment(rng: Generator, disabled: np.ndarray) -> np.ndarray:
    """Members join and leave at steady monthly rates, so that the plan keeps its size."""
    join, leave = 0.035, np.where(disabled, 0.006, 0.028)
    covered = np.empty((len(disabled), MONTHS), bool)
    covered[:, 0] = chance(rng, join / (join + leave))
    for month in range(1, MONTHS):
        covered[:, month] = chance(rng, np.where(covered[:, month - 1], 1 - leave, join))
    return covered


def patients_table(rng: Generator, members: Members) -> pa.Table:
    race = choose(rng, list(_RACES.values()), len(members.age))
    return pa.table(
        {
            "patient_id": members.patient_id,
            "birth_date": birth_dates(members.age, MONTH_START[0]),
            "sex": words(["M", "F"], members.female),
            "race": words(list(_RACES), race),
            "disabled": members.disabled.astype(np.int8),
            "death_date": members.death_date,
        }
    )


def coverage_table(rng: Generator, members: Members) -> pa.Table:
    """Spans as eligibility files have them: some repeated, overlapping or left open."""
    edges = np.diff(np.pad(members.covered, ((0, 0), (1, 1))).astype(np.int8))
    member, first = np.nonzero(edges == 1)
    after_last = np.nonzero(edges == -1)[1]

    span, copy = np.arange(len(member)), np.flatnonzero(chance(rng, 0.08, len(member)))
    renewed = rng.integers(first[copy], after_last[copy])
    first = np.concatenate([first, np.where(chance(rng, 0.5, len(copy)), first[copy], renewed)])
    rows = np.concatenate([span, copy])
    member, after_last = member[rows], after_last[rows]

    end = np.fmin(MONTH_START[after_last] - np.timedelta64(1), members.death_date[member])
    unfinished = (after_last == MONTHS) | (after_last > members.death_month[member])
    style = choose(rng, (0.4, 0.3, 0.3), len(end))
    end[unfinished & (style == 1)] = np.datetime64("NaT", "D")
    end[unfinished & (style == 2)] = np.datetime64("9999-12-31")
    spans = {
        "patient_id": members.patient_id.take(member),
        "start_date": MONTH_START[first],
        "end_date": end,
    }
    return pa.table(spans).take(np.argsort(member, kind="stable"))
