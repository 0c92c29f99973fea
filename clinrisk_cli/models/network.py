"""What all neural networks share: scaling, the loss, scoring, explaining and saving."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn import functional

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.features.scaling import Method, Scaler
from clinrisk_cli.models.base import (
    Contributions,
    Model,
    Rows,
    State,
    mean_one,
    needs_validation,
    null_outputs,
    probabilities,
)
from clinrisk_cli.models.batch import Batch, Sizes
from clinrisk_cli.models.devices import Device, training_device
from clinrisk_cli.models.integrated_gradients import Function, integrated_gradients, row_owners
from clinrisk_cli.models.training import Training

SCORING_ROWS = 1024

Shares = tuple[Tensor, sparse.csr_array]  # a base and contributions, on the network's own scale


@dataclass(kw_only=True, eq=False)
class Network(Training, Model):
    """A model whose outputs are `shift_ + spread_ * network_(batch)`.

    So a number is learned standardised, and a classifier starts from the class shares. Training
    is in float32 on `device`. Scoring is on the CPU, which every machine has, and in float64, where
    rounding does not depend on the rest of a batch.
    """

    scaling: Method
    device: Device

    @abstractmethod
    def build(self, sizes: Sizes) -> nn.Module:
        """An untrained module from a `Batch` to examples x outputs."""

    def prepare(self, train: Inputs, validation: Inputs) -> None:
        """Set whatever `network_` takes from the scaled inputs before it sees any label."""

    def loss(self, batch: Batch, y: Tensor, weight: Tensor) -> Tensor:
        return (weight * self.label_loss(self.network_(batch), y)).mean()

    def share_out(self, batch: Batch, output: int) -> Shares:
        """Integrated gradients from a patient with mean static fields, no results and no codes."""
        numbers = batch.numbers()
        entries = torch.as_tensor(batch.entry_rows())
        owners = [*map(row_owners, numbers[:-1]), entries]

        def function_of(examples: Tensor) -> Function:
            part = batch.part(examples)
            return lambda between: self.network_(part.with_numbers(between))

        base, shares = integrated_gradients(function_of, numbers, owners, output)
        return base, batch.flat(shares, self.sizes_)

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        needs_validation(validation)
        self.scaler_, self.sizes_ = Scaler.fit(train.inputs, self.scaling), Sizes.of(train.inputs)
        self.shift_ = null_outputs(train, self.classes)
        variance = np.average((train.y - self.shift_[0]) ** 2, weights=train.weight)
        self.spread_ = 1.0 if self.classes else float(np.sqrt(variance))
        train, validation = self._scaled(train), self._scaled(validation)

        def batch_loss(rows: np.ndarray) -> Tensor:
            y, weight = self._tensor(train.y[rows]), self._tensor(train.weight[rows])
            return self.loss(self.batch(train.inputs[rows]), y, weight)

        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network_ = self.build(self.sizes_).to(training_device(self.device))
            self.prepare(train.inputs, validation.inputs)
            self.curves_ = self.descend(
                self.network_,
                len(train.y),
                batch_loss,
                lambda network: self._judge(network, validation),
                "Training the network",
                final=True,
            )
        self.network_.cpu().double()
        return self

    def label_loss(self, outputs: Tensor, y: Tensor) -> Tensor:
        """Each example's squared error or cross-entropy."""
        if not self.classes:
            return (outputs[:, 0] - y) ** 2
        logits = outputs + self._tensor(self.shift_)
        if self.classes == 2:
            return functional.binary_cross_entropy_with_logits(logits[:, 0], y, reduction="none")
        return functional.cross_entropy(logits, y.long(), reduction="none")

    def batch(self, scaled: Inputs) -> Batch:
        return Batch.of(scaled, like=next(self.network_.parameters()))

    def batches(self, scaled: Inputs) -> Iterator[Batch]:
        for start in range(0, len(scaled), SCORING_ROWS):
            yield self.batch(scaled[start : start + SCORING_ROWS])

    def decision_function(self, inputs: Inputs) -> np.ndarray:
        outputs = self._run(self.network_, self.scaler_.transform(inputs)).numpy()
        # Rounding off the last bits gives equal patients equal scores, and so equal ranks.
        return self.shift_ + self.spread_ * outputs.round(10)

    def explain(self, inputs: Inputs) -> list[Contributions]:
        return self.collect(inputs, self.share_out, len(inputs.columns.flat()))

    def collect(
        self, inputs: Inputs, share_out: Callable[[Batch, int], Shares], width: int
    ) -> list[Contributions]:
        """Apply `share_out` a batch at a time, and put the results on the outputs' scale."""
        batches = list(self.batches(self.scaler_.transform(inputs)))
        contributions = []
        for output, shift in enumerate(self.shift_):
            parts = [share_out(batch, output) for batch in batches]
            base = np.concatenate([np.zeros(0), *(part.numpy() for part, _ in parts)])
            values = sparse.vstack([sparse.csr_array((0, width)), *(v for _, v in parts)], "csr")
            contributions.append(Contributions(shift + self.spread_ * base, self.spread_ * values))
        return contributions

    def summary(self) -> dict[str, Any]:
        best = int(np.argmin(self.curves_["validation_loss"])) + 1
        return {"best_epoch": best} | self.curves_

    def state(self) -> State:
        state = {"sizes": np.array(self.sizes_), "scale": np.append(self.shift_, self.spread_)}
        for name, tensor in self.network_.state_dict().items():
            state[f"network.{name}"] = tensor.numpy().copy()
        return state | self.scaler_.state()

    def restore(self, state: State) -> Self:
        self.scaler_, self.sizes_ = Scaler.restore(state), Sizes(*state["sizes"].tolist())
        self.shift_, self.spread_ = state["scale"][:-1], float(state["scale"][-1])
        self.network_ = self.build(self.sizes_).double().eval()
        names = self.network_.state_dict()
        self.network_.load_state_dict({k: torch.tensor(state[f"network.{k}"]) for k in names})
        return self

    def _scaled(self, rows: Rows) -> Rows:
        y = rows.y if self.classes else (rows.y - self.shift_[0]) / (self.spread_ or 1)
        return Rows(self.scaler_.transform(rows.inputs), y, mean_one(rows.weight), rows.patient)

    def _tensor(self, array: np.ndarray) -> Tensor:
        like = next(self.network_.parameters())
        return torch.tensor(array, dtype=like.dtype, device=like.device)

    @torch.no_grad()
    def _run(self, network: nn.Module, scaled: Inputs) -> Tensor:
        nothing = self._tensor(np.zeros((0, self.outputs)))
        return torch.cat([nothing, *map(network, self.batches(scaled))])

    def _judge(self, network: nn.Module, rows: Rows) -> dict[str, float]:
        outputs = self._run(network, rows.inputs)
        losses = self.label_loss(outputs, self._tensor(rows.y)).cpu().numpy()
        scores = {"validation_loss": float(np.average(losses, weights=rows.weight))}
        present = np.unique(rows.y).astype(int)
        if self.classes and len(present) > 1 and np.isfinite(losses).all():
            chance = probabilities(self.shift_ + outputs.cpu().numpy())
            areas = [roc_auc_score(rows.y == k, chance[:, k]) for k in present]
            scores["validation_auroc"] = float(np.mean(areas))
        return scores
