"""Large sparse matrices, built without further copies on the way."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Inputs

BLOCK_ENTRIES = 2**21


def stacked(convert: Callable[[Inputs], sparse.csr_array], inputs: Inputs) -> sparse.csr_array:
    """`convert(inputs)`, by blocks of rows. It may store a row's own entries, and one more."""
    most = inputs.static.size + inputs.values.size + inputs.counts.nnz + len(inputs)
    if most <= BLOCK_ENTRIES:
        return convert(inputs)
    like, index = convert(inputs[:0]), sparse.get_index_dtype(maxval=most)
    data, indices = np.empty(most, like.dtype), np.empty(most, index)
    pointers, step = np.zeros(len(inputs) + 1, index), len(inputs) * BLOCK_ENTRIES // most + 1
    for start in range(0, len(inputs), step):
        block, at = convert(inputs[start : start + step]), pointers[start]
        data[at : at + block.nnz], indices[at : at + block.nnz] = block.data, block.indices
        pointers[start : start + step + 1] = at + block.indptr
    return sparse.csr_array((data, indices, pointers), (len(inputs), like.shape[1]))


def spread(table: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix of `width` columns that holds `table` in these, and takes over its memory."""
    index = sparse.get_index_dtype(maxval=table.size)
    pointers = np.arange(len(table) + 1, dtype=index) * len(columns)
    stored = table.ravel(), np.tile(columns.astype(index), len(table)), pointers
    matrix = sparse.csr_array(stored, (len(table), width))
    matrix.eliminate_zeros()
    return matrix


def column_fill(x: sparse.csr_array) -> np.ndarray:
    """How many entries each column stores. `bincount` would widen all the indices at once."""
    fill = np.zeros(x.shape[1], int)
    for start in range(0, x.nnz, BLOCK_ENTRIES):
        fill += np.bincount(x.indices[start : start + BLOCK_ENTRIES], minlength=len(fill))
    return fill
