"""A fitted model with all that stands between raw inputs and a decision."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinrisk_cli.features.inputs import Columns, Inputs
from clinrisk_cli.models.base import Contributions, Model, probabilities

BATCH = 50_000  # examples


class Predictions(NamedTuple):
    y: np.ndarray  # a number, or the position of a class
    probability: np.ndarray | None  # examples x classes

    @property
    def score(self) -> np.ndarray:
        """What ranks patients: the number, or the risk of the last class."""
        return self.y if self.probability is None else self.probability[:, -1]


@dataclass(frozen=True)
class Predictor:
    columns: Columns
    model: Model
    costs: np.ndarray  # of missing each class

    def outputs(self, inputs: Inputs) -> np.ndarray:
        return self.model.decision_function(inputs.select(self.columns)).astype(np.float64)

    def explain(self, inputs: Inputs) -> list[Contributions]:
        return self.model.explain(inputs.select(self.columns))

    def predict(self, inputs: Inputs, rows: np.ndarray) -> Predictions:
        """The predicted class is the one with the least expected cost."""
        batches = np.split(rows, range(BATCH, len(rows), BATCH))
        outputs = np.vstack([self.outputs(inputs[batch]) for batch in batches])
        if not self.model.classes:
            return Predictions(outputs[:, 0], None)
        probability = probabilities(outputs)
        return Predictions((probability * self.costs).argmax(axis=1), probability)
