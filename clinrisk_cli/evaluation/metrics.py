"""Every metric of a run, in one table: by model, fold, split and group."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import ROLES, TEST, TRAIN, VALIDATION
from clinrisk_cli.evaluation import class_metrics, number_metrics
from clinrisk_cli.evaluation.bootstrap import Draws, summary
from clinrisk_cli.evaluation.curves import balanced_threshold
from clinrisk_cli.evaluation.ranking import ranking_metrics
from clinrisk_cli.evaluation.scoring import BASELINE, Fitted, Scored, against, in_dollars
from clinrisk_cli.evaluation.subgroups import DECILE, Grouping, deciles, members

ALL, DIFFERENCE, MEAN = "all", "difference", "mean"
BY_DECILE = "mean_actual", "mean_predicted", "predictive_ratio", "interval_coverage"
NOT_COMPARED = "mean_actual", "prevalence", "balanced_threshold"
COLUMNS = ["model", "target", "fold", "split", "group", "metric", "value", "ci_low", "ci_high", "n"]

Groups = dict[str, np.ndarray]  # which rows are in each
Found = dict[str, dict[str, np.ndarray]]  # by group and metric, an array over the draws


class Measured(NamedTuple):
    drawn: np.ndarray
    n: int


Sheet = dict[tuple[str, str], Measured]  # by group and metric


def metric_table(
    fitted: Fitted,
    examples: Examples,
    groupings: list[Grouping],
    *,
    target: str,
    resamples: int,
    seed: int,
) -> pd.DataFrame:
    """Test rows also get subgroups, intervals, and the model's difference from the baseline.

    All models and folds share one set of resamples, which pairs their differences and gives the
    mean of several folds, the fold `mean`, an interval of its own.
    """
    tested = fitted.test_rows()
    shared = Draws.over(examples.patient[tested], resamples, seed)
    sheets: dict[tuple[str, int | str, int], Sheet] = {}
    for part in fitted.parts():
        draws, groups = Draws.once(len(part.rows)), {}
        if part.role == TEST:
            draws = shared.of(tested.searchsorted(part.rows))
            groups = members(groupings, part.rows)
        sheets[part.model, part.fold, part.role] = _measure(part, fitted, examples, groups, draws)
    for (model, fold, role), own in list(sheets.items()):
        if role == TEST and model != BASELINE and (BASELINE, fold, role) in sheets:
            sheets[DIFFERENCE, fold, role] = _difference(own, sheets[BASELINE, fold, role])
    if len({fold for _, fold, _ in sheets}) > 1:
        folds = defaultdict(list)
        for (model, _, role), sheet in sheets.items():
            folds[model, MEAN, role].append(sheet)
        sheets |= {key: _mean(same) for key, same in folds.items()}
    rows = [
        (model, target, fold, ROLES[role], *key, *figures, measured.n)
        for (model, fold, role), sheet in sheets.items()
        for (key, measured), figures in zip(
            sheet.items(), summary(np.array([m.drawn for m in sheet.values()])), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def final(table: pd.DataFrame) -> pd.DataFrame:
    """The test rows of the only fold, or of the folds' mean."""
    test = table[table["split"] == ROLES[TEST]]
    return test[test["fold"] == test["fold"].iloc[-1]]


def _measure(
    part: Scored, fitted: Fitted, examples: Examples, groups: Groups, draws: Draws
) -> Sheet:
    groups = {ALL: np.ones(len(part.rows), dtype=bool)} | groups
    judge = _classes if examples.classes else _numbers
    found = judge(part, fitted, examples, groups, draws)
    if spend := examples.spend:
        cost = spend.pmpm[part.rows], spend.dollars[part.rows], examples.index_time[part.rows]
        subgroups = {name: rows for name, rows in groups.items() if name != ALL}
        everyone, by_group = ranking_metrics(part.predictions.score, *cost, draws, subgroups)
        for name, metrics in ({ALL: everyone} | by_group).items():
            found[name] |= metrics
    if part.role == TEST and not examples.classes:
        tenths = deciles(part.predictions.y).members()
        for name, metrics in _numbers(part, fitted, examples, tenths, draws).items():
            found[name] = {metric: metrics[metric] for metric in BY_DECILE if metric in metrics}
        groups |= tenths
    sheet = {}
    for name, metrics in found.items():
        rows = groups[name if name in groups else name.rpartition(";class=")[0] or ALL]
        # One patient, resampled, would give an interval of no width.
        alone, n = not np.ptp(draws.block[rows]), int(np.count_nonzero(rows))
        for metric, drawn in metrics.items():
            sheet[name, metric] = Measured(draws.unsampled(drawn[0]) if alone else drawn, n)
    return sheet


def _numbers(
    part: Scored, fitted: Fitted, examples: Examples, groups: Groups, draws: Draws
) -> Found:
    judged = part.model != BASELINE and part.role != TRAIN
    interval = fitted.interval(examples, part.fold) if judged else None
    found, dollars = {}, in_dollars(examples)
    for name, member in groups.items():
        at = np.flatnonzero(member)
        rows, predicted, own = part.rows[at], part.predictions.y[at], draws.of(at)
        y, weight = examples.y[rows], examples.weight[rows]
        found[name] = number_metrics.number_metrics(y, predicted, weight, own)
        if dollars:
            found[name] |= number_metrics.dollar_metrics(y, predicted, weight, own)
        if interval:
            found[name] |= number_metrics.interval_metrics(y, *interval(predicted), weight, own)
    return found


def _classes(
    part: Scored, fitted: Fitted, examples: Examples, groups: Groups, draws: Draws
) -> Found:
    by_class: dict[str, list[dict[str, np.ndarray]]] = {name: [] for name in groups}
    for k in range(len(examples.classes)):
        rows = against(part.rows, part.predictions, examples, k)
        order = np.argsort(rows.risk)
        for name, member in groups.items():
            at = order[member[order]]
            by_class[name].append(class_metrics.against_metrics(rows.of(at), draws.of(at)))
    found = {name: class_metrics.over_classes(scores) for name, scores in by_class.items()}
    two = len(examples.classes) == 2
    for name in [ALL] if two else groups:
        for label, scores in zip(examples.classes, by_class[name], strict=True):
            found[class_group(label, name)] = scores
    validation = fitted.part(part.model, part.fold, VALIDATION)
    if two and validation and part.role != TRAIN:
        cut = balanced_threshold(against(validation.rows, validation.predictions, examples, 1))
        rows = rows._replace(flagged=rows.risk >= cut)
        for name, member in groups.items() if np.isfinite(cut) else ():
            scores = class_metrics.decisions(rows.of(member), draws.of(member))
            lesser = np.minimum(scores["recall"], scores["precision"])
            found[name]["min_sensitivity_precision"] = lesser
        found[ALL]["balanced_threshold"] = draws.unsampled(cut)
    return found


def class_group(label: str, within: str = ALL) -> str:
    return f"class={label}" if within == ALL else f"{within};class={label}"


def _difference(own: Sheet, baseline: Sheet) -> Sheet:
    return {
        (group, metric): Measured(drawn - baseline[group, metric].drawn, n)
        for (group, metric), (drawn, n) in own.items()
        # Each model has deciles of its own.
        if (group, metric) in baseline
        and metric not in NOT_COMPARED
        and not group.startswith(f"{DECILE}=")
    }


def _mean(sheets: list[Sheet]) -> Sheet:
    """Over the folds in which each metric is defined."""
    mean = {}
    for key in dict.fromkeys(key for sheet in sheets for key in sheet):
        folds = [sheet[key] for sheet in sheets if key in sheet]
        defined = [drawn for drawn, _ in folds if np.isfinite(drawn[0])] or [folds[0].drawn]
        mean[key] = Measured(np.mean(defined, axis=0), sum(n for _, n in folds))
    return mean
