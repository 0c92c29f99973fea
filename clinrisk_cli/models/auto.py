"""Boosted trees and linear models that suit the target, blended by their held-out predictions."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models import blend
from clinrisk_cli.models.base import (
    Contributions,
    Model,
    Rows,
    State,
    mean_one,
    needs_validation,
    null_outputs,
)
from clinrisk_cli.models.linear import log_loss, targets
from clinrisk_cli.models.members import Booster, Ridge, held_folds
from clinrisk_cli.models.ratios import choose_pairs, with_ratios, without_ratios
from clinrisk_cli.models.totals import with_totals, without_totals
from clinrisk_cli.progress import track
from clinrisk_cli.settings import Count, Positive, Several, Whole

HEAVY_SKEW = 2.0  # that of the exponential distribution
FLOOR = 1e-3  # the least prediction of a heavy-tailed number, as a share of its mean
SMALL = 10_000  # training rows; with more, trees learn faster so that their number holds steady


class Member(NamedTuple):
    model: Booster | Ridge
    form: blend.Form = blend.PLAIN


@dataclass(kw_only=True, eq=False)
class Auto(Model):
    """The output is `intercept_` plus each member's curve, whose weights are `weights_[name]`.

    Held-out rows are the validation rows and, where those are few, folds of the training rows.
    They choose the number of trees, the ridges and the weights, which also calibrate the blend.
    """

    trees: Count
    patience: Count
    learning_rate: Positive
    folds: Several
    held_rows: Whole

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        needs_validation(validation)
        self.heavy_ = not self.classes and _is_heavy(train) and bool(validation.y.min() >= 0)
        self.pairs_, (origin, unit) = choose_pairs(train.inputs), self._scale(train)
        train, validation = (
            Rows(self._widened(inputs), (y - origin) / unit, mean_one(weight), patient)
            for inputs, y, weight, patient in (train, validation)
        )
        held = held_folds(train, self.folds, self.held_rows - len(validation.y), self.seed)
        members = self._members(len(train.y), held)
        for model, form in track(members.values(), "Fitting models to blend"):
            model.fit(*(rows._replace(y=form.label(rows.y)) for rows in (train, validation)))
        y, weight = self._held_labels(train, validation, held)
        weights, intercept = self._blend(list(members.values()), y, weight, train)
        self.intercept_ = origin + unit * intercept
        self.weights_ = {n: unit * w for n, w in zip(members, weights, strict=True) if w.any()}
        self.members_ = {name: members[name] for name in self.weights_}
        self.summary_ = {
            "heavy_tail": self.heavy_,
            "held_out_rows": len(y),
            "members": {
                name: model.summary() | {"weights": own.tolist()}
                for (name, (model, _)), own in zip(members.items(), weights, strict=True)
            },
        }
        return self

    def _widened(self, inputs: Inputs) -> Inputs:
        return with_totals(with_ratios(inputs, self.pairs_))

    def _scale(self, train: Rows) -> tuple[float, float]:
        """An origin and a unit for the labels, so that their own change no penalty."""
        if self.classes:
            return 0, 1
        [mean] = null_outputs(train, 0)
        spread = np.sqrt(np.average((train.y - mean) ** 2, weights=train.weight))
        return (0, mean) if self.heavy_ else (mean, spread or 1)

    def _members(self, rows: int, held: list[np.ndarray]) -> dict[str, Member]:
        task: dict[str, Any] = {"classes": self.classes, "seed": self.seed, "held": held}
        rate = self.learning_rate * max(rows / SMALL, 1) ** (1 / 3)
        leaves = int(np.clip(np.sqrt(rows) / 15, 4, 64))

        def trees(leaves: int, **own: Any) -> Booster:
            limits: dict[str, Any] = {"trees": self.trees, "patience": self.patience}
            return Booster(learning_rate=rate, leaves=leaves, **task, **limits, **own)

        if self.heavy_:
            return {
                "root_trees": Member(trees(leaves), blend.ROOT),
                "tweedie_trees": Member(trees(2 * leaves, tweedie=1.3), blend.LOG),
                "root_ridge": Member(Ridge(**task), blend.ROOT),
                "ridge": Member(Ridge(**task), blend.FLOORED),
            }
        return {
            "trees": Member(trees(leaves)),
            "extra_trees": Member(trees(min(4 * leaves, 64), extra_trees=True)),
            "ridge": Member(Ridge(scaling="rank", **task)),
        }

    def _held_labels(
        self, train: Rows, validation: Rows, held: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The held-out labels and weights. A class that a fit never saw cannot judge it."""
        parts = [(train.y[mask], train.weight[mask], ~mask) for mask in held]
        parts.append((validation.y, validation.weight, np.ones(len(train.y), bool)))
        weights = [
            weight * (np.isin(y, train.y[own & (train.weight > 0)]) if self.classes else 1)
            for y, weight, own in parts
        ]
        return np.concatenate([y for y, _, _ in parts]), np.concatenate(weights)

    def _blend(
        self, members: list[Member], y: np.ndarray, weight: np.ndarray, train: Rows
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """The weights of each member's terms, and the intercepts."""
        forms = [member.form for member in members]
        terms = np.concatenate([form.terms(model.held_out_) for model, form in members])
        start = np.concatenate([form.start for form in forms]) / len(forms)
        y = targets(y, self.classes)
        if self.heavy_:
            weights, intercept = blend.stack(
                terms, y, weight, blend.poisson_loss, np.append(start, FLOOR), FLOOR
            )
        else:
            # Counted from the null model, a blend that gives up on its members falls back on it.
            null = null_outputs(train, self.classes)
            loss = log_loss if self.classes else blend.squared_loss
            weights, intercept = blend.stack(
                terms - null, y, weight, loss, np.append(start, null), None
            )
            intercept -= weights.sum() * null
        return np.split(weights, np.cumsum([len(form.start) for form in forms[:-1]])), intercept

    def decision_function(self, inputs: Inputs) -> np.ndarray:
        total, wide = np.tile(self.intercept_, (len(inputs), 1)), self._widened(inputs)
        for name, (model, form) in self.members_.items():
            total += form.curve(model.decision_function(wide), self.weights_[name])
        return total

    def explain(self, inputs: Inputs) -> list[Contributions]:
        wide = with_totals(related := with_ratios(inputs, self.pairs_))
        bases = np.tile(self.intercept_[:, None], len(inputs))
        values = [sparse.csr_array(wide.flat().shape)] * self.outputs
        for name, (model, form) in self.members_.items():
            for output, own in enumerate(model.explain(wide)):
                base, shares = form.share_out(own, self.weights_[name])
                bases[output] += base
                values[output] = values[output] + shares
        return [
            Contributions(
                base, without_ratios(without_totals(shares, related), inputs, self.pairs_)
            )
            for base, shares in zip(bases, values, strict=True)
        ]

    def summary(self) -> dict[str, Any]:
        return self.summary_

    def state(self) -> State:
        state = {
            "heavy": np.array([self.heavy_]),
            "intercept": self.intercept_,
            "pairs": self.pairs_,
        }
        for name, (model, _) in self.members_.items():
            own = model.state() | {"weights": self.weights_[name]}
            state |= {f"{name}/{key}": array for key, array in own.items()}
        return state

    def restore(self, state: State) -> Self:
        self.heavy_, self.intercept_ = bool(state["heavy"][0]), state["intercept"]
        self.pairs_, self.members_, self.weights_ = state["pairs"], {}, {}
        for name, member in self._members(0, []).items():
            prefix = f"{name}/"
            if own := {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}:
                member.model.restore(own)
                self.members_[name], self.weights_[name] = member, own["weights"]
        return self


def _is_heavy(rows: Rows) -> bool:
    """Whether the labels are like costs: never negative, with a long tail."""
    away = rows.y - null_outputs(rows, 0)
    variance, third = (np.average(away**power, weights=rows.weight) for power in (2, 3))
    return bool(rows.y.min() >= 0 and np.ptp(rows.y) > 0 and third > HEAVY_SKEW * variance**1.5)
