"""Vectorised random draws that the simulators share."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike


def chance(rng: Generator, probability: ArrayLike, shape: int | tuple[int, ...] = ()) -> np.ndarray:
    """True with the given probability, in the probability's shape unless another is given."""
    return rng.random(shape if shape != () else np.shape(probability)) < np.asarray(probability)


def choose(rng: Generator, weights: ArrayLike, size: int) -> np.ndarray:
    """`size` indices in proportion to `weights`: one vector for all, or one row for each."""
    total = np.cumsum(weights, axis=-1)
    point = rng.random(size) * total[..., -1]
    if total.ndim == 1:
        return np.searchsorted(total, point, side="right")
    return (total <= point[:, None]).sum(axis=1)


def long_tail(count: int) -> np.ndarray:
    """Weights for a few common items and many rare ones."""
    return 1 / np.arange(3, count + 3)


def drift(rng: Generator, shape: tuple[int, int], memory: float) -> np.ndarray:
    """A standard normal series in each row, with correlation `memory` between neighbours."""
    series = rng.standard_normal(shape)
    for step in range(1, shape[1]):
        series[:, step] = memory * series[:, step - 1] + np.sqrt(1 - memory**2) * series[:, step]
    return series


def expand(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For `counts[i]` items of each owner `i`: every item's owner, and its place from 0."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def days(count: np.ndarray) -> np.ndarray:
    """Whole days, to add to dates."""
    return count.astype(np.int64).astype("timedelta64[D]")


def day_between(rng: Generator, first: np.ndarray, after_last: np.ndarray) -> np.ndarray:
    """A day from each `first` up to, but not including, `after_last`."""
    return first + days(rng.random(len(first)) * (after_last - first).astype(np.int64))


def birth_dates(age: np.ndarray, on: np.ndarray | np.datetime64) -> np.ndarray:
    """The birth dates of people of a fractional `age` on a day."""
    return on - days(np.ceil(age * 365.25))
