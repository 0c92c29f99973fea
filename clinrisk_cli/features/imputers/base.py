"""What all imputers share: scaling, the matrix that they work on, and their saved state."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from clinrisk_cli.features.inputs import Inputs

State = dict[str, np.ndarray]

_BLOCK = 2_048  # examples filled at a time


class Imputer(ABC):
    """Fills the NaNs of `values` from the same example's other cells and from training rows.

    A subclass sees one row an example and one column for each step of each feature that training
    rows have. Each feature is centred on its median, scaled by its quartiles and put through
    asinh, so that one wild lab result does not steer the fit.
    """

    state_: State

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = seed

    @abstractmethod
    def _learn(self, matrix: np.ndarray) -> State:
        """All that `_estimate` needs."""

    @abstractmethod
    def _estimate(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix of the same shape, of which only the cells that were NaN are used."""

    def fit(self, inputs: Inputs) -> Self:
        values = inputs.values.astype(np.float64)
        summary = np.array([_summarise(feature) for feature in np.moveaxis(values, 2, 0)])
        self.state_ = dict(
            zip(("low", "centre", "high", "spread"), summary.reshape(-1, 4).T, strict=True)
        )
        self.state_["seen"] = np.isfinite(values).sum(axis=0) > 0
        if self.state_["seen"].any():
            self.state_ |= self._learn(self._matrix(values))
        return self

    def transform(self, inputs: Inputs) -> Inputs:
        """Known cells stay as they are. Estimates keep within the training range."""
        state, values = self.state_, inputs.values.copy()
        for start in range(0, len(values), _BLOCK):
            block = values[start : start + _BLOCK]
            scaled = np.zeros(block.shape)  # the median, for columns that training rows lack
            if state["seen"].any():
                scaled[:, state["seen"]] = self._estimate(self._matrix(block))
            estimate = state["centre"] + state["spread"] * np.sinh(scaled)
            np.copyto(block, estimate.clip(state["low"], state["high"]), where=np.isnan(block))
        return replace(inputs, values=values)

    def state(self) -> State:
        """Plain arrays, for safetensors."""
        return {name: np.ascontiguousarray(array) for name, array in self.state_.items()}

    def restore(self, state: State) -> Self:
        self.state_ = dict(state)
        return self

    def _matrix(self, values: np.ndarray) -> np.ndarray:
        scaled = (values - self.state_["centre"]) / self.state_["spread"]
        return np.arcsinh(scaled)[:, self.state_["seen"]]


def _summarise(feature: np.ndarray) -> tuple[float, float, float, float]:
    """The least, median and greatest value, and a spread. A feature never seen is always 0."""
    known = feature[~np.isnan(feature)]
    if not len(known):
        return 0, 0, 0, 1
    low, lower_quartile, median, upper_quartile, high = np.quantile(known, np.linspace(0, 1, 5))
    return low, median, high, (upper_quartile - lower_quartile) or known.std() or 1
