"""The shape of past cost: how recent, how steady, which way it moves, and in which settings."""

import numpy as np

from clinrisk_cli.cohort import members as member
from clinrisk_cli.features.cost import cost_by_month
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Feature
from clinrisk_cli.features.span import MONTH_HOURS, last_hours
from clinrisk_cli.settings import Counts


def cost_pattern(history: History, *, recent: Counts) -> Block:
    """PMPM in the last `recent` months and in the whole history, and its spread over the months.

    A month without coverage is unknown, not free.
    """
    cents, covered = (x.reshape(len(x), -1) for x in cost_by_month(history))
    span, months = cents.shape[1], covered.sum(axis=1)
    static = {}
    for last in (*(length for length in recent if length < span), span):
        pmpm = member.pmpm(cents[:, -last:].sum(axis=1) / 100, covered[:, -last:].sum(axis=1))
        static[Feature(f"cost:last_{last}", f"Cost a month, {last_hours(last * MONTH_HOURS)}")] = (
            pmpm
        )

    monthly = member.pmpm(cents / 100, covered)
    ordered = np.sort(monthly, axis=1)  # unknown months go last

    def month_at(position: np.ndarray) -> np.ndarray:
        found = np.take_along_axis(ordered, position[:, None], axis=1)[:, 0]
        return np.where(position >= 0, found, np.nan)

    def mean(x: np.ndarray) -> np.ndarray:
        return np.where(covered, x, 0).sum(axis=1) / np.where(months > 0, months, np.nan)

    logs, time = np.log10(monthly + 1), np.arange(span)
    away, later = (x - mean(x)[:, None] for x in (logs, time))
    highest, some = month_at(months - 1), np.where(months > 1, 1, np.nan)
    shapes = {
        "highest": ("Cost of the costliest month", highest),
        "second": ("Cost of the second costliest month", month_at(months - 2)),
        "median": (
            "Cost of the median month",
            (month_at((months - 1) // 2) + month_at(months // 2)) / 2,
        ),
        "others": (
            "Cost a month, without the costliest",
            (np.nansum(monthly, axis=1) - highest) / (some * (months - 1)),
        ),
        "mean_log": ("Mean of log monthly cost", mean(logs)),
        "spread": ("Standard deviation of log monthly cost", some * np.sqrt(mean(away**2))),
        "trend": ("Trend of log monthly cost", mean(away * later) / (some * mean(later**2))),
    }
    return Block(static | {Feature(f"cost:{k}", label): x for k, (label, x) in shapes.items()})
