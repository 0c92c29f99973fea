"""Stacking (Breiman 1996): weights of 0 or more on held-out outputs, and an intercept."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from clinrisk_cli.models.base import Contributions

PULL = 10.0  # towards the start, in examples: it decides only what held-out rows cannot
STEP = 1e-6  # the shortest over which a curve's slope is measured

# From outputs and labels, both examples x outputs: each example's loss, and its slope.
Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Form(NamedTuple):
    """The scale that a member works on, and the way back from it."""

    label: Callable[[np.ndarray], np.ndarray]  # what the member is taught
    terms: Callable[[np.ndarray], list[np.ndarray]]  # of its output; the blend weighs each
    start: tuple[float, ...]  # the terms' weights in a member that is right as it stands

    def curve(self, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, self.terms(outputs), 1)

    def share_out(self, own: Contributions, weights: np.ndarray) -> Contributions:
        """Contributions to the curve: a member's own, stretched alike so that they add up."""
        rise, base = own.values.sum(axis=1), self.curve(own.base, weights)
        rise = np.where(np.abs(rise) < STEP, STEP, rise)
        slope = (self.curve(own.base + rise, weights) - base) / rise
        return Contributions(base, (own.values * slope[:, None]).tocsr())


PLAIN = Form(np.asarray, lambda x: [x], (1,))
FLOORED = Form(np.asarray, lambda x: [x.clip(0)], (1,))
LOG = Form(np.asarray, lambda x: [np.exp(x)], (1,))  # Tweedie's loss takes the log itself
# A mean is the square of the mean root plus the roots' variance, which grows with that root.
ROOT = Form(np.sqrt, lambda x: [x.clip(0), x.clip(0) ** 2], (0, 1))


def squared_loss(outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (outputs - y)[:, 0] ** 2 / 2, outputs - y


def poisson_loss(outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least at the mean, as squared error is, but not decided by the few largest labels."""
    return (outputs - y * np.log(outputs))[:, 0], 1 - y / outputs


def stack(
    terms: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    loss: Loss,
    start: np.ndarray,
    floor: float | None,
) -> list[np.ndarray]:
    """The weights of `terms` (terms x examples x outputs), and intercepts of `floor` or more.

    `start` holds a first guess of both.
    """
    count = len(terms)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        each, slope = loss(np.tensordot(point[:count], terms, 1) + point[count:], y)
        slope, away = slope * weight[:, None], point - start
        gradient = np.append(np.tensordot(terms, slope, 2), slope.sum(axis=0))
        return weight @ each + PULL * away @ away / 2, gradient + PULL * away

    bounds = [(0, None)] * count + [(floor, None)] * y.shape[1]
    found = optimize.minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-13})
    return np.split(found.x, [count])
