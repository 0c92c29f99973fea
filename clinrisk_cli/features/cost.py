"""Past cost, as far as its claims were known at the index time."""

import numpy as np

from clinrisk_cli.cohort import members as member
from clinrisk_cli.cohort.design import Period
from clinrisk_cli.cohort.scales import SCALES, on_scale
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import PAST_TARGET, Feature


def past_cost(history: History, *, scale: str, detail: bool) -> Block:
    """The target's own value in each past period and, with `detail`, how that cost was spread.

    A period without coverage is unknown, not free.
    """
    length, count = history.design.period.months, len(history.examples)
    cents, covered = cost_by_month(history)
    pmpm = member.pmpm(cents.sum(axis=2) / 100, covered.sum(axis=2))
    # Percentiles rank everyone who could be scored: who stays to get a label is not yet known.
    target = [on_scale(step, scale, history.population.index_time) for step in pmpm.T]
    values = {Feature(PAST_TARGET, SCALES[scale]): np.column_stack(target)[:count]}

    cents, covered = cents[:count], covered[:count]
    months = covered.sum(axis=2)
    if detail:
        quarters = range(length, 0, -3)[::-1]
        for number, stop in enumerate(quarters, 1):
            part = np.s_[:, :, max(stop - 3, 0) : stop]
            quarterly = member.pmpm(cents[part].sum(axis=2) / 100, covered[part].sum(axis=2))
            label = f"Log cost in quarter {number}" if len(quarters) > 1 else "Log cost"
            values[Feature(f"log_cost_{number}", label)] = np.log10(quarterly + 1)
        with_cost = (cents > 0).sum(axis=2) / np.where(months > 0, months, np.nan)
        values[Feature("months_with_cost", "Share of months with any cost")] = with_cost
        values[Feature("months_covered", "Share of months covered")] = months / length
    return Block(values=values, observed=months > 0)


def cost_by_month(history: History) -> tuple[np.ndarray, np.ndarray]:
    """Cents paid, and whether covered, each as population x steps x months of a step."""
    patient, index_time = history.population
    design = history.design
    span = history.steps * design.period.months
    lines = f"(FROM events WHERE {member.is_cost(design.cohort.pharmacy)})"
    known = history.known(lines, period=Period("month"), steps=span, unlabelled=True)
    example, month, paid = history.fetch(
        f"SELECT example_id, step, (sum(amount) * 100)::BIGINT FROM {known} GROUP BY ALL"
    )
    cents = np.zeros((len(patient), span), dtype=np.int64)
    cents[example, month] = paid
    members, first = member.enrolment(history.tables), member.month_number(index_time) - span
    covered = np.column_stack([members.months(patient, first + m, 1) > 0 for m in range(span)])
    shape = len(patient), history.steps, design.period.months
    return cents.reshape(shape), covered.reshape(shape)
