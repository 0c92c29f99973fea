"""The models that `auto` blends.

Each is fitted once without each `held` fold, and last on all training rows. That leaves
`held_out_`: its outputs for each fold in turn, then for the validation rows.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from clinrisk_cli.features.scaling import Scaler
from clinrisk_cli.models.base import Rows, mean_one, patient_folds
from clinrisk_cli.models.blend import squared_loss
from clinrisk_cli.models.linear import LinearModel, log_loss, targets
from clinrisk_cli.models.stacking import column_fill, stacked
from clinrisk_cli.models.trees import Trees, dataset, first_trees

PENALTIES = 30_000, 10_000, 3000, 1000, 300, 100, 30, 10, 3  # in examples
RIDGE_COLUMNS = 2500  # the fullest; rarer inputs are left to the trees


def held_folds(train: Rows, folds: int, wanted: int, seed: int) -> list[np.ndarray]:
    """Masks of training rows to hold out in turn: as many folds as give `wanted` rows."""
    fold, held = patient_folds(train.patient, folds, seed), []
    for mask in (fold == k for k in np.unique(fold)):
        rest = train.y[~mask & (train.weight > 0)]
        if wanted > 0 and train.weight[mask].any() and len(np.unique(rest)) > 1:
            held.append(mask)
            wanted -= mask.sum()
    return held


@dataclass(kw_only=True, eq=False)
class Booster(Trees):
    """As many trees as do best on all held-out rows together."""

    held: list[np.ndarray]
    learning_rate: float
    tweedie: float | None = None  # the power of that loss, with which the output is a log
    leaf_rows: int = 30
    l2: float = 10.0
    row_share: float = 0.8
    column_share: float = 0.1
    extra_trees: bool = False
    bins: int = 63
    contributions: Literal["shap", "gain"] = "shap"

    def fit(self, train: Rows, validation: Rows) -> Self:
        parameters = self._parameters(train) | {"learning_rate": self.learning_rate}
        if self.tweedie:
            parameters |= {"objective": "tweedie", "tweedie_variance_power": self.tweedie}
        binned = dataset(train, params=parameters).construct()
        trials = [
            (binned.subset(np.flatnonzero(~m).tolist()), binned.subset(np.flatnonzero(m).tolist()))
            for m in self.held
        ]
        trials.append((binned, dataset(validation, params=parameters, reference=binned)))
        boosters, curve = self._boost(parameters, trials)
        self.trees_, outputs = int(np.argmin(curve)) + 1, []
        scored = [*(train.inputs[mask] for mask in self.held), validation.inputs]
        for booster, inputs in zip(boosters, scored, strict=True):
            self.booster_ = first_trees(booster, self.trees_)
            outputs.append(self.decision_function(inputs))
        self.held_out_ = np.vstack(outputs)
        return self

    def summary(self) -> dict[str, Any]:
        return {"trees": self.trees_, "leaves": self.leaves, "learning_rate": self.learning_rate}


class Attempt(NamedTuple):
    loss: float
    outputs: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray


@dataclass(kw_only=True, eq=False)
class Ridge(LinearModel):
    """A linear model with a ridge on every input, which is chosen on the first rows held out."""

    held: list[np.ndarray]

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.scaler_ = Scaler.fit(train.inputs, self.scaling)
        x = stacked(self.scaler_.matrix, train.inputs)
        self.mean_ = mean_one(train.weight) @ x / len(train.y)
        self.coef_, self.floored_ = np.zeros((x.shape[1], self.outputs)), False
        filled = column_fill(x)
        fullest = np.argsort(-filled, kind="stable")[: min(RIDGE_COLUMNS, np.count_nonzero(filled))]
        x = x[:, used := np.sort(fullest)]

        def attempt(own: Any, held: sparse.csr_array, y: np.ndarray, weight: np.ndarray) -> Attempt:
            rows = train._replace(y=train.y[own], weight=mean_one(train.weight[own]))
            coef, intercept = self.solve(x[own], np.ones(len(used), bool), rows)
            outputs, loss = intercept + held @ coef, log_loss if self.classes else squared_loss
            return Attempt(
                weight @ loss(outputs, targets(y, self.classes))[0], outputs, coef, intercept
            )

        spare = self.scaler_.matrix(validation.inputs)[:, used]
        first, *others = [
            *((~mask, x[mask], train.y[mask], train.weight[mask]) for mask in self.held),
            (np.s_[:], spare, validation.y, validation.weight),
        ]
        tried: dict[float, Attempt] = {}
        for penalty in PENALTIES:
            self.penalty_ = penalty
            tried[penalty] = attempt(*first)
            if tried[penalty].loss > min(each.loss for each in tried.values()):
                break
        self.penalty_ = min(tried, key=lambda penalty: tried[penalty].loss)
        fits = [tried[self.penalty_], *(attempt(*trial) for trial in others)]
        self.coef_[used], self.intercept_ = fits[-1].coef, fits[-1].intercept
        self.held_out_ = np.vstack([fit.outputs for fit in fits])
        return self
