"""An autoencoder, then a dense network on its code (Chen et al. 2020)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.layers import dense_layers, flat_layers
from clinrisk_cli.models.network import Network
from clinrisk_cli.models.training import Training
from clinrisk_cli.settings import BelowOne, Count, Counts, Positive

CHECKED_ROWS = 5000  # enough to tell when the autoencoder stops improving


@dataclass(kw_only=True, eq=False)
class AeDnn(Network):
    """The encoder ends in a sigmoid and the decoder mirrors it. Only the encoder is kept."""

    encoder: Counts
    encoder_epochs: Count
    encoder_learning_rate: Positive
    fine_tune: bool
    hidden: Counts
    dropout: BelowOne

    def build(self, sizes: Sizes) -> nn.Module:
        encoder = flat_layers(sizes, self.encoder).append(nn.Sigmoid())
        widths = [self.encoder[-1], *self.hidden, self.outputs]
        return nn.Sequential(encoder, dense_layers(widths, self.dropout))

    def prepare(self, train: Inputs, validation: Inputs) -> None:
        """Train the encoder to give back the scaled inputs, by squared error."""
        encoder, like = self.network_.get_submodule("0"), next(self.network_.parameters())
        width = max(_flat(self.batch(train[:1])).shape[1], 1)
        decoder = dense_layers([*reversed(self.encoder), width]).to(like)
        autoencoder = nn.Sequential(encoder, decoder)
        checked = validation[:: max(len(validation) // CHECKED_ROWS, 1)]

        def error(network: nn.Module, batch: Batch) -> Tensor:
            return ((network(batch) - _flat(batch)) ** 2).sum(dim=1)

        def judge(network: nn.Module) -> dict[str, float]:
            errors = [error(network, batch) for batch in self.batches(checked)]
            return {"validation_loss": torch.cat(errors).mean().item()}

        def loss(rows: np.ndarray) -> Tensor:
            return error(autoencoder, self.batch(train[rows])).mean()

        training = Training(
            optimizer="adam",
            learning_rate=self.encoder_learning_rate,
            weight_decay=0,
            batch_size=self.batch_size,
            epochs=self.encoder_epochs,
            patience=self.patience,
            averaging=0,
        )
        self.encoder_curves_ = training.descend(
            autoencoder, len(train), loss, judge, "Training the autoencoder"
        )
        encoder.zero_grad()
        encoder.requires_grad_(self.fine_tune)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"autoencoder": self.encoder_curves_}


def _flat(batch: Batch) -> Tensor:
    counts = torch.as_tensor(batch.sparse_counts.toarray()).to(batch.static)
    return torch.cat([batch.dense(), counts], dim=1)
