"""One patient's contributions by step, and how far they move when the model is refitted."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from clinrisk_cli.explanation.reasons import towards_score
from clinrisk_cli.explanation.shap_values import BASE
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models.predictor import Predictor


def timelines(
    predictor: Predictor, inputs: Inputs, severity: np.ndarray, refits: Iterable[Predictor]
) -> Iterator[pd.DataFrame]:
    """A table an example, with a row for each input that contributes.

    `steps_ago` is 0 for what belongs to no step.
    """
    columns = predictor.columns
    inputs = inputs.select(columns)
    cells = [(BASE, 0, ""), *((feature.label, 0, "") for feature in columns.static)]
    cells += [
        (feature.label, len(columns.steps) - position, step)
        for block in (columns.values, columns.counts)
        for position, step in enumerate(columns.steps)
        for feature in block
    ]

    def shares(fitted: Predictor) -> np.ndarray:
        base, values = towards_score(fitted, inputs, severity)
        return np.column_stack([base, values.toarray()])

    own, again = shares(predictor), [shares(refit) for refit in refits]
    for row, values in enumerate(inputs.flat().toarray()):
        table = pd.DataFrame(cells, columns=["feature", "steps_ago", "when"])
        table["value"], table["contribution"] = np.append(np.nan, values), own[row]
        used = table["contribution"] != 0
        if moved := [refit[row] for refit in again]:
            table["refit_mean"], table["refit_sd"] = np.mean(moved, 0), np.std(moved, 0, ddof=1)
            used |= np.any(moved, axis=0)
        yield table[used].sort_values("contribution", key=abs, ascending=False, kind="stable")
