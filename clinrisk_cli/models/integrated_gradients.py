"""Integrated gradients (Sundararajan et al. 2017), the contributions of most networks."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

POINTS = 16  # on the first try
MOST_POINTS = 256
TOLERANCE = 0.02  # of the contributions' total size

Function = Callable[[list[Tensor]], Tensor]


def integrated_gradients(
    function_of: Callable[[Tensor], Function],
    inputs: list[Tensor],
    owners: list[Tensor],
    output: int,
) -> tuple[Tensor, list[Tensor]]:
    """The output at zero inputs, and contributions, shaped like `inputs`, that add up to the rest.

    `owners` gives the example of each row of `inputs`; the first input has one row an example.
    `function_of` a mask of examples maps their rows to examples x outputs. An example whose sum
    misses its output is integrated again at more points, and what little is still missed is spread
    over its contributions in proportion to their size.
    """
    rough, points = torch.ones_like(owners[0], dtype=torch.bool), POINTS
    with torch.no_grad():
        base = function_of(rough)([torch.zeros_like(x) for x in inputs])[:, output]
        rise = function_of(rough)(inputs)[:, output] - base

    def by_example(parts: list[Tensor]) -> Tensor:
        total = torch.zeros_like(base)
        for part, owner in zip(parts, owners, strict=True):
            total.index_add_(0, owner, part.unsqueeze(-1).flatten(1).sum(dim=1))
        return total

    shares = [torch.zeros_like(x) for x in inputs]
    while rough.any() and points <= MOST_POINTS:
        chosen = [x[rough[owner]] for x, owner in zip(inputs, owners, strict=True)]
        finer = _integrate(function_of(rough), chosen, output, points)
        for share, owner, part in zip(shares, owners, finer, strict=True):
            share[rough[owner]] = part
        missed, size = rise - by_example(shares), by_example([x.abs() for x in shares])
        rough, points = missed.abs() > TOLERANCE * size + 1e-9, points * 4
    stretch = torch.where(size > 0, missed / size, 0)
    for share, owner in zip(shares, owners, strict=True):
        share += share.abs() * stretch[owner].view(-1, *[1] * (share.ndim - 1))
    return base + torch.where(size > 0, 0, missed), shares


def row_owners(x: Tensor) -> Tensor:
    """The `owners` of a tensor that has one row an example."""
    return torch.arange(len(x))


def _integrate(function: Function, inputs: list[Tensor], output: int, points: int) -> list[Tensor]:
    """Gauss-Legendre quadrature along the line from zero to `inputs`."""
    shares = [torch.zeros_like(x) for x in inputs]
    for node, weight in zip(*np.polynomial.legendre.leggauss(points), strict=True):
        between = [(x * (node + 1) / 2).requires_grad_() for x in inputs]
        total = function(between)[:, output].sum()
        slopes = torch.autograd.grad(total, between, materialize_grads=True)
        for share, slope, x in zip(shares, slopes, inputs, strict=True):
            share += weight / 2 * slope * x
    return shares
