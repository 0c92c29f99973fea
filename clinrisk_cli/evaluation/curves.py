"""One class's risk, read at thresholds and in bands."""

import numpy as np
import pandas as pd

from clinrisk_cli.evaluation.bootstrap import Draws, ratio, summary
from clinrisk_cli.evaluation.class_metrics import Against

THRESHOLDS = np.array([0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90]) / 100


def threshold_table(rows: Against, thresholds: np.ndarray) -> pd.DataFrame:
    """What follows from flagging each risk at or above each of the rising `thresholds`."""
    band = thresholds.searchsorted(rows.risk, "right")

    def at_or_above(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(band, values, len(thresholds) + 1)[::-1].cumsum()[::-1]

    found, alarms = at_or_above(rows.weight * rows.case), at_or_above(rows.weight * ~rows.case)
    cases, others, found, alarms = found[0], alarms[0], found[1:], alarms[1:]
    total, odds = cases + others, ratio(thresholds, 1 - thresholds)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "flagged": at_or_above(None)[1:],
            "flagged_share": (found + alarms) / total,
            "recall": ratio(found, cases),
            "specificity": 1 - ratio(alarms, others),
            "precision": ratio(found, found + alarms),
            "number_needed_to_evaluate": ratio(found + alarms, found),
            "net_benefit": (found - odds * alarms) / total,
            "net_benefit_of_all": (cases - odds * others) / total,
        }
    )


def calibration_table(rows: Against, cuts: np.ndarray, draws: Draws) -> pd.DataFrame:
    """The mean risk and the share of cases, in the bands between the rising `cuts`."""
    band, bands = cuts.searchsorted(rows.risk, "right"), len(cuts) + 1
    total, cases = (draws.sum_by(band, bands, rows.weight * x) for x in (1, rows.case))
    table = pd.DataFrame(summary(ratio(cases, total).T), columns=["observed", "ci_low", "ci_high"])
    table.insert(0, "predicted", ratio(np.bincount(band, rows.weight * rows.risk, bands), total[0]))
    table["n"] = np.bincount(band, minlength=bands)
    return table[table["n"] > 0]


def deciles(risk: np.ndarray) -> np.ndarray:
    return np.unique(np.quantile(risk, np.arange(1, 10) / 10, method="higher"))


def balanced_threshold(rows: Against) -> float:
    """The threshold at which the lesser of sensitivity and precision is greatest."""
    if not rows.case.any():
        return np.nan
    table = threshold_table(rows, np.unique(rows.risk[rows.case]))
    return table["threshold"][np.minimum(table["recall"], table["precision"]).idxmax()]
