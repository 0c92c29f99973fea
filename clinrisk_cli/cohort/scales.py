"""The scales on which cost is forecast."""

from typing import Annotated, Any

import numpy as np

from clinrisk_cli.settings import one_of

TOP = 0.9  # a percentile above this is high cost
SCALES = {
    "dollars": "Cost per month",
    "log": "Log cost per month",
    "percentile": "Cost percentile",
}
Scale = Annotated[str, one_of(SCALES)]


def percentiles(values: np.ndarray, within: np.ndarray | None = None) -> np.ndarray:
    """Average rank / n among the known values that share a `within`; high means costly."""
    result = np.full(len(values), np.nan)
    groups = np.zeros(len(values)) if within is None else within
    known = ~np.isnan(values)
    for group in np.unique(groups):
        rows = np.flatnonzero((groups == group) & known)
        _, position, ties = np.unique(values[rows], return_inverse=True, return_counts=True)
        result[rows] = (ties.cumsum() - (ties - 1) / 2)[position] / len(rows)
    return result


def on_scale(pmpm: np.ndarray, scale: str, period: np.ndarray) -> np.ndarray:
    if scale == "percentile":
        return percentiles(pmpm, period)
    return np.log10(pmpm + 1) if scale == "log" else pmpm


def meaning(config: dict[str, Any], classes: tuple[str, ...]) -> str:
    """What a prediction of this config's target is, so that none passes for dollars."""
    if classes:
        return "the class with the least expected cost"
    return {
        "dollars": "expected dollars per covered month",
        "log": "log10(dollars a month + 1), not expected dollars",
        "percentile": "a cost percentile from 0 to 1, not dollars",
    }.get(config["target"].get("scale"), "the expected label")
