"""The ranked list of patients."""

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.explanation.reasons import top_reasons
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.store.saved_model import SavedModel


def score_table(
    saved: SavedModel,
    examples: Examples,
    ids: np.ndarray,
    inputs: Inputs,
    severity: np.ndarray,
    top: int | None,
    reasons: int,
) -> pd.DataFrame:
    """The `top` of one batch. Only they are explained, since no other can make the whole list."""
    predictor = saved.predictor
    predicted, probability = predictor.predict(inputs, np.arange(len(inputs)))
    table = pd.DataFrame({"patient_id": ids[examples.patient], "index_time": examples.index_time})
    if probability is None:
        table["y_pred"] = table["score"] = predicted
        if saved.interval:
            table["y_low"], table["y_high"] = saved.interval(predicted)
    else:
        table["y_pred"], table["score"] = (
            np.array(predictor.classes)[predicted],
            probability @ severity,
        )
        table[[f"p_{name}" for name in predictor.classes]] = probability
    table = ranked(table, top)
    names = [f"reason_{number + 1}" for number in range(reasons)]
    words = top_reasons(predictor, inputs, table.index.to_numpy(), severity, reasons)
    return table.join(pd.DataFrame(words, table.index, names))


def ranked(table: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """The highest scores first, and ties in the order of the ids."""
    table = table.sort_values(["score", "patient_id"], ascending=[False, True]).iloc[:top]
    table = table.drop(columns="rank", errors="ignore")
    table.insert(3, "rank", np.arange(1, len(table) + 1))
    return table
