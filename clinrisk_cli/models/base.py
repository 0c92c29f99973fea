"""The interface of every model."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator

from clinrisk_cli.features.inputs import Inputs

State = dict[str, np.ndarray]


class Rows(NamedTuple):
    """Labelled examples."""

    inputs: Inputs
    y: np.ndarray  # a number, or the position of a class
    weight: np.ndarray
    patient: np.ndarray  # integers; cross-validation keeps a patient in one fold


class Contributions(NamedTuple):
    """One output of a model, shared out: `base + values.sum(axis=1)` equals that output."""

    base: np.ndarray  # examples
    values: sparse.csr_array  # examples x the columns of `Inputs.flat`


class Model(BaseEstimator, ABC):
    """A scikit-learn estimator over `Inputs`.

    A model has one output for a number (on the target's scale) or for two classes (the log-odds
    of the second), and one logit a class for three or more.
    """

    classes: int  # 0 for a number
    seed: int

    @abstractmethod
    def fit(self, train: Rows, validation: Rows) -> Self:
        """Learn from `train`. `validation` serves only to stop early or to choose a setting."""

    @abstractmethod
    def decision_function(self, inputs: Inputs) -> np.ndarray:
        """The outputs, examples x outputs."""

    @abstractmethod
    def explain(self, inputs: Inputs) -> list[Contributions]:
        """The contributions to each output."""

    @abstractmethod
    def state(self) -> State:
        """All that was learned, as plain numeric arrays, so that saving needs no pickle."""

    @abstractmethod
    def restore(self, state: State) -> Self:
        """Become the model that gave `state`, given the same constructor arguments."""

    def predict(self, inputs: Inputs) -> np.ndarray:
        """The number, or the position of the likeliest class."""
        if self.classes:
            return self.predict_proba(inputs).argmax(axis=1)
        return self.decision_function(inputs)[:, 0]

    def predict_proba(self, inputs: Inputs) -> np.ndarray:
        return probabilities(self.decision_function(inputs))


def probabilities(logits: np.ndarray) -> np.ndarray:
    """A classifier's outputs as examples x classes probabilities."""
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    return special.softmax(logits.astype(np.float64), axis=1)
