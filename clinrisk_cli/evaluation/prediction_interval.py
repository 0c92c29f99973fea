"""A range for each member's outcome: split-conformal, by band of the prediction."""

from typing import Any, NamedTuple, Self

import numpy as np

LEVEL = 0.9
BAND_ROWS = 200  # the fewest validation rows in a band, unless there is only one band
# Narrower at the top, where errors grow fastest.
BAND_STARTS = 0.99, 0.97, 0.94, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1


class PredictionInterval(NamedTuple):
    """What to add to a prediction, in each band, for the ends of its range."""

    level: float
    cuts: tuple[float, ...]  # each starts a band
    below: tuple[float, ...]
    above: tuple[float, ...]
    least: float | None  # 0 where no outcome was negative
    most: float | None  # 1 where every outcome was a share

    @classmethod
    def fit(
        cls, predicted: np.ndarray, y: np.ndarray, weight: np.ndarray, level: float = LEVEL
    ) -> Self | None:
        """From rows that the model was not fitted on. None if they are too few for the level."""
        tail = (1 - level) / 2
        if tail * (len(y) + 1) < 1 - 1e-9:
            return None
        cuts = _cuts(predicted)
        band, error = np.searchsorted(cuts, predicted, "right"), y - predicted
        bands = [band == at for at in range(len(cuts) + 1)]
        below = tuple(-_bound(-error[rows], weight[rows], tail) for rows in bands)
        above = tuple(_bound(error[rows], weight[rows], tail) for rows in bands)
        least = 0.0 if y.min() >= 0 else None
        return cls(level, cuts, below, above, least, 1.0 if least == 0 < y.max() <= 1 else None)

    def __call__(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        band = np.searchsorted(self.cuts, predicted, "right")
        # The slack keeps rounding from shutting out an outcome that lies exactly at an end.
        slack = 1e-12 * np.abs(predicted)
        low = predicted + np.take(self.below, band) - slack
        high = predicted + np.take(self.above, band) + slack
        return np.clip(low, self.least, self.most), np.clip(high, self.least, self.most)

    def to_json(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        cuts, below, above = (tuple(saved[name]) for name in ("cuts", "below", "above"))
        return cls(saved["level"], cuts, below, above, saved["least"], saved["most"])


def _cuts(predicted: np.ndarray) -> tuple[float, ...]:
    cuts, taken = [], 0
    for cut in np.quantile(predicted, BAND_STARTS, method="higher"):
        above = int(np.count_nonzero(predicted >= cut))
        if min(above - taken, len(predicted) - above) >= BAND_ROWS:
            cuts.append(float(cut))
            taken = above
    return tuple(reversed(cuts))


def _bound(error: np.ndarray, weight: np.ndarray, tail: float) -> float:
    """The error that a new row exceeds with a chance of at most `tail`."""
    share = min((1 - tail) * (1 + 1 / len(error)) - 1e-9, 1)
    return float(np.quantile(error, share, weights=weight, method="inverted_cdf"))
