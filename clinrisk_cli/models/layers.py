"""Layers that several networks share. Any of their inputs may have zero width."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from clinrisk_cli.models.batch import Batch, Sizes


def weights(rows: int, width: int) -> nn.Parameter:
    """A rows x width matrix with `nn.Linear`'s start, which unlike that may have no rows."""
    return nn.Parameter((2 * torch.rand(rows, width) - 1) / max(rows, 1) ** 0.5)


class Dropout(nn.Dropout):
    """Takes 16 random bits a cell. On a CPU, torch's own spends ten times as long drawing."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return x
        words = x.new_empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws, dropped = words.view(torch.int16)[: x.numel()].view(x.shape), int(self.p * 2**16)
        return x * (draws >= dropped - 2**15).to(x).div_(1 - dropped / 2**16)


class StepEmbedding(nn.Module):
    """A linear map of each step's record and counts: examples x steps x width."""

    def __init__(self, sizes: Sizes, width: int) -> None:
        super().__init__()
        self.records, self.counts = weights(2 * sizes.values, width), weights(sizes.counts, width)
        self.unobserved = weights(1, width)

    def forward(self, batch: Batch) -> Tensor:
        embedded = batch.records() @ self.records + batch.embed_counts(self.counts, by_step=True)
        return embedded + ~batch.observed[..., None] * self.unobserved


class FlatEmbedding(nn.Module):
    """A dense layer on the columns of `Inputs.flat`: examples x width."""

    def __init__(self, sizes: Sizes, width: int) -> None:
        super().__init__()
        self.dense = weights(sizes.static + max(sizes.steps, 1) * sizes.values, width)
        self.counts = weights(sizes.steps * sizes.counts, width)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, batch: Batch) -> Tensor:
        counts = batch.embed_counts(self.counts, by_step=False)[:, 0]
        return batch.dense() @ self.dense + counts + self.bias


def dense_layers(widths: list[int], dropout: float = 0) -> nn.Sequential:
    """Linear maps from each width to the next, with ReLU and dropout between them."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.ReLU(), nn.Dropout(dropout), nn.Linear(before, after)]
    return nn.Sequential(*layers[2:])


def flat_layers(sizes: Sizes, widths: list[int], dropout: float = 0) -> nn.Sequential:
    """As `dense_layers`, but starting from a `Batch`."""
    first = FlatEmbedding(sizes, widths[0])
    if len(widths) == 1:
        return nn.Sequential(first)
    return nn.Sequential(first, nn.ReLU(), nn.Dropout(dropout), dense_layers(widths, dropout))


class Head(nn.Module):
    """Dense layers from a summary of the steps, and the static fields, to the outputs."""

    def __init__(self, summary: int, static: int, widths: list[int], dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.layers = dense_layers([summary + static, *widths], dropout)

    def forward(self, summary: Tensor, static: Tensor) -> Tensor:
        return self.layers(self.dropout(torch.cat([summary, static], dim=1)))
