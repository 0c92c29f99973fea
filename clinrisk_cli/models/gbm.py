"""Gradient-boosted trees (Friedman 2001), through LightGBM."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, Self

import lightgbm as lgb
import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models.base import (
    Contributions,
    Model,
    Rows,
    State,
    mean_one,
    needs_validation,
    patient_folds,
)
from clinrisk_cli.models.settings import (
    Count,
    Counts,
    Flag,
    NonNegative,
    Positives,
    Several,
    Share,
)
from clinrisk_cli.models.tree_contributions import gain_shares, tree_shap
from clinrisk_cli.progress import track, working

FEWEST_COLUMNS = 10  # a draw holds at least this many, so that a narrow table loses no interactions


@dataclass(kw_only=True, eq=False)
class GradientBoosting(Model):
    """Trees on the raw `Inputs.flat`, where NaN takes a branch of its own choosing.

    The rows are binned once, for the grid search and for the final fit, which stops early on the
    validation rows.
    """

    trees: Count
    patience: Count
    learning_rates: Positives
    depths: Counts
    folds: Several
    search_rows: Several
    leaves: Several
    leaf_rows: Count
    l2: NonNegative
    row_share: Share
    column_share: Share
    extra_trees: Flag
    bins: Several
    contributions: Literal["shap", "gain"]

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        needs_validation(validation)
        fixed = self._parameters(train)
        with working("Binning the inputs"):
            binned = _dataset(train, params=fixed).construct()
        grid = [
            {"learning_rate": rate, "max_depth": depth}
            for rate, depth in product(self.learning_rates, self.depths)
        ]
        losses = self._search(binned, train.patient, fixed, grid) if len(grid) > 1 else []
        chosen = grid[np.argmin(losses) if losses else 0]
        with working("Growing trees"):
            held = _dataset(validation, params=fixed, reference=binned)
            booster, curve = self._boost(fixed | chosen, binned, held)
        trees = int(np.argmin(curve)) + 1
        self.summary_ = chosen | {
            "trees": trees,
            "search": [point | {"loss": loss} for point, loss in zip(grid, losses, strict=False)],
            "validation_loss": curve,
        }
        self.booster_ = lgb.Booster(model_str=booster.model_to_string(num_iteration=trees))
        return self

    def _parameters(self, train: Rows) -> dict[str, Any]:
        counted = np.count_nonzero(np.bincount(train.inputs.counts.indices))
        dense = train.inputs[:0].dense().shape[1]
        # Drawing columns once a tree saves most of the work on dense inputs. On sparse ones it
        # makes LightGBM copy them for every tree, and drawing once a split is three times faster.
        draw = "feature_fraction_bynode" if counted > dense else "feature_fraction"
        return {
            "objective": {0: "regression", 2: "binary"}.get(self.classes, "multiclass"),
            "num_class": self.outputs,
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(self.leaf_rows, max(len(train.y) // 20, 2)),
            "lambda_l2": self.l2,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1,
            draw: np.clip(FEWEST_COLUMNS / max(counted + dense, 1), self.column_share, 1),
            "extra_trees": self.extra_trees,
            "max_bin": self.bins,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }

    def _search(
        self, binned: lgb.Dataset, patient: np.ndarray, fixed: dict, grid: list[dict]
    ) -> list[float]:
        """Each grid point's mean held-out loss, at the number of trees that suits it best."""
        # Folds are cut finer when rows are many, and those beyond the first few are left out.
        finer = max(self.folds, round(self.folds * len(patient) / self.search_rows))
        fold = patient_folds(patient, finer, self.seed)
        sampled = fold < self.folds
        losses = []
        for k in track(np.unique(fold[sampled]), "Searching rates and depths"):
            fitting = binned.subset(np.flatnonzero(sampled & (fold != k)).tolist())
            held = binned.subset(np.flatnonzero(fold == k).tolist())
            losses.append([min(self._boost(fixed | point, fitting, held)[1]) for point in grid])
        return np.mean(losses, axis=0).tolist()

    def _boost(
        self, parameters: dict, fitting: lgb.Dataset, held: lgb.Dataset
    ) -> tuple[lgb.Booster, list[float]]:
        """The trees, and the loss on `held` after each."""
        booster = lgb.Booster(parameters, fitting).add_valid(held, "held")
        curve: list[float] = []
        best = 0
        for tree in range(self.trees):
            booster.update()
            curve.append(float(booster.eval_valid()[0][2]))
            if curve[tree] < curve[best]:
                best = tree
            if tree - best >= self.patience:
                break
        return booster, curve

    def decision_function(self, inputs: Inputs) -> np.ndarray:
        if len(inputs) == 0:
            return np.zeros((0, self.outputs))
        raw = self.booster_.predict(_matrix(inputs), raw_score=True)
        return np.reshape(raw, (len(inputs), self.outputs))

    def explain(self, inputs: Inputs) -> list[Contributions]:
        share_out = tree_shap if self.contributions == "shap" else gain_shares
        return [
            Contributions(base, values[:, :-1])
            for base, values in share_out(self.booster_, _matrix(inputs))
        ]

    def summary(self) -> dict[str, Any]:
        return self.summary_

    def state(self) -> State:
        return {"booster": np.frombuffer(self.booster_.model_to_string().encode(), np.uint8)}

    def restore(self, state: State) -> Self:
        self.booster_ = lgb.Booster(model_str=state["booster"].tobytes().decode())
        return self


def _matrix(inputs: Inputs) -> sparse.csr_matrix:
    """`Inputs.flat` and one empty column more, since LightGBM refuses a table without any."""
    flat = inputs.flat()
    shape = len(inputs), flat.shape[1] + 1
    return sparse.csr_matrix((flat.data, flat.indices, flat.indptr), shape)


def _dataset(rows: Rows, **options: Any) -> lgb.Dataset:
    return lgb.Dataset(_matrix(rows.inputs), rows.y, weight=mean_one(rows.weight), **options)
