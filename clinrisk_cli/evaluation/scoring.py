"""A run's predictions, by model, fold and split."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import TEST, VALIDATION
from clinrisk_cli.cohort.scales import TOP, percentiles
from clinrisk_cli.evaluation.class_metrics import Against
from clinrisk_cli.evaluation.prediction_interval import PredictionInterval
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
    saved_interval: PredictionInterval | None = None  # for where no validation rows can give one

    def parts(self) -> list[Scored]:
        return [part for part in self.scored if len(part.rows)]

    def part(self, model: str, fold: int, role: int) -> Scored | None:
        return next((part for part in self.parts() if part[:3] == (model, fold, role)), None)

    def own(self) -> list[Scored]:
        """The model's parts, without the baseline's. The last is the last fold's test."""
        return [part for part in self.parts() if part.model != BASELINE]

    def tested(self) -> tuple[np.ndarray, Predictions]:
        return pooled([part for part in self.own() if part.role == TEST])

    def test_rows(self) -> np.ndarray:
        """In order, and once each, though folds may share them."""
        return np.flatnonzero(np.bincount(self.tested()[0]))

    def interval(self, examples: Examples, fold: int | None = None) -> PredictionInterval | None:
        """For a number, the prediction interval of a fold, by default the last."""
        last = self.own()[-1]
        part = self.part(last.model, last.fold if fold is None else fold, VALIDATION)
        if examples.classes or not part:
            return self.saved_interval
        y, weight = examples.y[part.rows], examples.weight[part.rows]
        return PredictionInterval.fit(part.predictions.y, y, weight) or self.saved_interval

    def ranges(self, part: Scored, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each row's prediction interval, which are NaN where there is none."""
        interval, unknown = self.interval(examples, part.fold), np.full(len(part.rows), np.nan)
        return interval(part.predictions.y) if interval else (unknown, unknown)


def pooled(parts: list[Scored]) -> tuple[np.ndarray, Predictions]:
    y, probability = zip(*(part.predictions for part in parts), strict=True)
    together = Predictions(
        np.concatenate(y), None if probability[0] is None else np.vstack(probability)
    )
    return np.concatenate([part.rows for part in parts]), together


def against(rows: np.ndarray, predictions: Predictions, examples: Examples, k: int) -> Against:
    assert predictions.probability is not None
    risk = np.ascontiguousarray(predictions.probability[:, k])
    return Against(examples.y[rows] == k, predictions.y == k, risk, examples.weight[rows])


def in_dollars(examples: Examples) -> bool:
    """Whether the target is cost itself, rather than its log, percentile or class."""
    spend = examples.spend
    return bool(spend and not examples.classes and np.array_equal(examples.y, spend.pmpm))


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
