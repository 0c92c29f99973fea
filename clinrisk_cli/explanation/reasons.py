"""The inputs that raised a patient's score most, in words."""

import numpy as np
from scipy import sparse

from clinrisk_cli.explanation.shap_values import BATCH
from clinrisk_cli.features.inputs import Feature, Inputs
from clinrisk_cli.models.base import Contributions
from clinrisk_cli.models.predictor import Predictor
from clinrisk_cli.progress import track


def towards_score(predictor: Predictor, inputs: Inputs, severity: np.ndarray) -> Contributions:
    """Contributions to what ranks patients: the number, or the classes' mean `severity`.

    With three or more classes each logit counts by how far it moves that mean for this patient.
    """
    _, outputs = predictor.explain(inputs)
    pull = np.ones((len(inputs), 1))
    if predictor.classes:
        _, probability = predictor.predict(inputs, np.arange(len(inputs)))
        assert probability is not None
        pull = probability * (severity - (probability * severity).sum(axis=1, keepdims=True))
        pull = pull if len(outputs) > 1 else np.sign(np.diff(severity))
    base = sum(part.base * weight for part, weight in zip(outputs, pull.T, strict=True))
    values = sum(
        part.values * weight[:, None] for part, weight in zip(outputs, pull.T, strict=True)
    )
    return Contributions(np.asarray(base), sparse.csr_array(values))


def top_reasons(
    predictor: Predictor, inputs: Inputs, rows: np.ndarray, severity: np.ndarray, count: int
) -> list[list[str]]:
    """For each of `rows`, `count` reasons; empty ones where fewer inputs raised the score."""
    features, reasons = predictor.columns.flat(), []
    counted = len(features) - len(predictor.columns.counts) * len(predictor.columns.steps)
    for start in track(range(0, len(rows), BATCH), "Finding reasons"):
        chosen = rows[start : start + BATCH]
        batch = inputs[chosen].select(predictor.columns)
        shares = towards_score(predictor, batch, severity[chosen]).values.toarray()
        for share, value in zip(shares, batch.flat().toarray(), strict=True):
            raised = np.flatnonzero(share > 0)
            top = raised[np.argsort(-share[raised], kind="stable")[:count]]
            words = [in_words(features[at], value[at], is_count=at >= counted) for at in top]
            reasons.append(words + [""] * (count - len(words)))
    return reasons


def in_words(feature: Feature, value: float, *, is_count: bool) -> str:
    """An input with its value, since lacking a code or a lab can raise a score too."""
    if np.isnan(value):
        shown = "unknown"
    elif is_count and not value:
        shown = "none"
    elif "=" in feature.name or feature.name.startswith("had:"):
        shown = "yes" if value else "no"
    else:
        shown = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{feature.label} ({shown})"
