"""Least squares and logistic regression, and what all linear models share."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import linalg, optimize, sparse, special

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.features.scaling import Method, Scaler
from clinrisk_cli.models.base import (
    BLOCK_CELLS,
    Contributions,
    Model,
    Rows,
    State,
    mean_one,
    needs_validation,
    null_outputs,
)
from clinrisk_cli.models.stacking import column_fill, spread, stacked
from clinrisk_cli.progress import working
from clinrisk_cli.settings import NonNegative, Positives

MOST_COLUMNS = 20_000  # their Gram matrix takes 3.2 GB
BAND = 256  # rows of it that are summed at once
JITTER = 1e-7  # a ridge an example: enough to split a weight evenly among collinear columns


@dataclass(kw_only=True, eq=False)
class Linear(Model):
    """Outputs are `intercept_ + x @ coef_`, where x is the scaled `Inputs.flat`."""

    scaling: Method = "standard"
    floor: bool = False  # at 0, for a number of which no training label is negative

    def design(self, x: sparse.csr_array) -> sparse.csr_array:
        """Some rows of what `solve` takes, which may have more columns at its end."""
        return x

    @abstractmethod
    def solve(
        self, x: sparse.csr_array, counted: np.ndarray, train: Rows
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients (columns x outputs) and the intercepts.

        `counted` marks the columns that hold counts. The weights have a mean of 1.
        """

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        weight = mean_one(train.weight)
        self.scaler_ = Scaler.fit(train.inputs, self.scaling)
        dense, fill = train.inputs[:0].dense().shape[1], column_fill(train.inputs.counts)
        used = np.append(np.arange(dense), dense + np.flatnonzero(fill))
        x = stacked(lambda part: self.design(self.scaler_.matrix(part)[:, used]), train.inputs)
        self.mean_ = np.zeros(dense + len(fill))
        self.mean_[used] = (weight @ x)[: len(used)] / len(weight)
        self.coef_, train = np.zeros((len(self.mean_), self.outputs)), train._replace(weight=weight)
        self.coef_[used], self.intercept_ = self.solve(x, used >= dense, train)
        self.floored_ = self.floor and not self.classes and bool(train.y.min() >= 0)
        return self

    def decision_function(self, inputs: Inputs) -> np.ndarray:
        outputs = self.intercept_ + stacked(self.scaler_.matrix, inputs) @ self.coef_
        return np.maximum(outputs, 0) if self.floored_ else outputs

    def explain(self, inputs: Inputs) -> list[Contributions]:
        """Coefficient times distance from the training mean: SHAP for independent inputs.

        Where the floor holds an output up, one factor shrinks them all until they add up to it.
        """
        x = self.scaler_.matrix(inputs)
        contributions = []
        for coef, intercept in zip(self.coef_.T, self.intercept_, strict=True):
            used = np.flatnonzero(coef)
            shares = (x[:, used].toarray() - self.mean_[used]) * coef[used]
            base = intercept + self.mean_ @ coef
            if self.floored_:
                fall = -shares.sum(axis=1, keepdims=True)
                shares *= np.divide(base, fall, out=np.ones_like(fall), where=fall > max(base, 0))
            values = spread(shares, used, x.shape[1])
            contributions.append(Contributions(np.full(len(inputs), base), values))
        return contributions

    def state(self) -> State:
        coef = np.ascontiguousarray(self.coef_)
        learned = {"coef": coef, "intercept": self.intercept_.copy(), "mean": self.mean_}
        return learned | {"floored": np.array([self.floored_])} | self.scaler_.state()

    def restore(self, state: State) -> Self:
        self.coef_, self.intercept_, self.mean_ = state["coef"], state["intercept"], state["mean"]
        self.scaler_, self.floored_ = Scaler.restore(state), bool(state["floored"][0])
        return self


@dataclass(kw_only=True, eq=False)
class LinearModel(Linear):
    """Weighted least squares for a number, multinomial logistic regression for classes.

    Both have a ridge, in units of one example. In least squares it falls on the counts alone,
    where it keeps a code seen once or twice from fitting those patients exactly. For classes it
    falls on every input, and weakens for as long as that lowers the validation loss.
    """

    count_penalty: NonNegative = 1.0
    class_penalties: Positives = field(default_factory=lambda: [1.0])

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        penalties = self.class_penalties if self.classes else [self.count_penalty]
        if len(penalties) == 1:
            self.penalty_ = penalties[0]
            return super().fit(train, validation)
        needs_validation(validation)
        y, fits, losses = targets(validation.y, self.classes), [], []
        for penalty in sorted(penalties, reverse=True):
            self.penalty_ = penalty
            logits = super().fit(train, validation).decision_function(validation.inputs)
            losses.append(validation.weight @ log_loss(logits, y)[0])
            fits.append((penalty, self.state()))
            if losses[-1] > min(losses):
                break
        self.penalty_, best = fits[np.argmin(losses)]
        return self.restore(best)

    def summary(self) -> dict[str, Any]:
        return {"penalty": self.penalty_}

    def solve(
        self, x: sparse.csr_array, counted: np.ndarray, train: Rows
    ) -> tuple[np.ndarray, np.ndarray]:
        ridge = self.penalty_ * (counted | (self.classes > 0)) + JITTER * x.shape[0]
        with working("Fitting a linear model"):
            return (self._logistic if self.classes else self._least_squares)(x, train, ridge)

    def _least_squares(
        self, x: sparse.csr_array, train: Rows, ridge: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean_y = np.average(train.y, weights=train.weight)
        mean, normal = train.weight @ x / x.shape[0], gram(x, train.weight)
        for row, own in zip(normal, mean * x.shape[0], strict=True):  # spares a second matrix
            row -= own * mean
        normal[np.diag_indices_from(normal)] += ridge
        right = (train.weight * (train.y - mean_y)) @ x
        coef = linalg.cho_solve(linalg.cho_factor(normal.T, overwrite_a=True), right)[:, None]
        return coef, mean_y - mean @ coef

    def _logistic(
        self, x: sparse.csr_array, train: Rows, ridge: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        y, weight = targets(train.y, self.classes), train.weight[:, None]
        start, mean = null_outputs(train, self.classes), train.weight @ x / len(y)
        # L-BFGS needs far fewer steps once columns are centred and have like curvature.
        squares = np.maximum(train.weight @ x.power(2) - len(y) * mean**2, 0)
        unit = 1 / np.sqrt(0.1 * np.append(squares, len(y)) + np.append(ridge, 0))[:, None]

        def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            both = point.reshape(-1, self.outputs) * unit
            return both[:-1], start + both[-1] - mean @ both[:-1]

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            coef, intercept = unpack(point)
            loss, residual = log_loss(intercept + x @ coef, y)
            residual *= weight
            total, pull = residual.sum(axis=0), ridge[:, None] * coef
            slope = np.vstack([x.T @ residual - np.outer(mean, total) + pull, total])
            return train.weight @ loss + (pull * coef).sum() / 2, (slope * unit).ravel()

        options = {"maxiter": 2000, "maxcor": 30, "ftol": 1e-10, "gtol": 1e-5}
        origin = np.zeros(len(unit) * self.outputs)
        found = optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
        return unpack(found.x)


def targets(y: np.ndarray, classes: int) -> np.ndarray:
    """Labels as examples x outputs: one column a class for three or more, else the label."""
    return np.eye(classes)[y.astype(int)] if classes > 2 else y.astype(np.float64)[:, None]


def log_loss(logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each example's cross-entropy, and its slope along the logits: probability less label."""
    if logits.shape[1] == 1:
        return (np.logaddexp(0, logits) - y * logits)[:, 0], special.expit(logits) - y
    logs = special.log_softmax(logits, axis=1)
    return -np.einsum("ij,ij->i", y, logs), np.exp(logs) - y


def gram(x: sparse.csr_array, weight: np.ndarray) -> np.ndarray:
    """`x.T @ diag(weight) @ x`, dense."""
    if x.shape[1] > MOST_COLUMNS:
        raise UserError(
            f"A linear model takes up to {MOST_COLUMNS:,} inputs, and there are {x.shape[1]:,}. "
            "Group the codes, shorten the history, or use model=gbm."
        )
    result = np.zeros((x.shape[1], x.shape[1]))
    add_gram(result, x, weight)
    return result


def add_gram(total: np.ndarray, x: sparse.csr_array, weight: np.ndarray) -> None:
    """Add `gram` to `total` in place. Well-filled columns go through BLAS; the rest stay sparse."""
    rows, width = x.shape
    filled = column_fill(x) > 0.08 * rows
    full = np.flatnonzero(filled)
    step = BLOCK_CELLS // max(len(full), 32)
    for start in range(0, rows, step):
        rare, share = x[start : start + step], weight[start : start + step, None]
        dense = rare[:, full].toarray()
        rare.data = np.where(filled[rare.indices], 0, rare.data)
        rare.eliminate_zeros()
        weighted = (rare * share).T.tocsr()
        for first in range(0, width, BAND):
            total[first : first + BAND] += (weighted[first : first + BAND] @ rare).toarray()
        cross = weighted @ dense
        total[:, full] += cross
        cross[full] = dense.T @ (dense * share)
        total[full] += cross.T
