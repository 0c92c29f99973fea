"""Predictions for every part of a fold."""

import numpy as np

from clinrisk_cli.cohort.holding import ROLES
from clinrisk_cli.evaluation.scoring import BASELINE, Scored
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.models.predictor import Predictor
from clinrisk_cli.progress import working


def score_fold(
    data: Prepared, fold: int, name: str, predictor: Predictor, baseline: Predictor
) -> list[Scored]:
    parts = {role: np.flatnonzero(data.folds[fold].roles == role) for role in ROLES}
    with working("Predicting"):
        return [
            Scored(model, fold, role, rows, fitted.predict(data.inputs, rows))
            for model, fitted in ((name, predictor), (BASELINE, baseline))
            for role, rows in parts.items()
            if len(rows)
        ]
