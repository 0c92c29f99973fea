"""LASSO (Tibshirani 1996), with the penalty chosen by cross-validation over patients."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from clinrisk_cli.models.base import Rows, null_outputs, patient_folds
from clinrisk_cli.models.linear import Linear, gram, log_loss, targets
from clinrisk_cli.models.settings import Several, Share
from clinrisk_cli.progress import track

STRETCH = 4  # penalties that share one working set
PATIENCE = 3  # penalties past the best one before the search ends
SCREEN = 0.85  # a column is a candidate once its slope reaches this share of the penalty
NEWTON_STEPS = 50  # reached only where the classes are all but separable
NEWTON_TOLERANCE = 1e-6  # the least fall in mean log loss that is worth another step


@dataclass(kw_only=True, eq=False)
class Lasso(Linear):
    """Minimises mean loss + penalty * sum |coefficient|, as scikit-learn's `Lasso` does.

    The folds and the fit on all rows walk down the penalties together, so the walk can end soon
    after the held-out loss turns, before the dense and costly end of the path.
    """

    folds: Several
    penalties: Several
    smallest_penalty: Share

    def solve(self, x: sparse.csr_array, train: Rows) -> tuple[np.ndarray, np.ndarray]:
        fold = patient_folds(train.patient, self.folds, self.seed)
        path = _Path(x, train, fold, self.classes)
        largest = max(path.slope.max(initial=0), 1e-12)
        grid = largest * np.geomspace(1, self.smallest_penalty, self.penalties)
        losses: list[float] = []
        fits: list[np.ndarray] = []
        for start in track(range(0, len(grid), STRETCH), "Choosing the LASSO penalty"):
            stretch_losses, stretch_fits = path.advance(grid[start : start + STRETCH])
            losses.extend(stretch_losses.tolist())
            fits.extend(stretch_fits)
            best = int(np.argmin(losses))
            if best + PATIENCE < len(losses):
                break
        self.penalty_, self.penalties_, self.losses_ = grid[best], grid[: len(losses)], losses
        return fits[best][:-1], fits[best][-1]

    def summary(self) -> dict[str, Any]:
        return {
            "penalty": float(self.penalty_),
            "inputs_kept": int(self.coef_.any(axis=1).sum()),
            "search": {"penalty": self.penalties_.tolist(), "loss": self.losses_},
        }


class _Path:
    """The solutions without each fold and, last, with all rows, at a falling penalty.

    A solution is (columns + 1) x outputs; its last row is the intercept. Only a working set of
    columns is solved, screened by slope after the strong rules (Tibshirani et al. 2012). The
    optimality conditions are then checked on all columns, so screening never changes an answer.
    """

    def __init__(self, x: sparse.csr_array, train: Rows, fold: np.ndarray, classes: int) -> None:
        self.x, self.weight, self.classes = x, train.weight, classes
        self.y = targets(train.y, classes)
        intercept = null_outputs(train, classes)
        self.shift = 0 if classes else intercept  # sums of squares are exact only near zero
        self.y = self.y - self.shift
        # A fold that holds all of the weight would leave nothing to fit.
        usable = [k for k in np.unique(fold) if self.weight[fold != k].any()]
        self.held = [np.flatnonzero(fold == k) for k in [*usable, -1]]
        self.fits = np.zeros((len(self.held), x.shape[1] + 1, self.y.shape[1]))
        self.fits[:, -1] = intercept - self.shift
        self.slope = self._judge(self.fits[-1:], self.held[-1])[1][0]

    def advance(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each penalty, the mean held-out loss and the solution on all rows."""
        working = self.fits[:, :-1].any(axis=(0, 2)) | (self.slope > SCREEN * penalties[-1])
        solve = self._logistic if self.classes else self._least_squares
        while True:
            rows = np.flatnonzero(np.append(working, True))
            ones = sparse.csr_array(np.ones((len(self.y), 1)))
            x = sparse.hstack([self.x[:, rows[:-1]], ones], format="csr")
            paths = np.zeros((len(self.held), len(penalties), *self.fits.shape[1:]))
            paths[:, :, rows] = list(solve(x, self.fits[:, rows], penalties))
            losses, slopes = map(np.array, zip(*map(self._judge, paths, self.held), strict=True))
            self.slope = slopes[-1, -1]
            missed = (slopes > penalties[:, None]).any(axis=(0, 1)) & ~working
            if not missed.any():
                break
            working |= missed | (slopes[:, -1] > SCREEN * penalties[-1]).any(axis=0)
        self.fits = paths[:, -1].copy()
        paths[-1, :, -1] += self.shift
        return losses.sum(axis=0) / len(self.y), paths[-1].copy()

    def _shares(self, held: np.ndarray) -> np.ndarray:
        """Weights that add up to 1, and are 0 on the `held` rows."""
        weight = self.weight.copy()
        weight[held] = 0
        return weight / weight.sum()

    def _judge(self, fits: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each fit's total loss on the `held` rows, and its steepest slope a column on the rest."""
        rows, outputs = self.y.shape
        side_by_side = np.hstack(list(fits))
        predicted = (self.x @ side_by_side[:-1] + side_by_side[-1]).reshape(rows, -1, outputs)
        if self.classes:
            y = np.repeat(self.y, len(fits), axis=0)
            loss, residual = log_loss(predicted.reshape(-1, outputs), y)
        else:
            residual = predicted - self.y[:, None]
            loss = residual**2
        slope = self.x.T @ (residual.reshape(rows, -1) * self._shares(held)[:, None])
        steepest = np.abs(slope).reshape(-1, len(fits), outputs).max(axis=2).T
        return self.weight[held] @ loss.reshape(rows, -1)[held], steepest

    def _least_squares(
        self, x: sparse.csr_array, starts: np.ndarray, penalties: np.ndarray
    ) -> Iterator[np.ndarray]:
        """One Gram matrix serves all folds: each subtracts that of its own rows."""
        whole, y = gram(x, self.weight), self.y[:, 0]
        for held, start in zip(self.held, starts, strict=True):
            shares = self._shares(held)
            curvature = whole - gram(x[held], self.weight[held])
            curvature /= curvature[-1, -1]
            quadratic = _Quadratic(curvature)
            fits = quadratic.minimise((shares * y) @ x, shares @ y**2, penalties, start[:, 0])
            yield fits[:, :, None]

    def _logistic(
        self, x: sparse.csr_array, starts: np.ndarray, penalties: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Proximal Newton (Friedman et al. 2010), all folds borrowing the curvature of all rows."""
        fits, path = list(starts), []
        for penalty in penalties:
            chance = log_loss(x @ fits[-1], self.y)[1] + self.y
            variance = np.maximum(chance * (1 - chance), 1e-6).T * self.weight / len(self.y)
            quadratics = [_Quadratic(gram(x, row)) for row in variance]
            fits = [
                _newton(x, self.y, self._shares(held), quadratics, penalty, fit)
                for held, fit in zip(self.held, fits, strict=True)
            ]
            path.append(fits)
        yield from np.swapaxes(path, 0, 1)


class _Quadratic:
    """Minimises b'Hb / 2 - pull'b + penalty * |b|, where the last of b is a free intercept."""

    def __init__(self, curvature: np.ndarray) -> None:
        self.edge, self.total = curvature[-1].copy(), curvature[-1, -1]
        self.mean = self.edge[:-1] / self.total
        self.centred = curvature[:-1, :-1] - np.outer(self.mean, self.edge[:-1])
        # Subtraction leaves rounding noise where a column is constant; zero makes descent skip it.
        constant = self.centred.diagonal() < 1e-12 * self.total
        self.centred[constant] = self.centred[:, constant] = 0

    def times(self, fit: np.ndarray) -> np.ndarray:
        """H @ fit."""
        along = self.edge @ fit
        return np.append(self.centred @ fit[:-1] + self.mean * along, along)

    def minimise(
        self, pull: np.ndarray, squares: float, penalties: np.ndarray, start: np.ndarray
    ) -> np.ndarray:
        """Penalties x coefficients. `squares` is that of the response behind `pull`, summed."""
        coefs = np.zeros((len(self.mean), len(penalties)))
        if len(self.mean) and squares > 0:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                # Given a Gram matrix, the solver reads only the shape of x and the length of y.
                _, coefs, _ = lasso_path(
                    np.zeros((1, len(self.mean))),
                    np.sqrt([squares]),
                    alphas=penalties,
                    precompute=self.centred,
                    Xy=pull[:-1] - self.mean * pull[-1],
                    coef_init=start[:-1].copy(),
                    check_input=False,
                )
        return np.vstack([coefs, pull[-1] / self.total - self.mean @ coefs]).T


def _newton(
    x: sparse.csr_array,
    y: np.ndarray,
    shares: np.ndarray,
    quadratics: list[_Quadratic],
    penalty: float,
    fit: np.ndarray,
) -> np.ndarray:
    """Improve an L1 logistic `fit` until its objective stops falling."""

    def objective(fit: np.ndarray) -> tuple[float, np.ndarray]:
        loss, residual = log_loss(x @ fit, y)
        return shares @ loss + penalty * np.abs(fit[:-1]).sum(), residual

    value, residual = objective(fit)
    for _ in range(NEWTON_STEPS):
        slopes = x.T @ (residual * shares[:, None])
        step = -fit
        for k, quadratic in enumerate(quadratics):
            bend = quadratic.times(fit[:, k])
            squares = 1 + fit[:, k] @ bend  # a Pearson residual has a variance of about 1
            pull = bend - slopes[:, k]
            step[:, k] += quadratic.minimise(pull, squares, np.array([penalty]), fit[:, k])[0]
        # The curvature is borrowed and leaves out ties between classes, so a step can overshoot.
        for length in 0.5 ** np.arange(10):
            trial, residual = objective(fit + length * step)
            if trial <= value:
                break
        else:
            return fit
        fit, fall, value = fit + length * step, value - trial, trial
        if fall < NEWTON_TOLERANCE:
            break
    return fit
