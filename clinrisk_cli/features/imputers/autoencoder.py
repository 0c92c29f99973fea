"""Imputing with a denoising autoencoder."""

import numpy as np
import torch
from torch import nn

from clinrisk_cli.features.imputers.base import Imputer, State
from clinrisk_cli.progress import track
from clinrisk_cli.settings import Count, Part

_BATCH, _RATE, _DECAY = 256, 0.003, 0.1


class Autoencoder(Imputer):
    """Learns to restore known cells that are hidden from it at random (Vincent et al., 2008).

    The input is the zero-filled row and its mask. Unknown cells never enter the loss. Every batch
    is corrupted afresh, and the rate falls to zero over `updates` batches.
    """

    def __init__(
        self,
        *,
        width: Count = 256,
        code: Count = 128,
        corruption: Part = 0.2,
        updates: Count = 1_500,
        seed: int = 0,
    ) -> None:
        super().__init__(seed=seed)
        self.width = width
        self.code = code
        self.corruption = corruption
        self.updates = updates

    def _learn(self, matrix: np.ndarray) -> State:
        rows = torch.tensor(matrix, dtype=torch.float32)
        with torch.random.fork_rng(devices=[]):  # leaves the models' random numbers alone
            torch.manual_seed(self.seed)
            network = self._network(matrix.shape[1])
            optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, self.updates)
            for _ in track(range(self.updates), "Fitting the imputer"):
                batch = rows[torch.randint(len(rows), (_BATCH,))]
                hidden = (torch.rand(batch.shape) < self.corruption) & ~batch.isnan()
                error = (
                    network(_with_mask(batch.masked_fill(hidden, torch.nan))) - batch.nan_to_num()
                )
                optimiser.zero_grad()
                ((error.square() * hidden).sum() / hidden.sum().clamp(min=1)).backward()
                optimiser.step()
                schedule.step()
        return {f"network.{name}": array.numpy() for name, array in network.state_dict().items()}

    def _estimate(self, matrix: np.ndarray) -> np.ndarray:
        with torch.device("meta"):  # no weights are drawn, since the saved ones replace them
            network = self._network(matrix.shape[1]).eval()
        weights = {
            name: torch.tensor(self.state_[f"network.{name}"]) for name in network.state_dict()
        }
        network.load_state_dict(weights, assign=True)
        with torch.no_grad():
            return network.double()(_with_mask(torch.tensor(matrix))).numpy()

    def _network(self, columns: int) -> nn.Module:
        return nn.Sequential(
            *(nn.Linear(2 * columns, self.width), nn.ReLU(), nn.Dropout(0.2)),
            nn.Linear(self.width, self.code),
            *(nn.Linear(self.code, self.width), nn.ReLU()),
            nn.Linear(self.width, columns),
        )


def _with_mask(rows: torch.Tensor) -> torch.Tensor:
    return torch.cat([rows.nan_to_num(), ~rows.isnan()], dim=1)
