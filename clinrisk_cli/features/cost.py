"""Past cost, as far as its claims were known at the index time."""

import numpy as np

from clinrisk_cli.cohort import members as member
from clinrisk_cli.cohort.design import Period
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.scales import SCALES, Scale, on_scale, percentiles
from clinrisk_cli.features.history import Block, History, not_by_shard
from clinrisk_cli.features.inputs import PAST_TARGET, Feature, batches

RANKED_AT_ONCE = 500_000  # examples


@not_by_shard(scale="percentile")
def past_cost(history: History, *, scale: Scale, detail: bool) -> Block:
    """The target's own value in each past period and, with `detail`, how that cost was spread.

    A period without coverage is unknown, not free.
    """
    length = history.design.period.months
    if scale == "percentile":
        cents, covered, target = _ranked(history)
    else:
        cents, covered = cost_by_month(history)
        target = on_scale(_pmpm(cents, covered), scale, history.examples.index_time)
    values = {Feature(PAST_TARGET, SCALES[scale]): target}
    months = covered.sum(axis=2)
    if detail:
        quarters = range(length, 0, -3)[::-1]
        for number, stop in enumerate(quarters, 1):
            part = np.s_[:, :, max(stop - 3, 0) : stop]
            quarterly = _pmpm(cents[part], covered[part])
            label = f"Log cost in quarter {number}" if len(quarters) > 1 else "Log cost"
            values[Feature(f"log_cost_{number}", label)] = np.log10(quarterly + 1)
        with_cost = (cents > 0).sum(axis=2) / np.where(months > 0, months, np.nan)
        values[Feature("months_with_cost", "Share of months with any cost")] = with_cost
        values[Feature("months_covered", "Share of months covered")] = months / length
    return Block(values=values, observed=months > 0)


def cost_by_month(history: History) -> tuple[np.ndarray, np.ndarray]:
    """Cents paid, and whether covered, each as examples x steps x months of a step."""
    patient, design = history.examples.patient, history.design
    span = history.steps * design.period.months
    lines = f"(FROM events WHERE {member.is_cost(design.cohort.pharmacy)})"
    known = history.known(lines, period=Period("month"), steps=span)
    example, month, paid = history.fetch(
        f"SELECT example_id, step, (sum(amount) * 100)::BIGINT FROM {known} GROUP BY ALL"
    )
    cents = np.zeros((len(patient), span), dtype=np.int64)
    cents[example, month] = paid
    members = member.enrolment(history.tables, range(patient.min(), patient.max() + 1))
    first = member.month_number(history.examples.index_time) - span
    covered = np.column_stack([members.months(patient, first + m, 1) > 0 for m in range(span)])
    shape = len(patient), history.steps, design.period.months
    return cents.reshape(shape), covered.reshape(shape)


def _pmpm(cents: np.ndarray, covered: np.ndarray) -> np.ndarray:
    return member.pmpm(cents.sum(axis=2) / 100, covered.sum(axis=2))


def _ranked(history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`cost_by_month`, and each step's percentile of cost.

    It ranks everyone who could be scored: who stays to get a label is not yet known.
    """
    examples, count = history.examples, len(history.examples)
    everyone = examples.population()
    alike = np.isin(everyone.index_time, np.unique(examples.index_time))
    patient, index_time = (column[alike] for column in everyone)
    shape = count, history.steps, history.design.period.months
    cents, covered = np.empty(shape, dtype=np.int64), np.empty(shape, dtype=bool)
    pmpm = np.empty((len(patient), history.steps))
    for rows in batches(np.argsort(patient, kind="stable"), RANKED_AT_ONCE):
        some = Examples.at(patient[rows], index_time[rows], [])
        found = cost_by_month(History(history.tables, some, history.design))
        pmpm[rows], own = _pmpm(*found), rows < count
        cents[rows[own]], covered[rows[own]] = (table[own] for table in found)
    ranks = [percentiles(step, index_time)[:count] for step in pmpm.T]
    return cents, covered, np.column_stack(ranks)
