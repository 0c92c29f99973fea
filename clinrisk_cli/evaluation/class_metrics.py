"""The metrics of classes, each against the rest. Each metric is an array over the draws."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from clinrisk_cli.evaluation.bootstrap import Draws, ratio

STEPS = 32  # of a ROC curve, in a resample
NEWTON_STEPS = 40
SUREST = 1e-12  # keeps a logit finite
NOT_AVERAGED = "prevalence", "mean_risk", "calibration_intercept"  # they cancel over the classes


class Against(NamedTuple):
    """One class against the rest, a row an example."""

    case: np.ndarray
    flagged: np.ndarray
    risk: np.ndarray
    weight: np.ndarray

    def of(self, rows: np.ndarray) -> "Against":
        return Against(*(column[rows] for column in self))


def against_metrics(rows: Against, draws: Draws) -> dict[str, np.ndarray]:
    """Quickest when the rows are in the order of their risk."""
    case, _, risk, weight = rows
    total = draws.sum(weight)
    return {
        **discrimination(rows, draws),
        "brier": ratio(draws.sum(weight * (risk - case) ** 2), total),
        **decisions(rows, draws),
        "prevalence": ratio(draws.sum(weight * case), total),
        "mean_risk": ratio(draws.sum(weight * risk), total),
        **calibration(rows, draws),
    }


def over_classes(by_class: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The second of two classes, or else the plain mean of the classes that occur."""
    present = [scores for scores in by_class if scores["prevalence"][0] > 0]
    if len(by_class) == 2:
        summary = dict(by_class[1])
    else:
        names = [name for name in by_class[0] if name not in NOT_AVERAGED]
        summary = {name: np.mean([scores[name] for scores in present], axis=0) for name in names}
    for name, metric in (("accuracy", "recall"), ("weighted_f1", "f1")):
        parts = [scores["prevalence"] * np.nan_to_num(scores[metric]) for scores in present]
        summary[name] = np.sum(parts, axis=0)
    return summary


def decisions(rows: Against, draws: Draws) -> dict[str, np.ndarray]:
    cell = 2 * rows.case + rows.flagged
    cleared, false_alarms, missed, found = draws.sum_by(cell, 4, rows.weight).T
    return {
        "precision": ratio(found, found + false_alarms, otherwise=0.0),
        "recall": ratio(found, found + missed),
        "specificity": ratio(cleared, cleared + false_alarms),
        "f1": ratio(2 * found, 2 * found + missed + false_alarms, otherwise=0.0),
    }


def discrimination(rows: Against, draws: Draws) -> dict[str, np.ndarray]:
    """AUROC and average precision: exact, with resamples on a curve of at most `STEPS` steps."""
    steps = np.unique(rows.risk[rows.case])
    if len(steps) <= STEPS:
        auroc, auprc = _areas(rows, draws, steps)
    else:
        exact = _areas(rows, Draws.once(len(rows.case)), steps)
        steps = np.quantile(rows.risk[rows.case], np.linspace(0, 1, STEPS), method="nearest")
        coarse = _areas(rows, draws, np.unique(steps))
        auroc, auprc = np.clip(exact + (coarse - coarse[:, :1]), 0, 1)
    return {"auroc": auroc, "auprc": auprc}


def _areas(rows: Against, draws: Draws, steps: np.ndarray) -> np.ndarray:
    # From the highest risk down, cells hold in turn the rows between two steps and those at one.
    last = 2 * len(steps)
    cell = last - steps.searchsorted(rows.risk, "left") - steps.searchsorted(rows.risk, "right")
    cases, others = (
        draws.of(side).sum_by(cell[side], last + 1, rows.weight[side])
        for side in (rows.case, ~rows.case)
    )
    found, alarms = cases.cumsum(axis=1), others.cumsum(axis=1)
    all_cases = np.where(alarms[:, -1] > 0, found[:, -1], 0)
    auroc = ratio((others * (found - cases / 2)).sum(axis=1), all_cases * alarms[:, -1])
    auprc = ratio((cases * ratio(found, found + alarms, otherwise=0.0)).sum(axis=1), all_cases)
    return np.array([auroc, auprc])


def calibration(rows: Against, draws: Draws) -> dict[str, np.ndarray]:
    """The slope of the outcome in the logit of the risk, and the intercept at a slope of 1."""
    odds, one = logit(np.clip(rows.risk, SUREST, 1 - SUREST)), np.ones(len(rows.risk))
    slope = intercept = draws.unsampled(np.nan)
    if rows.case.any() and not rows.case.all():
        # Far from its root a full step can overshoot, which a step of at most 1 cannot.
        intercept = _logistic(rows, draws, one[None], offset=odds, longest=1)
        cases, others = odds[rows.case], odds[~rows.case]
        # Without an overlap the best slope is infinite.
        if cases.min() < others.max() and others.min() < cases.max() and np.ptp(odds) > 1e-6:
            slope = _logistic(rows, draws, np.array([one, odds - odds.mean()]))
    return {"calibration_slope": slope, "calibration_intercept": intercept}


def _logistic(
    rows: Against,
    draws: Draws,
    inputs: np.ndarray,
    offset: np.ndarray | float = 0,
    longest: float = np.inf,
) -> np.ndarray:
    """The last coefficient, by Newton's method. A resample takes one step from the solution."""
    solution = np.zeros(len(inputs))
    for _ in range(NEWTON_STEPS):
        fitted = expit(solution @ inputs + offset)
        pull, bend = rows.weight * (rows.case - fitted), rows.weight * fitted * (1 - fitted)
        step = np.linalg.lstsq(inputs * bend @ inputs.T, inputs @ pull)[0]
        if np.abs(step).max() < 1e-3:  # the step below then leaves an error of about its square
            break
        solution += np.clip(step, -longest, longest)
    else:
        return draws.unsampled(np.nan)
    gradient = [draws.sum(pull * x) for x in inputs]
    curvature = [draws.sum(bend * x * inputs[-1]) for x in inputs]
    if len(inputs) == 2:  # take the intercept out of the two equations
        share = ratio(curvature[0], draws.sum(bend))
        gradient[1] -= share * gradient[0]
        curvature[1] -= share * curvature[0]
    return solution[-1] + ratio(gradient[-1], curvature[-1])
