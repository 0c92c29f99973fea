"""What every model sees: a static matrix and a sequence of steps."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

PAST_TARGET = "past_target"  # the name of the value that the baseline draws its line through
BATCH = 50_000  # examples that are copied at once


class Feature(NamedTuple):
    name: str  # stable across runs, so that a saved model can align new data by it
    label: str  # for people
    absent: float | None = None  # its value in data that lack it altogether; None is unknown


@dataclass(frozen=True)
class Columns:
    """The names of an `Inputs`' columns. `steps` reads like "2 quarters ago", oldest first."""

    static: tuple[Feature, ...]
    values: tuple[Feature, ...]
    counts: tuple[Feature, ...]
    steps: tuple[str, ...]

    def flat(self) -> list[Feature]:
        """One feature for each column of `Inputs.flat`."""
        return list(self.static) + [
            Feature(f"{name}@{len(self.steps) - position}", f"{label}, {step}")
            for block in (self.values, self.counts)
            for position, step in enumerate(self.steps)
            for name, label, _ in block
        ]


@dataclass(frozen=True)
class Inputs:
    """One row an example, in float32. Steps run from the oldest to the latest.

    NaN in `static` or `values` means unknown. An absent count is a true zero.
    """

    static: np.ndarray  # examples x static features
    values: np.ndarray  # examples x steps x measured features, such as cost or a lab result
    counts: sparse.csr_array  # examples x (steps * counted features), one step after another
    observed: np.ndarray  # examples x steps; False where nothing could have been recorded
    columns: Columns

    def __len__(self) -> int:
        return len(self.static)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            static=self.static[rows],
            values=self.values[rows],
            counts=self.counts[rows],
            observed=self.observed[rows],
        )

    @property
    def nbytes(self) -> int:
        arrays = self.static, self.values, self.observed, self.counts.data, self.counts.indices
        return sum(array.nbytes for array in arrays)

    def dense(self) -> np.ndarray:
        """The static features, then each step's values: the first columns of `flat`."""
        _, steps, width = self.values.shape
        return np.hstack([self.static, self.values.reshape(len(self), steps * width)])

    def flat(self) -> sparse.csr_array:
        """All columns side by side, in the order of `Columns.flat`."""
        return sparse.hstack([sparse.csr_array(self.dense()), self.counts], format="csr")

    def ever(self) -> sparse.csr_array:
        """Examples x counted features: each count summed over the steps."""
        identity = sparse.eye_array(len(self.columns.counts), dtype=np.float32, format="csr")
        return self.counts @ sparse.vstack([identity] * len(self.columns.steps), format="csr")

    def select(self, columns: Columns) -> Self:
        """These features, found by name or else absent, in the last `len(columns.steps)` steps."""
        own = self.columns
        if columns == own:
            return self
        first = len(own.steps) - len(columns.steps)
        width, found = len(own.counts), _positions(columns.counts, own.counts)
        # An absent count is taken from one empty column past the others.
        wide = (len(self), self.counts.shape[1] + 1)
        counts = sparse.csr_array((self.counts.data, self.counts.indices, self.counts.indptr), wide)
        taken = np.where(
            found < 0, wide[1] - 1, np.arange(first, len(own.steps))[:, None] * width + found
        )
        return replace(
            self,
            static=_take(self.static, columns.static, own.static),
            values=_take(self.values[:, first:], columns.values, own.values),
            counts=counts[:, taken.ravel()],
            observed=self.observed[:, first:],
            columns=columns,
        )


def batches(rows: np.ndarray, size: int = BATCH) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))


def _positions(wanted: tuple[Feature, ...], present: tuple[Feature, ...]) -> np.ndarray:
    """Where each wanted feature is among those present, or -1."""
    position = {feature.name: at for at, feature in enumerate(present)}
    return np.array([position.get(feature.name, -1) for feature in wanted], dtype=np.int32)


def _take(
    table: np.ndarray, wanted: tuple[Feature, ...], present: tuple[Feature, ...]
) -> np.ndarray:
    found = _positions(wanted, present)
    taken = np.empty((*table.shape[:-1], len(wanted)), dtype=np.float32)
    taken[..., found >= 0] = table[..., found[found >= 0]]
    taken[..., found < 0] = np.array([f.absent for f in compress(wanted, found < 0)], dtype=float)
    return taken
