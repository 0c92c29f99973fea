"""A time-fusion convolutional network, a benchmark of the RNN-LR paper."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.layers import Head, StepEmbedding
from clinrisk_cli.models.network import Network
from clinrisk_cli.settings import BelowOne, Count, Counts, NonNegative


@dataclass(kw_only=True, eq=False)
class FusionCnn(Network):
    """Our reading: embed the records, convolve over time, and fuse the windows with learned time
    weights. For classes, a second loss draws patients of one class together.
    """

    width: Count
    window: Count
    head: Counts
    dropout: BelowOne
    similarity_weight: NonNegative

    def build(self, sizes: Sizes) -> nn.Module:
        head = [*self.head, self.outputs]
        return FusionCnnModule(sizes, self.width, self.window, head, self.dropout)

    def loss(self, batch: Batch, y: Tensor, weight: Tensor) -> Tensor:
        network = self.network_
        assert isinstance(network, FusionCnnModule)
        fused = network.fuse(batch)
        loss = (weight * self.label_loss(network.head(fused, batch.static), y)).mean()
        if self.classes:
            loss = loss + self.similarity_weight * similarity_loss(fused, y, weight)
        return loss


def similarity_loss(fused: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    """The mean squared miss of each pair's cosine from 1 within a class, and from 0 between."""
    unit = functional.normalize(fused, dim=1)
    same = (y[:, None] == y).to(fused)
    return weight @ (unit @ unit.T - same) ** 2 @ weight / len(y) ** 2


class FusionCnnModule(nn.Module):
    def __init__(
        self, sizes: Sizes, width: int, window: int, head: list[int], dropout: float
    ) -> None:
        super().__init__()
        self.embedding, self.dropout = StepEmbedding(sizes, width), nn.Dropout(dropout)
        # Padding in front makes one window end at each step, however few the steps are.
        self.convolution = nn.Sequential(
            nn.ZeroPad1d((window - 1, 0)), nn.Conv1d(width, width, window), nn.ReLU()
        )
        self.time_weights = nn.Parameter(torch.zeros(max(sizes.steps, 1), width))
        self.head = Head(width, sizes.static, head, dropout)

    def fuse(self, batch: Batch) -> Tensor:
        """Examples x filters. Each filter has its own weights over time, which add up to 1."""
        windows = self.convolution(self.dropout(self.embedding(batch)).transpose(1, 2))
        return (windows * self.time_weights.softmax(dim=0).T).sum(dim=2)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.fuse(batch), batch.static)
