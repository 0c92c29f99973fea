"""How well a score orders members by cost, within each period.

Each metric is a ratio of sums over rows. A resample also moves every row's rank, and with it the
cut of a top list. Ranking again would take a sort for each resample, so each row carries its
first-order effect on the ranks of the others instead.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinrisk_cli.cohort.scales import TOP
from clinrisk_cli.evaluation.bootstrap import Draws, ratio

TOPS = 1, 5, 10  # percent


class Terms(NamedTuple):
    """A row's part in the two sums of a ratio, and its effect on them through the ranks."""

    above: np.ndarray
    below: np.ndarray
    above_by_rank: np.ndarray
    below_by_rank: np.ndarray | float


class Ranks:
    def __init__(self, values: np.ndarray) -> None:
        _, self._position, self._ties = np.unique(values, return_inverse=True, return_counts=True)
        self._up_to, self._rows = self._ties.cumsum(), len(values)
        self.percentile = (self._up_to - (self._ties - 1) / 2)[self._position] / self._rows

    def in_top(self, share: float) -> np.ndarray:
        """Each row's part in a top list. Ties at the cut share the places that are left."""
        return self._listed(share)[self._position]

    def _listed(self, share: float) -> np.ndarray:
        return np.clip((self._up_to - (1 - share) * self._rows) / self._ties, 0, 1)

    def cut_effect(self, share: float, values: np.ndarray) -> np.ndarray:
        """What one more of each row adds to a top list's sum of `values`, by moving its cut."""
        near = (self._listed(1.5 * share) - self._listed(0.5 * share))[self._position]
        return np.average(values, weights=near) * (share - self.in_top(share))

    def effect(self, slope: np.ndarray) -> np.ndarray:
        """What one more of each row adds to a sum that has this slope in each percentile."""
        tied = np.bincount(self._position, slope)
        raised = (tied[::-1].cumsum()[::-1] - tied / 2)[self._position] / self._rows
        return raised - raised.mean()


def in_top(values: np.ndarray, period: np.ndarray, percent: int) -> np.ndarray:
    share = np.zeros(len(values))
    for one in np.unique(period):
        share[period == one] = Ranks(values[period == one]).in_top(percent / 100)
    return share


def ranking_metrics(
    score: np.ndarray,
    pmpm: np.ndarray,
    dollars: np.ndarray,
    period: np.ndarray,
    draws: Draws,
    groups: dict[str, np.ndarray],
) -> tuple[dict[str, np.ndarray], dict[str, dict[str, np.ndarray]]]:
    """The metrics of all rows, and of each group's rows under the top lists of all rows."""
    sums: dict[tuple[str | None, str], np.ndarray] = defaultdict(
        lambda: np.zeros((2, len(draws.times)))
    )
    for one in np.unique(period):
        rows = period == one
        own = draws.of(rows)
        members = {name: np.flatnonzero(group[rows]) for name, group in groups.items()}
        seen = {name: own.of(member) for name, member in members.items()}
        for metric, terms in _terms(score[rows], pmpm[rows], dollars[rows]):
            parts = terms.above + terms.above_by_rank, terms.below + terms.below_by_rank
            drawn = np.array([own.sum(part) for part in parts])
            drawn[:, 0] = terms.above.sum(), terms.below.sum()  # free of the effects' rounding
            sums[None, metric] += drawn
            for name, member in members.items() if metric.startswith("top") else ():
                sums[name, metric] += [seen[name].sum(part[member]) for part in terms[:2]]
    found: dict[str | None, dict[str, np.ndarray]] = defaultdict(dict)
    for (group, metric), (above, below) in sums.items():
        share = np.clip(ratio(above, below), 0, 1)
        found[group][metric] = np.sqrt(share) if metric.startswith("rank_rmse") else share
    return found[None], {name: found[name] for name in groups}


def _terms(score: np.ndarray, pmpm: np.ndarray, dollars: np.ndarray) -> Iterator[tuple[str, Terms]]:
    guess, truth, one = Ranks(score), Ranks(pmpm), np.ones(len(score))
    gap, top = guess.percentile - truth.percentile, truth.percentile > TOP
    yield "rank_rmse", Terms(gap**2, one, guess.effect(2 * gap) - truth.effect(2 * gap), 0)
    moved = guess.effect(2 * gap * top) - truth.effect(2 * gap * top)
    moved += truth.cut_effect(1 - TOP, gap**2)
    yield "rank_rmse_top10", Terms(gap**2 * top, top, moved, truth.cut_effect(1 - TOP, one))
    for percent in TOPS:
        share = percent / 100
        listed, costly = guess.in_top(share), truth.in_top(share)
        moved = guess.cut_effect(share, costly) + truth.cut_effect(share, listed)
        yield f"top{percent}_members", Terms(listed * costly, costly, moved, share - costly)
        moved = guess.cut_effect(share, dollars)
        yield f"top{percent}_dollars", Terms(listed * dollars, dollars, moved, 0)
