"""Scaled `Inputs` as tensors."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.features.scaling import last_known


class Sizes(NamedTuple):
    static: int
    values: int
    counts: int
    steps: int

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        columns = inputs.columns
        return cls(*map(len, (columns.static, columns.values, columns.counts, columns.steps)))


@dataclass(frozen=True)
class Batch:
    """Some examples. Inputs without steps get one unobserved step, so no network need care."""

    static: Tensor  # examples x static features; 0 is the mean, and stands in for unknown
    values: Tensor  # examples x steps x measured features; likewise
    known: Tensor  # as `values`: 1 where measured
    counts: Tensor  # the stored entries of `sparse_counts`
    observed: Tensor  # examples x steps, boolean
    sparse_counts: sparse.csr_array
    source: np.ndarray  # as `values`: the step of the last known value

    @classmethod
    def of(cls, scaled: Inputs, like: Tensor) -> Self:
        """The tensors take the device and the precision of `like`."""
        values, observed = scaled.values, scaled.observed
        if observed.shape[1] == 0:
            values = np.full((len(scaled), 1, values.shape[2]), np.nan)
            observed = np.zeros((len(scaled), 1), bool)
        known, counts = ~np.isnan(values), scaled.counts.sorted_indices()
        numbers = np.nan_to_num(scaled.static), np.where(known, values, 0), known, counts.data
        static, filled, flags, entries = (
            torch.tensor(array, dtype=like.dtype, device=like.device) for array in numbers
        )
        mask = torch.tensor(observed, dtype=torch.bool, device=like.device)
        return cls(static, filled, flags, entries, mask, counts, last_known(known))

    def part(self, examples: Tensor) -> Self:
        """The examples of a boolean mask."""
        rows = examples.numpy()
        return type(self)(
            self.static[examples],
            self.values[examples],
            self.known[examples],
            self.counts[rows[self.entry_rows()]],
            self.observed[examples],
            self.sparse_counts[rows],
            self.source[rows],
        )

    def numbers(self) -> list[Tensor]:
        """The tensors to which an output can be attributed."""
        return [self.static, self.values, self.known, self.counts]

    def with_numbers(self, numbers: list[Tensor]) -> Self:
        static, values, known, counts = numbers
        return replace(self, static=static, values=values, known=known, counts=counts)

    def flat(self, shares: list[Tensor], sizes: Sizes) -> sparse.csr_array:
        """Tensors shaped like `numbers`, in the columns of `Inputs.flat`."""
        static, values, known, counts = (share.detach().numpy() for share in shares)
        by_step = (values + known)[:, : sizes.steps].reshape(
            len(static), sizes.steps * sizes.values
        )
        pattern = self.sparse_counts
        counted = sparse.csr_array((counts, pattern.indices, pattern.indptr), pattern.shape)
        flat = sparse.hstack([sparse.csr_array(np.hstack([static, by_step])), counted], "csr")
        flat.eliminate_zeros()
        return flat

    def dense(self) -> Tensor:
        """As `Inputs.dense`."""
        return torch.cat([self.static, self.values.flatten(1)], dim=1)

    def records(self) -> Tensor:
        """Examples x steps x (each value carried forward, then whether each was measured)."""
        source = torch.as_tensor(self.source, device=self.values.device)
        return torch.cat([self.values.gather(1, source), self.known], dim=2)

    def entry_rows(self) -> np.ndarray:
        """The example to which each of `counts` belongs."""
        return np.repeat(np.arange(len(self.static)), np.diff(self.sparse_counts.indptr))

    def embed_counts(self, table: Tensor, by_step: bool) -> Tensor:
        """Counts times `table`, without making them dense: examples x (steps or 1) x width.

        `table` has one row a counted feature if `by_step`, and else one a column of the counts.
        """
        rows, steps = len(self.static), self.observed.shape[1] if by_step else 1
        if len(table) == 0:
            return table.new_zeros(rows, steps, table.shape[1])
        step, feature = np.divmod(self.sparse_counts.indices.astype(np.int64), len(table))
        offsets = np.searchsorted(self.entry_rows() * steps + step, np.arange(rows * steps))
        bags = functional.embedding_bag(
            torch.as_tensor(feature, device=table.device),
            table,
            torch.as_tensor(offsets, device=table.device),
            mode="sum",
            per_sample_weights=self.counts,
        )
        return bags.view(rows, steps, -1)
