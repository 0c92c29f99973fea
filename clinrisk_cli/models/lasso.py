"""LASSO (Tibshirani 1996), with the penalty chosen by cross-validation over patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from clinrisk_cli.models.base import Rows, null_outputs, patient_folds
from clinrisk_cli.models.l1 import STRONG_RULE, minimise_log_loss, minimise_quadratic
from clinrisk_cli.models.linear import Linear, add_gram, gram, log_loss, targets
from clinrisk_cli.progress import working
from clinrisk_cli.settings import Several, Share

# The search ends once this many more penalties, and this many more inputs, have brought nothing.
# Penalties alone would not do: the first input to enter may be there for one outlier.
IDLE_PENALTIES, IDLE_INPUTS = 2, 30
CHEAP_INPUTS = 1000  # a fit with fewer costs little beside its Gram matrix

# Penalty by penalty: the mean held-out loss, and the fit on all rows (columns x outputs).
Path = Iterator[tuple[float, np.ndarray]]


@dataclass(kw_only=True, eq=False)
class Lasso(Linear):
    """Minimises mean loss + penalty * sum |coefficient|, as scikit-learn's `Lasso` does.

    The search ends soon after the held-out loss turns, before the dense and costly end of the path.
    """

    folds: Several
    penalties: Several
    smallest_penalty: Share

    def design(self, x: sparse.csr_array) -> sparse.csr_array:
        """The last column is for the intercept."""
        return sparse.hstack([x, sparse.csr_array(np.ones((x.shape[0], 1)))], format="csr")

    def solve(
        self, x: sparse.csr_array, counted: np.ndarray, train: Rows
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = np.flatnonzero(train.weight)
        fold = patient_folds(train.patient[rows], self.folds, self.seed)
        folds = [rows[fold == k] for k in np.unique(fold)]
        y, share = targets(train.y, self.classes), train.weight / len(train.y)
        largest = np.abs(x.T @ ((y - share @ y) * share[:, None]))[:-1].max(initial=1e-12)
        grid = largest * np.geomspace(1, self.smallest_penalty, self.penalties)
        null = null_outputs(train, self.classes)
        walk = _logistic_path if self.classes else _least_squares_path
        losses, fits = [], []
        with working("Choosing the LASSO penalty"):
            for loss, fit in walk(x, y, share, folds, grid, null):
                losses.append(float(loss))
                fits.append(fit)
                if _has_turned(losses, fits):
                    break
        best = int(np.argmin(losses))
        self.penalty_, self.penalties_, self.losses_ = grid[best], grid[: len(losses)], losses
        return fits[best][:-1], fits[best][-1]

    def summary(self) -> dict[str, Any]:
        return {
            "penalty": float(self.penalty_),
            "inputs_kept": int(self.coef_.any(axis=1).sum()),
            "search": {"penalty": self.penalties_.tolist(), "loss": self.losses_},
        }


def _has_turned(losses: list[float], fits: list[np.ndarray]) -> bool:
    best = int(np.argmin(losses))
    added = np.count_nonzero(fits[-1]) - np.count_nonzero(fits[best])
    return best + IDLE_PENALTIES < len(losses) and bool(added >= IDLE_INPUTS)


def _least_squares_path(
    x: sparse.csr_array,
    y: np.ndarray,
    share: np.ndarray,
    folds: list[np.ndarray],
    penalties: np.ndarray,
    null: np.ndarray,
) -> Path:
    """One Gram matrix serves all folds: each in turn subtracts that of its own rows.

    So that a fold seldom needs a second pass, it goes as far down the penalties as the fit on all
    rows suggests, which is until generalised cross-validation (Golub et al. 1979) has turned.
    Heavy tails can keep that from turning, so a pass also ends once the inputs have doubled.
    """
    y = y[:, 0] - null  # sums of squares are exact only near zero
    whole, pull, squares = gram(x, share), (share * y) @ x, share @ y**2
    rest, offset = np.empty_like(whole), np.append(np.zeros(x.shape[1] - 1), null)
    fit, starts = np.zeros(x.shape[1]), np.zeros((len(folds), x.shape[1]))
    cheap = min(CHEAP_INPUTS, len(y) // 20)  # descent crawls as the inputs near the rows in number
    while len(penalties):
        fits, guesses, most = [], [], max(cheap, 2 * int(np.count_nonzero(fit)))
        for penalty in penalties:
            fit = minimise_quadratic(whole, pull, squares, penalty, fit)
            error = squares - fit @ pull - penalty * np.abs(fit[:-1]).sum()  # holds at the optimum
            fits.append(fit)
            guesses.append(error / max(1 - np.count_nonzero(fit) / len(y), 1e-6) ** 2)
            if _has_turned(guesses, fits) or np.count_nonzero(fit) > most:
                break
        losses = np.zeros(len(fits))
        for rows, start in zip(folds, starts, strict=True):
            held, weight, left = x[rows], share[rows], 1 - share[rows].sum()
            rest[:] = whole
            add_gram(rest, held, -weight)
            rest_pull = pull - (weight * y[rows]) @ held
            for k, penalty in enumerate(penalties[: len(fits)]):
                start[:] = minimise_quadratic(rest, rest_pull, squares, penalty * left, start)
                losses[k] += weight @ (held @ start - y[rows]) ** 2
        yield from zip(losses, (np.array(fits) + offset)[..., None], strict=True)
        penalties = penalties[len(fits) :]


def _logistic_path(
    x: sparse.csr_array,
    y: np.ndarray,
    share: np.ndarray,
    folds: list[np.ndarray],
    penalties: np.ndarray,
    null: np.ndarray,
) -> Path:
    """The folds and, last, all rows move together, sharing candidates and one curvature."""
    shares = np.tile(share, (len(folds) + 1, 1))
    for kept, rows in zip(shares, folds, strict=False):
        kept[rows] = 0
        kept /= kept.sum()
    fits = np.zeros((len(shares), x.shape[1], y.shape[1]))
    fits[:, -1] = null

    def examine() -> tuple[float, np.ndarray, np.ndarray]:
        """The held-out loss, each column's steepest slope, and the last fit's probabilities."""
        logits = np.split(x @ np.hstack(list(fits)), len(fits), axis=1)
        losses, residuals = zip(*(log_loss(each, y) for each in logits), strict=True)
        pushes = [
            residual * kept[:, None] for residual, kept in zip(residuals, shares, strict=True)
        ]
        held_out = sum(share[rows] @ loss[rows] for rows, loss in zip(folds, losses, strict=False))
        return held_out, np.abs(x.T @ np.hstack(pushes)).max(axis=1), residuals[-1] + y

    loss, slope, chance = examine()
    for penalty in penalties:
        candidate = np.zeros(x.shape[1], bool)
        wanted = fits.any(axis=(0, 2)) | (slope > STRONG_RULE * penalty)
        wanted[-1] = True
        while (wanted & ~candidate).any():
            candidate |= wanted
            some = x[:, np.flatnonzero(candidate)]
            curvatures = [gram(some, share * np.maximum(p * (1 - p), 1e-6)) for p in chance.T]
            for fit, kept in zip(fits, shares, strict=True):
                fit[candidate] = minimise_log_loss(
                    some, y, kept, curvatures, penalty, fit[candidate]
                )
            loss, slope, chance = examine()
            wanted = slope > penalty
        yield loss, fits[-1].copy()
