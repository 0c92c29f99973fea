"""Logits bent back to the true class shares: one slope, and an intercept for each output."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from clinrisk_cli.models.base import Rows, mean_one
from clinrisk_cli.models.linear import log_loss, targets

LEAST_SLOPE = 0.01  # above zero, which keeps the order of the patients
PULL = 1.0  # towards the start, in examples: it decides only what validation rows cannot


class Calibration(NamedTuple):
    """Linear in the logits, so that contributions still add up."""

    slope: float = 1.0
    intercept: tuple[float, ...] = (0.0,)

    def __call__(self, outputs: np.ndarray) -> np.ndarray:
        return self.slope * outputs + np.array(self.intercept)


def calibrate(logits: np.ndarray, validation: Rows, bend: np.ndarray) -> Calibration:
    """`bend` is the factor by which sampling and weights multiplied each class's share."""
    y, weight = targets(validation.y, len(bend)), mean_one(validation.weight)
    shift = -np.log(bend)
    start = np.append(1.0, shift if len(bend) > 2 else np.diff(shift))

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        loss, residual = log_loss(point[0] * logits + point[1:], y)
        residual *= weight[:, None]
        gradient = np.append((residual * logits).sum(), residual.sum(axis=0))
        away = point - start
        return weight @ loss + PULL * away @ away / 2, gradient + PULL * away

    bounds = [(LEAST_SLOPE, None)] + [(None, None)] * (len(start) - 1)
    slope, *intercept = optimize.minimize(objective, start, jac=True, bounds=bounds).x.tolist()
    return Calibration(slope, tuple(intercept))


def rescale(predicted: np.ndarray, rows: Rows) -> Calibration:
    """For a number: the least-squares line through its predictions, kept rising."""
    mean, target = (np.average(x, weights=rows.weight) for x in (predicted, rows.y))
    spread = rows.weight @ (predicted - mean) ** 2
    slope = (
        rows.weight @ ((predicted - mean) * (rows.y - target)) / spread if np.ptp(predicted) else 1
    )
    slope = max(float(slope), LEAST_SLOPE)
    return Calibration(slope, (float(target - slope * mean),))
