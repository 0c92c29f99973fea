"""Each count's total over the steps, which trees would need many splits to add up."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Inputs


def with_totals(inputs: Inputs) -> Inputs:
    """The inputs behind one more step, which holds the totals and no values."""
    if not _has_totals(inputs):
        return inputs
    return replace(
        inputs,
        values=np.pad(inputs.values, [(0, 0), (1, 0), (0, 0)]),
        counts=sparse.hstack([inputs.ever(), inputs.counts], format="csr"),
        observed=np.pad(inputs.observed, [(0, 0), (1, 0)], constant_values=True),
        columns=replace(inputs.columns, steps=("in all", *inputs.columns.steps)),
    )


def without_totals(values: sparse.csr_array, inputs: Inputs) -> sparse.csr_array:
    """Contributions to `with_totals(inputs)`, as contributions to `inputs`.

    A total's is shared among the steps by their counts. That of a zero goes to the latest step.
    """
    if not _has_totals(inputs):
        return values
    columns = inputs.columns
    static, width, steps = len(columns.static), len(columns.counts), len(columns.steps)
    first = static + (steps + 1) * len(columns.values)
    totals = values[:, first : first + width].toarray()
    row, column = (counts := inputs.counts.tocoo()).coords
    ever = np.zeros(totals.shape)
    np.add.at(ever, cell := (row, column % width), counts.data)
    shares = totals[cell] * counts.data / np.where(ever == 0, np.inf, ever)[cell]
    earlier = sparse.csr_array((len(inputs), (steps - 1) * width))
    by_step = (
        values[:, first + width :]
        + sparse.csr_array((shares, (row, column)), counts.shape)
        + sparse.hstack([earlier, sparse.csr_array(totals * (ever == 0))])
    )
    dense = values[:, :static], values[:, static + len(columns.values) : first]
    return sparse.hstack([*dense, by_step], format="csr")


def _has_totals(inputs: Inputs) -> bool:
    return len(inputs.columns.steps) > 1 and len(inputs.columns.counts) > 0
