"""A recurrent network with a latent regulator (RNN-LR), for complications of acute disease."""

from dataclasses import dataclass
from typing import Literal

import torch
from scipy import sparse
from torch import Tensor, nn

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models.base import Contributions
from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.integrated_gradients import integrated_gradients, row_owners
from clinrisk_cli.models.layers import Head, StepEmbedding, weights
from clinrisk_cli.models.network import Network, Shares
from clinrisk_cli.settings import BelowOne, Count, Counts


@dataclass(kw_only=True, eq=False)
class RnnLr(Network):
    """Our reading: each layer's last state is projected to a row of D, the regulator R is a
    learned square matrix, and the head takes [D, D R, static]. R alone would be a mere bias.
    """

    cell: Literal["gru", "lstm"]
    layers: Count
    width: Count
    units: Count
    regulator: bool
    head: Counts
    dropout: BelowOne

    def build(self, sizes: Sizes) -> nn.Module:
        return RnnLrModule(sizes, self)

    def explain_head(self, inputs: Inputs) -> tuple[list[str], list[Contributions]]:
        """Contributions of the clinical fields, and of each column of D and of D R."""
        groups = ["Recurrent unit", "Regulator column"] if self.regulator else ["Recurrent unit"]
        names = [f"Clinical field: {feature.label}" for feature in inputs.columns.static]
        names += [f"{group}: {unit + 1}" for group in groups for unit in range(self.units)]
        return names, self.collect(inputs, self._share_head, len(names))

    def _share_head(self, batch: Batch, output: int) -> Shares:
        network = self.network_
        assert isinstance(network, RnnLrModule)
        with torch.no_grad():
            blank = batch.with_numbers([torch.zeros_like(x) for x in batch.numbers()])
            origin = network.progression(blank)
            moves = [batch.static, network.progression(batch) - origin]
        base, (static, inner) = integrated_gradients(
            lambda rows: lambda moved: network.head((origin[rows] + moved[1]).flatten(1), moved[0]),
            moves,
            [row_owners(x) for x in moves],
            output,
        )
        return base, sparse.csr_array(torch.cat([static, inner.sum(dim=1)], dim=1).numpy())


class RnnLrModule(nn.Module):
    def __init__(self, sizes: Sizes, settings: RnnLr) -> None:
        super().__init__()
        width, units = settings.width, settings.units
        # As wide as a layer's gates, so that it loses nothing that the first layer could use.
        self.embedding = StepEmbedding(sizes, 4 * width)
        cell = nn.GRU if settings.cell == "gru" else nn.LSTM
        between = settings.dropout if settings.layers > 1 else 0
        self.rnn = cell(4 * width, width, settings.layers, batch_first=True, dropout=between)
        self.dropout = nn.Dropout(settings.dropout)
        self.projection = nn.Linear(width, units)
        self.regulator = weights(units, units if settings.regulator else 0)
        summary = settings.layers * (units + self.regulator.shape[1])
        self.head = Head(
            summary, sizes.static, [*settings.head, settings.outputs], settings.dropout
        )

    def progression(self, batch: Batch) -> Tensor:
        """[D, D R]: examples x layers x (units, then as many again for the regulator)."""
        last = self.rnn(self.dropout(self.embedding(batch)))[1]
        space = self.projection(last[0] if isinstance(last, tuple) else last).transpose(0, 1)
        return torch.cat([space, space @ self.regulator], dim=2)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.progression(batch).flatten(1), batch.static)
