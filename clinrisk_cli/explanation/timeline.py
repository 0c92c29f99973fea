"""One patient's contributions by step, and how far they move when the model is refitted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from clinrisk_cli.explanation.reasons import towards_score
from clinrisk_cli.explanation.shap_values import BASE
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.models.predictor import Predictor


def timeline(
    predictor: Predictor, inputs: Inputs, severity: np.ndarray, refits: Iterable[Predictor]
) -> pd.DataFrame:
    """One row for each input that contributes. `steps_ago` is 0 for what belongs to no step."""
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
        return np.append(base, values.toarray())

    table = pd.DataFrame(cells, columns=["feature", "steps_ago", "when"])
    table["value"] = np.append(np.nan, inputs.flat().toarray())
    table["contribution"] = shares(predictor)
    used = table["contribution"] != 0
    if again := [shares(refit) for refit in refits]:
        table["refit_mean"], table["refit_sd"] = np.mean(again, 0), np.std(again, 0, ddof=1)
        used |= np.any(again, axis=0)
    return table[used].sort_values("contribution", key=abs, ascending=False, kind="stable")
