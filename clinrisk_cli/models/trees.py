"""What the models of boosted trees share: growing, predicting, explaining and saving."""

from dataclasses import dataclass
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
)
from clinrisk_cli.models.gain_shares import gain_shares
from clinrisk_cli.models.stacking import column_fill, stacked
from clinrisk_cli.models.tree_shap import tree_shap
from clinrisk_cli.progress import report_loss
from clinrisk_cli.settings import (
    Count,
    NonNegative,
    Several,
    Share,
)

FEWEST_COLUMNS = 10  # a draw holds at least this many, so that a narrow table loses no interactions
MANY_MEASURED = 100  # columns
REPORT_EVERY = 25  # trees


@dataclass(kw_only=True, eq=False)
class Trees(Model):
    """Trees on the raw `Inputs.flat`, where NaN takes a branch of its own choosing."""

    trees: Count
    patience: Count
    leaves: Several
    leaf_rows: Count
    l2: NonNegative
    row_share: Share
    column_share: Share
    extra_trees: bool | None
    bins: Several
    contributions: Literal["shap", "gain"]

    def _parameters(self, train: Rows) -> dict[str, Any]:
        counted = np.count_nonzero(column_fill(train.inputs.counts))
        dense = train.inputs[:0].dense().shape[1]
        # Drawing columns once a tree saves most of the work on dense inputs. On sparse ones it
        # makes LightGBM copy them for every tree, and drawing once a split is three times faster.
        draw = "feature_fraction_bynode" if counted > dense else "feature_fraction"
        # Many related measurements, such as lab summaries, offer many thresholds to overfit.
        measured = dense > max(counted, MANY_MEASURED)
        return {
            "objective": {0: "regression", 2: "binary"}.get(self.classes, "multiclass"),
            "num_class": self.outputs,
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(self.leaf_rows, max(len(train.y) // 20, 2)),
            "lambda_l2": self.l2,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1,
            draw: np.clip(FEWEST_COLUMNS / max(counted + dense, 1), self.column_share, 1),
            "extra_trees": measured if self.extra_trees is None else self.extra_trees,
            "max_bin": self.bins,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }

    def _boost(
        self, parameters: dict, trials: list[tuple[lgb.Dataset, lgb.Dataset]], final: bool = False
    ) -> tuple[list[lgb.Booster], list[float]]:
        """Trees for each pair of fitting and held rows, and the loss on all held rows by tree."""
        boosters = [lgb.Booster(parameters, own).add_valid(held, "held") for own, held in trials]
        sizes = np.array([held.num_data() for _, held in trials])
        curve: list[float] = []
        best = 0
        for tree in range(self.trees):
            for booster in boosters:
                booster.update()
            losses = [booster.eval_valid()[0][2] for booster in boosters]
            curve.append(float(sizes / sizes.sum() @ losses))
            if curve[tree] < curve[best]:
                best = tree
            if final and (tree + 1) % REPORT_EVERY == 0:
                report_loss(curve[best])
            if tree - best >= self.patience:
                break
        return boosters, curve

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

    def state(self) -> State:
        return {"booster": np.frombuffer(self.booster_.model_to_string().encode(), np.uint8)}

    def restore(self, state: State) -> Self:
        self.booster_ = lgb.Booster(model_str=state["booster"].tobytes().decode())
        return self


def _matrix(inputs: Inputs) -> sparse.csr_matrix:
    """`Inputs.flat` and one empty column more, since LightGBM refuses a table without any."""
    flat = stacked(Inputs.flat, inputs)
    shape = len(inputs), flat.shape[1] + 1
    return sparse.csr_matrix((flat.data, flat.indices, flat.indptr), shape)


def dataset(rows: Rows, **options: Any) -> lgb.Dataset:
    return lgb.Dataset(_matrix(rows.inputs), rows.y, weight=mean_one(rows.weight), **options)


def first_trees(booster: lgb.Booster, trees: int) -> lgb.Booster:
    return lgb.Booster(model_str=booster.model_to_string(num_iteration=trees))
