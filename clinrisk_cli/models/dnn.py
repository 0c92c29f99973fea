"""A dense ReLU network on the flat inputs (Chen et al. 2020)."""

from dataclasses import dataclass

from torch import nn

from clinrisk_cli.models.batch import Sizes
from clinrisk_cli.models.layers import flat_layers
from clinrisk_cli.models.network import Network
from clinrisk_cli.settings import BelowOne, Counts


@dataclass(kw_only=True, eq=False)
class Dnn(Network):
    hidden: Counts
    dropout: BelowOne

    def build(self, sizes: Sizes) -> nn.Module:
        return flat_layers(sizes, [*self.hidden, self.outputs], self.dropout)
