"""Made-up predictions, in the shapes that evaluation takes."""

import numpy as np

from clinrisk_cli.cohort.examples import Examples, Remaining, Spend
from clinrisk_cli.cohort.holding import TEST
from clinrisk_cli.evaluation.metrics import metric_table
from clinrisk_cli.evaluation.scoring import Fitted, Scored
from clinrisk_cli.models.predictor import Predictions


def examples_of(y, *, classes=(), weight=None, patient=None, cost=None, period=None):
    y = np.asarray(y)
    patient = np.arange(len(y)) if patient is None else patient
    time = np.datetime64("2020-01-01", "us") + np.timedelta64(1, "D") * (
        np.zeros(len(y), int) if period is None else period
    )
    weight = np.ones(len(y)) if weight is None else np.asarray(weight, float)
    flow = [Remaining("has a label", len(set(patient)), len(y))]
    spend = None if cost is None else Spend(cost * weight, cost)
    return Examples(patient, time, time, y, weight, flow, tuple(classes), spend=spend)


def scored(outputs, model="lr", role=TEST, rows=None, fold=0, predicted=None):
    """`outputs` are numbers, or a column of probabilities a class, for all examples."""
    outputs = np.asarray(outputs, float)
    rows = np.arange(len(outputs)) if rows is None else rows
    if outputs.ndim == 1:
        return Scored(model, fold, role, rows, Predictions(outputs[rows], None))
    predicted = outputs.argmax(axis=1) if predicted is None else predicted
    return Scored(model, fold, role, rows, Predictions(predicted[rows], outputs[rows]))


def two(risk):
    return np.column_stack([1 - np.asarray(risk), risk])


def table_of(examples, *parts, groupings=(), resamples=200, seed=0):
    fitted = Fitted(None, list(parts))
    return metric_table(
        fitted, examples, list(groupings), target="t", resamples=resamples, seed=seed
    )


def pick(table, column="value", model="lr", group="all", split="test", fold=0):
    chosen = table[["model", "group", "split", "fold"]] == [model, group, split, fold]
    return table[chosen.all(axis=1)].set_index("metric")[column]
