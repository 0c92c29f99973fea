"""A run's test metrics, in words and figures that people read."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrisk_cli.evaluation.metrics import DIFFERENCE, final
from clinrisk_cli.evaluation.number_metrics import YEARLY_CAP
from clinrisk_cli.evaluation.ranking import TOPS

WITHHELD, UNDEFINED = "withheld", "-"
LABELS = {
    "r2": "R²",
    "r2_capped": f"R², capped at ${YEARLY_CAP:,} a year",
    "mae": "Mean absolute error",
    "mae_capped": "Mean absolute error, capped",
    "rmse": "Root mean squared error",
    "cpm": "Cumming's prediction measure",
    "mean_actual": "Mean actual",
    "mean_predicted": "Mean predicted",
    "predictive_ratio": "Predicted / actual",
    "interval_coverage": "Within their prediction interval",
    "interval_width": "Mean width of that interval",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "prevalence": "Observed",
    "mean_risk": "Predicted",
    "recall": "Recall",
    "precision": "Precision",
    "specificity": "Specificity",
    "f1": "F1",
    "accuracy": "Accuracy",
    "min_sensitivity_precision": "Lesser of recall and precision, at its own threshold",
    "rank_rmse": "Error of the cost percentile (RMSE)",
    **{f"top{k}_dollars": f"Dollars caught in the top {k}%" for k in TOPS},
    **{f"top{k}_members": f"Costliest {k}% caught in the top {k}%" for k in TOPS},
}
AMOUNTS = "mae", "mae_capped", "rmse", "mean_actual", "mean_predicted", "interval_width"
SHARES = (
    *("interval_coverage", "prevalence", "mean_risk", "balanced_threshold", "accuracy"),
    *("recall", "precision", "specificity", "min_sensitivity_precision"),
    *(name for name in LABELS if name.startswith("top")),
)
RATIOS = "predictive_ratio", "calibration_slope", "calibration_intercept", "f1"


class Figure(NamedTuple):
    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.interval})" if self.interval else self.value


class Figures:
    """Given `cleared`, a figure that is not in it can be had neither as text nor as numbers."""

    def __init__(
        self, metrics: pd.DataFrame, dollars: bool, cleared: Container[tuple] | None = None
    ) -> None:
        rows = final(metrics)[["model", "group", "metric", "value", "ci_low", "ci_high"]]
        self._found = {row[:3]: row[3:] for row in rows.itertuples(index=False, name=None)}
        self._dollars, self._cleared = dollars, self._found if cleared is None else cleared
        self.models = list(dict.fromkeys(rows["model"]))

    def measured(self, group: str, metric: str) -> bool:
        return (self.models[0], group, metric) in self._found

    def numbers(self, model: str, group: str, metric: str) -> tuple[float, ...]:
        """The value and the ends of its interval."""
        key = model, group, metric
        return self._found[key] if key in self._found and key in self._cleared else (np.nan,) * 3

    def text(self, model: str, group: str, metric: str) -> Figure:
        if (key := (model, group, metric)) in self._found and key not in self._cleared:
            return Figure(WITHHELD)
        value, low, high = self.numbers(*key)
        if np.isnan(value):
            return Figure(UNDEFINED)
        shown = [self._written(x, metric, value) for x in (value, low, high)]
        if model == DIFFERENCE and metric in SHARES:
            shown = [text.removesuffix("%") for text in shown]
            shown[0] += " points"
        sign = "+" * (model == DIFFERENCE and value > 0)
        return Figure(sign + shown[0], f"{shown[1]} to {shown[2]}" if high - low > 1e-9 else "")

    def _written(self, number: float, metric: str, like: float) -> str:
        if metric in SHARES:
            return percent(number, like)
        if metric in AMOUNTS and self._dollars:
            return f"{number:z,.0f}".replace("-", "-$") if number <= -0.5 else f"${number:z,.0f}"
        return f"{number:z,.{0 if abs(like) >= 1000 else 2 if metric in RATIOS else 3}f}"


def percent(share: float, like: float | None = None) -> str:
    if np.isnan(share):
        return UNDEFINED
    return f"{share:z.{int(abs(share if like is None else like) < 0.1)}%}"
