"""A fitted model with all that stands between raw inputs and a decision."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clinrisk_cli.features.imputers import Imputer
from clinrisk_cli.features.inputs import Columns, Inputs, batches
from clinrisk_cli.models.base import Contributions, Model, probabilities
from clinrisk_cli.models.calibration import Calibration


class Predictions(NamedTuple):
    y: np.ndarray  # a number, or the position of a class
    probability: np.ndarray | None  # examples x classes

    @property
    def score(self) -> np.ndarray:
        """What ranks patients: the number, or the risk of any class but the first."""
        return self.y if self.probability is None else self.probability[:, 1:].sum(axis=1)


@dataclass(frozen=True)
class Predictor:
    columns: Columns
    model: Model
    classes: tuple[str, ...]
    costs: np.ndarray  # of missing each class
    imputer: Imputer | None = None
    calibration: Calibration = field(default_factory=Calibration)

    def predict(self, inputs: Inputs, rows: np.ndarray) -> Predictions:
        """The predicted class is the one with the least expected cost."""
        outputs = self.calibration(np.vstack([self.raw_outputs(inputs[b]) for b in batches(rows)]))
        if not self.classes:
            return Predictions(outputs[:, 0], None)
        probability = probabilities(outputs)
        return Predictions((probability * self.costs).argmax(axis=1), probability)

    def raw_outputs(self, inputs: Inputs) -> np.ndarray:
        return self.model.decision_function(self._ready(inputs)).astype(np.float64)

    def explain(self, inputs: Inputs) -> tuple[list[str], list[Contributions]]:
        """The label of each input, and its contributions to each calibrated output."""
        labels = [feature.label for feature in self.columns.flat()]
        return labels, self._calibrated(self.model.explain(self._ready(inputs)))

    def explain_head(self, inputs: Inputs) -> tuple[list[str], list[Contributions]]:
        """The same for the model's inner units, where they have a meaning."""
        labels, outputs = self.model.explain_head(self._ready(inputs))
        return labels, self._calibrated(outputs)

    def _ready(self, inputs: Inputs) -> Inputs:
        inputs = inputs.select(self.columns)
        return self.imputer.transform(inputs) if self.imputer else inputs

    def _calibrated(self, outputs: list[Contributions]) -> list[Contributions]:
        slope, intercept = self.calibration
        shifts = np.broadcast_to(intercept, self.model.outputs)
        return [
            Contributions(slope * base + shift, slope * values)
            for (base, values), shift in zip(outputs, shifts, strict=False)
        ]
