"""The time-aware LSTM (Baytas et al. 2017)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.layers import Head, StepEmbedding
from clinrisk_cli.models.network import Network
from clinrisk_cli.settings import BelowOne, Count, Counts


@dataclass(kw_only=True, eq=False)
class TLstm(Network):
    """An LSTM over the observed steps, whose short-term memory fades with the gap between them."""

    width: Count
    head: Counts
    dropout: BelowOne

    def build(self, sizes: Sizes) -> nn.Module:
        return TLstmModule(sizes, self.width, [*self.head, self.outputs], self.dropout)


class TLstmModule(nn.Module):
    def __init__(self, sizes: Sizes, width: int, head: list[int], dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = StepEmbedding(sizes, width), nn.Dropout(dropout)
        self.short_term, self.lstm = nn.Linear(width, width), nn.LSTMCell(width, width)
        self.head = Head(width, sizes.static, head, dropout)

    def last_state(self, records: Tensor, observed: Tensor) -> Tensor:
        """Before each record the cell C becomes C - S + S / log(e + gap), with S = tanh(W C + b).

        The gap is the number of steps since the record before, and 0 for the first record.
        """
        state = cell = torch.zeros_like(records[:, 0])
        gap = torch.zeros_like(state[:, :1])
        for record, seen in zip(records.unbind(1), observed[..., None].unbind(1), strict=True):
            short = self.short_term(cell).tanh()
            faded = cell - short + short / torch.log(math.e + gap)
            new_state, new_cell = self.lstm(record, (state, faded))
            state, cell = torch.where(seen, new_state, state), torch.where(seen, new_cell, cell)
            gap = torch.where(seen, 1, gap + (gap > 0))
        return state

    def forward(self, batch: Batch) -> Tensor:
        records = self.dropout(self.embedding(batch))
        return self.head(self.last_state(records, batch.observed), batch.static)
