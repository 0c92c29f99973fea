"""Integrated gradients (Sundararajan et al. 2017), the contributions of most networks."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

POINTS = 16  # on the first try
MOST_POINTS = 256
TOLERANCE = 0.02  # of the contributions' total size


def integrated_gradients(
    function: Callable[[list[Tensor]], Tensor],
    inputs: list[Tensor],
    owners: list[Tensor],
    output: int,
) -> tuple[Tensor, list[Tensor]]:
    """The output at zero inputs, and contributions, shaped like `inputs`, that add up to the rest.

    `function` gives examples x outputs. `owners` gives the example of each entry of `inputs`.
    An example whose sum misses its output is integrated again at more points, and what little is
    still missed is spread over its contributions in proportion to their size.
    """
    with torch.no_grad():
        base = function([torch.zeros_like(x) for x in inputs])[:, output]
        rise = function(inputs)[:, output] - base

    def by_example(parts: list[Tensor]) -> Tensor:
        total = torch.zeros_like(base)
        for part, owner in zip(parts, owners, strict=True):
            total.index_add_(0, owner.flatten(), part.flatten())
        return total

    shares = [torch.zeros_like(x) for x in inputs]
    rough, points = torch.ones_like(base, dtype=torch.bool), POINTS
    while rough.any() and points <= MOST_POINTS:
        finer = _integrate(function, inputs, output, points)
        shares = [
            torch.where(rough[owner], new, old)
            for owner, new, old in zip(owners, finer, shares, strict=True)
        ]
        missed, size = rise - by_example(shares), by_example([x.abs() for x in shares])
        rough, points = missed.abs() > TOLERANCE * size + 1e-9, points * 4
    stretch = torch.where(size > 0, missed / size, 0)
    shares = [x + x.abs() * stretch[owner] for x, owner in zip(shares, owners, strict=True)]
    return base + torch.where(size > 0, 0, missed), shares


def row_owners(x: Tensor) -> Tensor:
    """The `owners` of a tensor that has one row an example."""
    return torch.arange(len(x), device=x.device).view(-1, *[1] * (x.ndim - 1)).expand_as(x)


def _integrate(
    function: Callable[[list[Tensor]], Tensor], inputs: list[Tensor], output: int, points: int
) -> list[Tensor]:
    """Gauss-Legendre quadrature along the line from zero to `inputs`."""
    shares = [torch.zeros_like(x) for x in inputs]
    for node, weight in zip(*np.polynomial.legendre.leggauss(points), strict=True):
        between = [(x * (node + 1) / 2).requires_grad_() for x in inputs]
        # cuDNN's recurrent layers give no gradient outside training.
        with torch.backends.cudnn.flags(enabled=False):
            total = function(between)[:, output].sum()
        slopes = torch.autograd.grad(total, between, materialize_grads=True)
        for share, slope, x in zip(shares, slopes, inputs, strict=True):
            share += weight / 2 * slope * x
    return shares
