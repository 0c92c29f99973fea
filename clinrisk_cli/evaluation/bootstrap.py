"""A bootstrap over patients, in which a resample costs a product of small matrices."""

from typing import NamedTuple, Self

import numpy as np

CONFIDENCE = 0.95
# Beyond this many patients, they are dealt at random into this many blocks, and the blocks are
# resampled. Blocks are independent and alike, as patients are, so the variance is the same.
BLOCKS = 500
FEWEST_DEFINED = 0.1  # the share of resamples in which a metric must exist, to have an interval


class Draws(NamedTuple):
    """Resamples of some rows. The first draw is the rows as they are.

    So a metric that is written with these sums is an array: its value, then its resamples.
    """

    block: np.ndarray  # of each row
    times: np.ndarray  # draws x blocks: how often each block was drawn

    @classmethod
    def once(cls, rows: int) -> Self:
        return cls(np.zeros(rows, dtype=np.intp), np.ones((1, 1)))

    @classmethod
    def over(cls, patient: np.ndarray, resamples: int, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        patients, position = np.unique(patient, return_inverse=True)
        blocks = min(len(patients), BLOCKS)
        block = rng.permutation(len(patients)) % blocks
        drawn = rng.multinomial(blocks, np.full(blocks, 1 / blocks), resamples)
        return cls(block[position], np.vstack([np.ones(blocks), drawn]))

    def of(self, rows: np.ndarray | slice) -> Self:
        """The same draws, seen in some of the rows."""
        return self._replace(block=self.block[rows])

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self.times @ np.bincount(self.block, values, self.times.shape[1])

    def sum_by(self, cell: np.ndarray, cells: int, values: np.ndarray) -> np.ndarray:
        """Draws x cells."""
        sums = np.bincount(self.block * cells + cell, values, self.times.shape[1] * cells)
        return self.times @ sums.reshape(-1, cells)

    def unsampled(self, value: float) -> np.ndarray:
        """A value that has no interval."""
        return np.append(value, np.full(len(self.times) - 1, np.nan))


def ratio(above: np.ndarray, below: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), otherwise), where=below != 0)


def summary(drawn: np.ndarray) -> np.ndarray:
    """Metrics x draws, as metrics x (value, low, high), by the percentile method."""
    resamples = np.sort(drawn[:, 1:], axis=1)  # NaN goes last
    defined = np.isfinite(resamples).sum(axis=1)
    usable = np.flatnonzero(
        (defined > FEWEST_DEFINED * resamples.shape[1]) & np.isfinite(drawn[:, 0])
    )
    beyond = ((1 - CONFIDENCE) / 2 * (defined[usable] - 1)).astype(int)
    result = np.column_stack([drawn[:, 0], np.full((len(drawn), 2), np.nan)])
    result[usable, 1] = resamples[usable, beyond]
    result[usable, 2] = resamples[usable, defined[usable] - 1 - beyond]
    return result
