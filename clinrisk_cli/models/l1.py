"""Solvers under an L1 penalty. The last coefficient is an intercept, and is not penalised."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from clinrisk_cli.models.linear import log_loss

# The strong rule (Tibshirani et al. 2012) at ten penalties a decade: a column is a candidate
# only if its slope at the last solution reaches this share of the next penalty.
STRONG_RULE = 0.75
NEWTON_STEPS = 50  # reached only where the classes are all but separable
NEWTON_TOLERANCE = 1e-6  # the least fall in mean log loss that is worth another step


def minimise_quadratic(
    curvature: np.ndarray, pull: np.ndarray, squares: float, penalty: float, start: np.ndarray
) -> np.ndarray:
    """The b that minimises b' curvature b / 2 - pull' b + penalty |b|.

    For least squares these are X'X and X'y, and `squares`, y'y, scales the tolerance. Only
    candidates are solved for, but all columns are then checked, so the rule changes no answer.
    """

    def slope(fit: np.ndarray) -> np.ndarray:
        return np.abs(sparse.csr_array(fit[None]) @ curvature - pull)[0]

    working = (start != 0) | (slope(start) > STRONG_RULE * penalty)
    working[-1] = True
    fit = start.copy()
    while True:
        at = np.flatnonzero(working)
        fit[at] = _descend(curvature[np.ix_(at, at)], pull[at], squares, penalty, fit[at])
        if working.all() or not (missed := (slope(fit) > penalty) & ~working).any():
            return fit
        working |= missed


def _descend(
    curvature: np.ndarray, pull: np.ndarray, squares: float, penalty: float, start: np.ndarray
) -> np.ndarray:
    """Coordinate descent on centred columns."""
    total, edge, coef = curvature[-1, -1], curvature[-1, :-1], np.zeros(len(start) - 1)
    centred = curvature[:-1, :-1] - np.outer(edge / total, edge)
    # Subtraction leaves rounding noise where a column is constant; zero makes descent skip it.
    constant = centred.diagonal() < 1e-12 * total
    centred[constant] = centred[:, constant] = 0
    if len(coef) and squares > 0:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # Given a Gram matrix, the solver reads only the shape of x and the norm of y.
            coef = lasso_path(
                np.zeros((1, len(coef))),
                np.sqrt([squares]),
                alphas=[penalty],
                precompute=centred,
                Xy=pull[:-1] - edge * pull[-1] / total,
                coef_init=start[:-1].copy(),
                check_input=False,
                # All counts rise with illness, which makes a cyclic order ten times slower.
                selection="random",
                random_state=0,
            )[1][:, 0]
    return np.append(coef, (pull[-1] - edge @ coef) / total)


def minimise_log_loss(
    x: sparse.csr_array,
    y: np.ndarray,
    shares: np.ndarray,
    curvatures: list[np.ndarray],
    penalty: float,
    fit: np.ndarray,
) -> np.ndarray:
    """Improve a logistic `fit` (columns x outputs) by proximal Newton (Friedman et al. 2010).

    `shares` are row weights that add up to 1. `curvatures`, one an output, need only be roughly
    right: they set the steps, and the exact slope sets where the steps end.
    """

    def objective(fit: np.ndarray) -> tuple[float, np.ndarray]:
        loss, residual = log_loss(x @ fit, y)
        return shares @ loss + penalty * np.abs(fit[:-1]).sum(), residual

    value, residual = objective(fit)
    for _ in range(NEWTON_STEPS):
        slopes = x.T @ (residual * shares[:, None])
        step = -fit
        for k, curvature in enumerate(curvatures):
            bend = curvature @ fit[:, k]
            squares = 1 + fit[:, k] @ bend  # a Pearson residual has a variance of about 1
            pull = bend - slopes[:, k]
            step[:, k] += minimise_quadratic(curvature, pull, squares, penalty, fit[:, k])
        for length in 0.5 ** np.arange(10):
            trial, residual = objective(fit + length * step)
            if trial <= value:
                break
        else:
            break
        fit, fall, value = fit + length * step, value - trial, trial
        if fall < NEWTON_TOLERANCE:
            break
    return fit
