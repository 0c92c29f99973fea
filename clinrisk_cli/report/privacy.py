"""What a report may say, so that no count from 1 to 10 is in it or follows from it.

Two rules do the work. A printed count is rounded down so far that a small one, or a small
difference of two, could as well be 19. And an exact figure, such as a recall, rests only on cells
that are empty or hold over 10 patients, so its sums and differences are of such cells too.
"""

from bisect import bisect, insort
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

FEW = 10  # patients
STEP = 20
PERCENT_FROM = 1000  # of a smaller whole, a share of rounded counts could be over 2 points out
GLANCE = 500  # rows that nearly always show that a cell is large


@dataclass(frozen=True)
class Privacy:
    on: bool

    def count(self, count: int) -> str:
        if self.on and count < STEP:
            return f"<{STEP}"
        return f"{self._rounded(count):,}"

    def share(self, count: int, whole: int) -> str:
        """The count with its percentage, which tells no more than the two rounded counts do."""
        if not whole or (self.on and (count < STEP or whole < PERCENT_FROM)):
            return self.count(count)
        share = self._rounded(count) / self._rounded(whole)
        return f"{self.count(count)} ({'<1%' if 0 < share < 0.01 else f'{share:.0%}'})"

    def dollars(self, amount: Decimal | None, count: int) -> str:
        if not amount or (self.on and count < STEP):
            return ""
        rounded = float(f"{amount:.3g}") if self.on else amount
        return f"{'-' * (amount < 0)}${abs(rounded):,.0f}"

    def few(self, patient: np.ndarray) -> bool:
        """Whether these rows are those of 1 to 10 patients."""
        parts = patient[:GLANCE], patient
        return self.on and all(0 < len(np.unique(part)) <= FEW for part in parts)

    def any_few(self, patient: np.ndarray, cell: np.ndarray) -> bool:
        cells = np.flatnonzero(np.bincount(cell)) if self.on else ()
        return any(self.few(patient[cell == one]) for one in cells)

    def groups(
        self,
        patient: np.ndarray,
        cell: np.ndarray,
        groups: dict[str, np.ndarray],
        give_up: Callable = min,
    ) -> list[str]:
        """Which of these disjoint groups have no small cell, and leave none in the other rows.

        To cover for a small one, `give_up` picks further groups by their size.
        """
        shown = [name for name, at in groups.items() if not self.any_few(patient[at], cell[at])]
        while shown:
            rest = ~np.any([groups[name] for name in shown], axis=0)
            if not self.any_few(patient[rest], cell[rest]):
                break
            shown.remove(give_up(shown, key=lambda name: np.count_nonzero(groups[name])))
        return shown

    def cuts(
        self, patient: np.ndarray, cell: np.ndarray, score: np.ndarray, wanted: Iterable[float]
    ) -> np.ndarray:
        """Those of `wanted`, favouring the first, that leave no small cell between two of them."""
        order = np.argsort(score)
        patient, cell, score = patient[order], cell[order], score[order]
        kept, ends = [], [0, len(score)]
        for cut in wanted:
            end = int(score.searchsorted(cut))
            after = min(bisect(ends, end), len(ends) - 1)
            bands = slice(ends[after - 1], end), slice(end, ends[after])
            if not any(self.any_few(patient[band], cell[band]) for band in bands):
                kept.append(cut)
                insort(ends, end)
        return np.unique(kept)

    def _rounded(self, count: int) -> int:
        return count - count % STEP if self.on else count
