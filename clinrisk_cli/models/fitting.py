"""From training and validation rows to a predictor."""

import numpy as np

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.features.inputs import PAST_TARGET, Columns, Inputs
from clinrisk_cli.models.base import Model, Rows
from clinrisk_cli.models.linear import LinearModel
from clinrisk_cli.models.predictor import Predictor


def rows(inputs: Inputs, examples: Examples, chosen: np.ndarray, columns: Columns) -> Rows:
    labels = examples.y[chosen], examples.weight[chosen], examples.patient[chosen]
    return Rows(inputs[chosen].select(columns), *labels)


def fit_predictor(model: Model, train: Rows, validation: Rows) -> Predictor:
    costs = train.weight.sum() / np.bincount(train.y, train.weight) if model.classes else np.ones(0)
    return Predictor(train.inputs.columns, model.fit(train, validation), costs)


def fit_baseline(train: Rows, validation: Rows, rival: Predictor) -> Predictor:
    """A line through the target's last value where there is one, and otherwise a constant."""
    past = tuple(feature for feature in rival.columns.values if feature.name == PAST_TARGET)
    columns = Columns((), past, (), rival.columns.steps[-1:])
    train, validation = (r._replace(inputs=r.inputs.select(columns)) for r in (train, validation))
    line = LinearModel(classes=rival.model.classes, seed=0).fit(train, validation)
    return Predictor(columns, line, rival.costs)
