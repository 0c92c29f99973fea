"""Whether differences over repeated trials are more than chance."""

import numpy as np
from scipy import stats

from clinrisk_cli.evaluation.bootstrap import CONFIDENCE

FIELDS = "value", "ci_low", "ci_high", "p"


def paired(differences: list[float], overlap: float) -> dict[str, float | None]:
    """The mean difference with its interval, and the two-sided p of a paired t test.

    Trials on one dataset share rows, so the plain test is too sure of itself. With `overlap` as
    test rows over training rows, the variance is that of Nadeau and Bengio (2003); 0 is plain.
    """
    values = np.array([value for value in differences if value is not None])
    found: dict[str, float | None] = dict.fromkeys(FIELDS)
    if len(values) < 2 or not np.ptp(values):
        return found | {"value": float(values[0]) if len(values) else None}
    mean, freedom = values.mean(), len(values) - 1
    error = np.sqrt(values.var(ddof=1) * (1 / len(values) + overlap))
    low, high = stats.t.interval(CONFIDENCE, freedom, mean, error)
    p = 2 * stats.t.sf(abs(mean) / error, freedom)
    return dict(zip(FIELDS, map(float, (mean, low, high, p)), strict=True))
