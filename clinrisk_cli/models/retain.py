"""RETAIN (Choi et al. 2016), as Yang et al. (2018) use it for cost."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.layers import Dropout, weights
from clinrisk_cli.models.network import Network, Shares
from clinrisk_cli.settings import BelowOne, Count


@dataclass(kw_only=True, eq=False)
class Retain(Network):
    """Attention over steps and over embedded inputs. Its contributions are exact."""

    width: Count  # of the embedding
    units: Count  # of each GRU
    dropout: BelowOne

    def build(self, sizes: Sizes) -> nn.Module:
        return RetainModule(sizes, self)

    @torch.no_grad()
    def share_out(self, batch: Batch, output: int) -> Shares:
        """Input x_tk contributes alpha_t o . (beta_t * W[:, k]) x_tk."""
        network = self.network_
        assert isinstance(network, RetainModule)
        attention = network.attention(network.embed(batch), batch.observed)
        reach = attention * network.context.weight[output]
        static = batch.static * (network.static @ network.fields.weight[output])
        values = batch.values * (reach @ network.values.T)
        step, code = divmod(batch.sparse_counts.indices, max(self.sizes_.counts, 1))
        counts = batch.counts * (reach[batch.entry_rows(), step] * network.counts[code]).sum(dim=1)
        base = network.context.bias[output].repeat(len(static))
        return base, batch.flat([static, values, torch.zeros_like(values), counts], self.sizes_)


class RetainModule(nn.Module):
    """output = o . c + q . (U s) + b, where c = sum over t of alpha_t beta_t * (W x_t)."""

    def __init__(self, sizes: Sizes, settings: Retain) -> None:
        super().__init__()
        width, units, outputs = settings.width, settings.units, settings.outputs
        self.values, self.counts = weights(sizes.values, width), weights(sizes.counts, width)  # W
        self.static = weights(sizes.static, width)  # U
        self.alpha_gru = nn.GRU(width, units, batch_first=True)
        self.beta_gru = nn.GRU(width, units, batch_first=True)
        self.alpha, self.beta = nn.Linear(units, 1, bias=False), nn.Linear(units, width)
        self.context = nn.Linear(width, outputs)  # o and b
        self.fields = nn.Linear(width, outputs, bias=False)  # q
        self.dropout = Dropout(settings.dropout)

    def embed(self, batch: Batch) -> Tensor:
        """v: examples x steps x width."""
        embedded = batch.values @ self.values + batch.embed_counts(self.counts, by_step=True)
        return self.dropout(embedded * batch.observed[..., None])

    def attention(self, embedded: Tensor, observed: Tensor) -> Tensor:
        """alpha_t beta_t: examples x steps x width, and 0 at unobserved steps."""
        scores = self.alpha(self.alpha_gru(embedded)[0])
        # A finite floor, since the softmax of a patient without any observed step must not be NaN.
        scores = scores.masked_fill(~observed[..., None], torch.finfo(scores.dtype).min)
        alpha = scores.softmax(dim=1) * observed[..., None]
        return alpha * self.beta(self.beta_gru(embedded)[0]).tanh()

    def forward(self, batch: Batch) -> Tensor:
        embedded = self.embed(batch)
        context = (self.attention(embedded, batch.observed) * embedded).sum(dim=1)
        return self.context(self.dropout(context)) + self.fields(batch.static @ self.static)
