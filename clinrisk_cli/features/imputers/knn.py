"""Imputing from similar examples."""

import numpy as np
from sklearn.impute import KNNImputer

from clinrisk_cli.features.imputers.base import Imputer, State
from clinrisk_cli.settings import Count


class Knn(Imputer):
    """The mean of the nearest training examples that have the cell (Troyanskaya et al., 2001).

    The state is the donors' own values: at most `max_donors` training rows, chosen at random.
    """

    def __init__(self, *, neighbours: Count = 20, max_donors: Count = 5_000, seed: int = 0) -> None:
        super().__init__(seed=seed)
        self.neighbours = neighbours
        self.max_donors = max_donors

    def _learn(self, matrix: np.ndarray) -> State:
        donors = np.random.default_rng(self.seed).permutation(len(matrix))[: self.max_donors]
        return {"donors": matrix[donors], "neighbours": np.array([self.neighbours])}

    def _estimate(self, matrix: np.ndarray) -> np.ndarray:
        imputer = KNNImputer(n_neighbors=self.state_["neighbours"].item(), keep_empty_features=True)
        return imputer.fit(self.state_["donors"]).transform(matrix)
