"""Gradient-boosted trees (Friedman 2001), through LightGBM."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import lightgbm as lgb
import numpy as np
from threadpoolctl import threadpool_info

from clinrisk_cli.models.base import Rows, needs_validation, patient_folds
from clinrisk_cli.models.trees import Trees, dataset, first_trees
from clinrisk_cli.progress import working
from clinrisk_cli.settings import Counts, Positives, Several


@dataclass(kw_only=True, eq=False)
class GradientBoosting(Trees):
    """Trees whose rate and depth come from a grid search.

    The rows are binned once, for the grid search and for the final fit, which stops early on the
    validation rows.
    """

    learning_rates: Positives
    depths: Counts
    folds: Several
    search_rows: Several

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        needs_validation(validation)
        fixed = self._parameters(train)
        with working("Binning the inputs"):
            binned = dataset(train, params=fixed).construct()
        grid = [
            {"learning_rate": rate, "max_depth": depth}
            for rate, depth in product(self.learning_rates, self.depths)
        ]
        losses = self._search(binned, train.patient, fixed, grid) if len(grid) > 1 else []
        chosen = grid[np.argmin(losses) if losses else 0]
        with working("Growing trees"):
            held = dataset(validation, params=fixed, reference=binned)
            [booster], curve = self._boost(fixed | chosen, [(binned, held)], final=True)
        trees = int(np.argmin(curve)) + 1
        self.summary_ = chosen | {
            "trees": trees,
            "search": [point | {"loss": loss} for point, loss in zip(grid, losses, strict=False)],
            "validation_loss": curve,
        }
        self.booster_ = first_trees(booster, trees)
        return self

    def _search(
        self, binned: lgb.Dataset, patient: np.ndarray, fixed: dict, grid: list[dict]
    ) -> list[float]:
        """Each grid point's mean held-out loss, at the number of trees that suits it best."""
        # Folds are cut finer when rows are many, and those beyond the first few are left out.
        finer = max(self.folds, round(self.folds * len(patient) / self.search_rows))
        fold = patient_folds(patient, finer, self.seed)
        sampled = fold < self.folds

        def subset(rows: np.ndarray) -> lgb.Dataset:
            return binned.subset(np.flatnonzero(rows).tolist()).construct()

        def loss(trial: tuple[lgb.Dataset, lgb.Dataset], point: dict) -> float:
            return min(self._boost(fixed | point | {"num_threads": 1}, [trial])[1])

        trials = [
            (subset(sampled & (fold != k)), subset(fold == k)) for k in np.unique(fold[sampled])
        ]
        # Small fits gain little from LightGBM's own threads, so they run side by side instead.
        with working("Searching rates and depths"), ThreadPoolExecutor(_threads()) as pool:
            losses = list(pool.map(lambda job: loss(*job), product(trials, grid)))
        return np.reshape(losses, (len(trials), len(grid))).mean(axis=0).tolist()

    def summary(self) -> dict[str, Any]:
        return self.summary_


def _threads() -> int:
    """As many as LightGBM may use, within the caller's limit."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "openmp"]
    return min((pool["num_threads"] for pool in pools), default=1)
