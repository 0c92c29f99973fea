"""A fold's predictions, and the tables that judge them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import ROLES, TEST
from clinrisk_cli.cohort.scales import TOP, percentiles
from clinrisk_cli.evaluation import metrics
from clinrisk_cli.models.predictor import Predictions, Predictor

BASELINE = "baseline"


class Scored(NamedTuple):
    """One model's predictions for one part of one fold."""

    model: str
    fold: int
    role: int
    rows: np.ndarray  # example ids
    predictions: Predictions


class Fitted(NamedTuple):
    predictor: Predictor  # the last fold's
    scored: list[Scored]

    def own(self) -> list[Scored]:
        """The model's parts, without the baseline's. The last is the last fold's test."""
        return [part for part in self.scored if part.model != BASELINE]

    def tested(self) -> tuple[np.ndarray, Predictions]:
        return pooled([part for part in self.own() if part.role == TEST])


def pooled(parts: list[Scored]) -> tuple[np.ndarray, Predictions]:
    y, probability = zip(*(part.predictions for part in parts), strict=True)
    together = Predictions(
        np.concatenate(y), None if probability[0] is None else np.vstack(probability)
    )
    return np.concatenate([part.rows for part in parts]), together


def metric_table(scored: list[Scored], examples: Examples, target: str) -> pd.DataFrame:
    """One row a metric, and with several folds their mean as the fold `mean`."""
    table = pd.DataFrame(
        [
            (part.model, target, part.fold, ROLES[part.role], group, metric, value, len(part.rows))
            for part in scored
            for (group, metric), value in measure(part, examples).items()
        ],
        columns=["model", "target", "fold", "split", "group", "metric", "value", "n"],
    )
    if table["fold"].nunique() > 1:
        keys = ["model", "target", "split", "group", "metric"]
        means = table.groupby(keys, sort=False, as_index=False).agg({"value": "mean", "n": "sum"})
        table = pd.concat([table, means.assign(fold="mean")], ignore_index=True)
    table.insert(7, "ci_low", np.nan)
    table.insert(8, "ci_high", np.nan)
    return table


def measure(part: Scored, examples: Examples) -> metrics.Metrics:
    rows, (predicted, probability) = part.rows, part.predictions
    y, weight = examples.y[rows], examples.weight[rows]
    if probability is None:
        found = metrics.number_metrics(y, predicted, weight)
    else:
        found = metrics.class_metrics(y, predicted, probability, weight, examples.classes)
    if spend := examples.spend:
        found |= metrics.ranking_metrics(
            part.predictions.score, spend.pmpm[rows], spend.dollars[rows], examples.index_time[rows]
        )
    return found


def headline(table: pd.DataFrame) -> pd.DataFrame:
    """Metrics x models, on test rows, averaged over any folds."""
    test = table[(table["split"] == "test") & (table["group"] == metrics.ALL)]
    test = test[test["fold"] == test["fold"].iloc[-1]]
    return test.pivot_table("value", "metric", "model", sort=False, dropna=False)


def confusion_matrix(
    rows: np.ndarray, predictions: Predictions, examples: Examples
) -> pd.DataFrame | None:
    """Actual x predicted counts: of classes, or for cost of being in a period's top tenth."""
    if examples.spend:
        names: tuple[str, ...] = ("lower 90%", "top 10%")
        actual, predicted = (
            percentiles(values, examples.index_time[rows]) > TOP
            for values in (examples.spend.pmpm[rows], predictions.score)
        )
    elif names := examples.classes:
        actual, predicted = examples.y[rows], predictions.y
    else:
        return None
    counts = np.bincount(actual * len(names) + predicted, minlength=len(names) ** 2)
    return pd.DataFrame(counts.reshape(len(names), -1), pd.Index(names, name="actual"), names)
