"""The ranked list of patients."""

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.explanation.reasons import top_reasons
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.store.saved_model import SavedModel

WORSE = "worsening"  # for `rank_by`


def severity_of(
    saved: SavedModel, examples: Examples, rank_by: str | None
) -> tuple[np.ndarray, str]:
    """Examples x classes: what each class adds to a patient's score. And that score in words."""
    classes, own = saved.predictor.classes, np.array(saved.severity, dtype=float)
    before = examples.fields.get("level_before")
    if not classes and rank_by is None:
        words = "y_pred"
    elif rank_by is None:
        words = (
            "the expected level"
            if before is not None
            else f"the risk of {' or '.join(classes[1:])}"
        )
    elif rank_by in classes:
        own, words = np.eye(len(classes))[classes.index(rank_by)], f"the probability of {rank_by}"
    elif rank_by == WORSE and before is not None:
        own = 1.0 * (own > before[:, None]) * (before[:, None] >= own.min())
        words = "the risk of a higher level than level_before, for those in a group"
    else:
        choices = [*classes, *[WORSE] * (before is not None)] or ["null"]
        raise UserError(f"rank_by cannot be '{rank_by}'. {nearest(rank_by, choices)}")
    return np.broadcast_to(own, (len(examples), len(classes))), words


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
            (probability * severity).sum(axis=1),
        )
        table[[f"p_{name}" for name in predictor.classes]] = probability
    if "level_before" in examples.fields:
        table["level_before"] = examples.fields["level_before"]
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
