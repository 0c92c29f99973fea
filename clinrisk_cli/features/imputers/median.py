"""The simplest imputer."""

import numpy as np

from clinrisk_cli.features.imputers.base import Imputer, State


class Median(Imputer):
    """Each feature's training median, over all steps: the zero of the scaled matrix."""

    def _learn(self, matrix: np.ndarray) -> State:
        return {}

    def _estimate(self, matrix: np.ndarray) -> np.ndarray:
        return np.zeros_like(matrix)
