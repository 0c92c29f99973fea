"""The interface of every model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.settings import check_settings

BLOCK_CELLS = 2**23  # bounds the dense blocks that are held at once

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


@dataclass(kw_only=True, eq=False)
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

    def summary(self) -> dict[str, Any]:
        """What `fit` chose and the curves that it followed, as plain JSON values."""
        return {}

    def explain_head(self, inputs: Inputs) -> tuple[list[str], list[Contributions]]:
        """Where a model's inner units have a meaning: their names, and their contributions."""
        return [], []

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    def check(self, train: Rows) -> None:
        """Refuse bad settings, and rows from which nothing can be learned."""
        check_settings(self)
        if not (np.isfinite(train.y).all() and np.isfinite(train.weight).all()):
            raise UserError("Some training labels or weights are missing or infinite.")
        if (train.weight < 0).any():
            raise UserError("Some training weights are negative.")
        labels = train.y[train.weight > 0]
        if len(labels) == 0:
            raise UserError("There are no training examples. Check the cohort and the split.")
        if self.classes and (labels == labels[0]).all():
            raise UserError(
                "All training examples are of one class. Check the target and the split."
            )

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


def mean_one(weight: np.ndarray) -> np.ndarray:
    """Weights in units of one example, so that their own unit changes no penalty or rate."""
    return weight.astype(np.float64) / weight.mean(dtype=np.float64)


def null_outputs(rows: Rows, classes: int) -> np.ndarray:
    """The best outputs without any input: the mean, or the logits of the class shares."""
    if classes == 0:
        return np.array([np.average(rows.y.astype(np.float64), weights=rows.weight)])
    shares = np.bincount(rows.y.astype(int), mean_one(rows.weight), classes) / len(rows.y)
    logs = np.log(np.maximum(shares, 1e-12))
    return logs if classes > 2 else logs[1:] - logs[0]


def needs_validation(validation: Rows) -> None:
    if not validation.weight.any():
        raise UserError(
            "This model stops early on validation examples, and there are none. "
            "Use more patients, a larger validation share, or model=lr."
        )


def patient_folds(patient: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, from 0. With fewer patients than `folds`, each patient is a fold."""
    patients, position = np.unique(patient, return_inverse=True)
    if len(patients) < 2:
        raise UserError("Cross-validation needs two or more training patients. Try model=lr.")
    return np.random.default_rng(seed).permutation(len(patients))[position] % folds
