"""The one loop that trains every network."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from clinrisk_cli.errors import UserError
from clinrisk_cli.progress import report_loss, track
from clinrisk_cli.settings import BelowOne, Count, NonNegative, Positive

FEWEST_BATCHES = 16  # an epoch; with fewer, a small data set is given up before it is learned
SMALLEST_BATCH = 16
LARGEST_GRADIENT = 5.0  # so that one heavy-tailed label cannot undo an epoch

Curves = dict[str, list[float]]


@dataclass(kw_only=True, eq=False)
class Training:
    """The settings of the loop, which every network's YAML shares."""

    optimizer: Literal["adamw", "adam", "adadelta", "sgd"]
    learning_rate: Positive
    weight_decay: NonNegative
    batch_size: Count
    epochs: Count
    patience: Count
    averaging: BelowOne
    epoch_rows: Count = 200_000
    momentum: BelowOne = 0.9  # of sgd

    def descend(
        self,
        network: nn.Module,
        rows: int,
        loss: Callable[[np.ndarray], Tensor],
        judge: Callable[[nn.Module], dict[str, float]],
        description: str,
        final: bool = False,
    ) -> Curves:
        """Lower the `loss` of shuffled batches of row numbers, and keep the best epoch's weights.

        After each epoch `judge` scores a running average of the weights, which is steadier than
        the latest ones. Its `validation_loss` decides which epoch is best and when to stop.
        """
        optimizer = self._optimizer(list(network.parameters()))
        size = min(self.batch_size, max(rows // FEWEST_BATCHES, SMALLEST_BATCH))
        batches, steps = _batches(rows, size), -(-min(rows, self.epoch_rows) // size)
        averaged = deepcopy(network).eval()
        # `averaging` is what is left of the average after one epoch.
        kept, updates = self.averaging ** (1 / steps), 0
        curves: Curves = {}
        lowest, best_epoch, best = np.inf, 0, None
        network.train()
        for epoch in track(range(self.epochs), description):
            losses = []
            for batch in islice(batches, steps):
                optimizer.zero_grad()
                value = loss(batch)
                value.backward()
                nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT)
                optimizer.step()
                losses.append(value.detach())  # reading it now would wait for a GPU
                updates += 1
                _blend(averaged, network, (1 - kept) / (1 - kept**updates))
            with torch.no_grad():
                scores = {"train_loss": torch.stack(losses).mean().item()} | judge(averaged)
            for name, score in scores.items():
                if not np.isfinite(score):
                    raise UserError("Training diverged. Lower model.learning_rate.")
                curves.setdefault(name, []).append(score)
            if scores["validation_loss"] < lowest:
                lowest, best_epoch = scores["validation_loss"], epoch
                best = deepcopy(averaged.state_dict())
            if final:  # and not a first stage, such as an autoencoder
                report_loss(lowest)
            if epoch - best_epoch >= self.patience:
                break
        assert best is not None
        network.eval().load_state_dict(best)
        return curves

    def _optimizer(self, parameters: list[nn.Parameter]) -> torch.optim.Optimizer:
        rate, decay = self.learning_rate, self.weight_decay
        if self.optimizer == "sgd":
            return torch.optim.SGD(parameters, rate, self.momentum, weight_decay=decay)
        if self.optimizer == "adadelta":
            return torch.optim.Adadelta(parameters, rate, weight_decay=decay)
        adam = torch.optim.AdamW if self.optimizer == "adamw" else torch.optim.Adam
        return adam(parameters, rate, weight_decay=decay, fused=True)


def _batches(rows: int, size: int) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(torch.randperm(rows).numpy(), -(-rows // size))


@torch.no_grad()
def _blend(average: nn.Module, latest: nn.Module, share: float) -> None:
    for old, new in zip(average.parameters(), latest.parameters(), strict=True):
        old.lerp_(new, share)
