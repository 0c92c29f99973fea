"""Imputing by low-rank matrix completion."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from clinrisk_cli.features.imputers.base import Imputer, State
from clinrisk_cli.settings import Count, Part

_MOST_ROUNDS, _TOLERANCE = 200, 1e-3


class SoftImpute(Imputer):
    """Soft-thresholded SVD, repeated until it settles (Mazumder, Hastie and Tibshirani, 2010).

    The threshold is `shrinkage` times the largest singular value of the zero-filled matrix. At the
    solution each row is a ridge regression on the column factors, and so is each new row.
    """

    def __init__(self, *, shrinkage: Part = 0.1, max_rank: Count = 40, seed: int = 0) -> None:
        super().__init__(seed=seed)
        self.shrinkage = shrinkage
        self.max_rank = max_rank

    def _learn(self, matrix: np.ndarray) -> State:
        unknown, filled = np.isnan(matrix), np.nan_to_num(matrix)
        _, singular, right = randomized_svd(filled, self.max_rank, random_state=self.seed)
        threshold = self.shrinkage * singular[0] or 1.0  # any will do where all cells are equal
        fit = np.zeros_like(filled)
        for _ in range(_MOST_ROUNDS):
            # One step of subspace iteration from the last round's vectors stands in for a full SVD.
            basis = np.linalg.qr(filled @ right.T).Q
            left, singular, right = np.linalg.svd(basis.T @ filled, full_matrices=False)
            singular = np.maximum(singular - threshold, 0)
            previous, fit = fit, basis @ (left * singular) @ right
            np.copyto(filled, fit, where=unknown)
            if np.linalg.norm(fit - previous) <= _TOLERANCE * np.linalg.norm(fit):
                break
        return {"factors": right.T * np.sqrt(singular), "threshold": np.array([threshold])}

    def _estimate(self, matrix: np.ndarray) -> np.ndarray:
        factors = self.state_["factors"]
        width, rank = factors.shape
        products = (factors[:, :, None] * factors[:, None, :]).reshape(width, rank * rank)
        gram = (~np.isnan(matrix) @ products).reshape(len(matrix), rank, rank)
        gram += self.state_["threshold"] * np.eye(rank)
        scores = np.linalg.solve(gram, (np.nan_to_num(matrix) @ factors)[:, :, None])
        return scores[:, :, 0] @ factors.T
