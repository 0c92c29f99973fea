"""The ranked list of patients."""

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.evaluation.drift import Comparison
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


def score_shard(
    saved: SavedModel, rank_by: str | None, reasons: int, examples: Examples, inputs: Inputs
) -> tuple[pd.DataFrame, Comparison]:
    """A row for each example, and how their inputs compare with the model's own."""
    predictor, (severity, _) = saved.predictor, severity_of(saved, examples, rank_by)
    comparison = Comparison(predictor.columns, saved.reference)
    comparison.add(inputs)
    rows = np.arange(len(inputs))
    predicted, probability = predictor.predict(inputs, rows)
    table = pd.DataFrame({"patient": examples.patient, "index_time": examples.index_time})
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
    if reasons:
        table[reason_columns(reasons)] = top_reasons(predictor, inputs, rows, severity, reasons)
    return table, comparison


def reason_columns(reasons: int) -> list[str]:
    return [f"reason_{number + 1}" for number in range(reasons)]


def ranked(table: pd.DataFrame, top: int | None) -> pd.DataFrame:
    """The highest scores first, and ties in the order of the ids."""
    table = table.sort_values(["score", "patient"], ascending=[False, True]).iloc[:top]
    table.insert(3, "rank", np.arange(1, len(table) + 1))
    return table
