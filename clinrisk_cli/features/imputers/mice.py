"""Imputing by chained equations."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import Ridge

from clinrisk_cli.features.imputers.base import Imputer, State
from clinrisk_cli.settings import Count

_PENALTY = 30.0  # keeps the chain steady where a lab has few results


class Mice(Imputer):
    """Each column in turn from a ridge regression on others (van Buuren, 2011); one imputation.

    scikit-learn fits the chain. Its coefficients are kept and replayed, so no object is pickled.
    """

    def __init__(self, *, rounds: Count = 5, max_predictors: Count = 60, seed: int = 0) -> None:
        super().__init__(seed=seed)
        self.rounds = rounds
        self.max_predictors = max_predictors

    def _learn(self, matrix: np.ndarray) -> State:
        chain = IterativeImputer(
            Ridge(alpha=_PENALTY),
            max_iter=self.rounds,
            tol=0,
            n_nearest_features=self.max_predictors,
            random_state=self.seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the rounds are fixed on purpose
            links = chain.fit(matrix).imputation_sequence_
        return {
            "start": chain.initial_imputer_.statistics_,
            "column": np.array([link.feat_idx for link in links]),
            "predictors": np.array([link.neighbor_feat_idx for link in links]),
            "slopes": np.array([link.estimator.coef_ for link in links]),
            "intercept": np.array([link.estimator.intercept_ for link in links]),
        }

    def _estimate(self, matrix: np.ndarray) -> np.ndarray:
        unknown = np.isnan(matrix.T)
        columns = np.where(unknown, self.state_["start"][:, None], matrix.T).copy(order="C")
        links = (self.state_[name] for name in ("column", "predictors", "slopes", "intercept"))
        for column, predictors, slopes, intercept in zip(*links, strict=True):
            estimate = slopes @ columns[predictors] + intercept
            np.copyto(columns[column], estimate, where=unknown[column])
        return columns.T
