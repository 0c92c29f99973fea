"""The metrics of a predicted number. Each is an array over the draws."""

import numpy as np

from clinrisk_cli.evaluation.bootstrap import Draws, ratio

YEARLY_CAP = 250_000  # dollars


def number_metrics(
    y: np.ndarray, predicted: np.ndarray, weight: np.ndarray, draws: Draws
) -> dict[str, np.ndarray]:
    """`cpm` is Cumming's prediction measure: R2 with absolute errors in place of squares."""
    total = draws.sum(weight)

    def mean(values: np.ndarray) -> np.ndarray:
        return ratio(draws.sum(weight * values), total)

    centre = np.average(y, weights=weight) if np.ptp(y) else y[0]
    error, deviation = y - predicted, y - centre
    squared, absolute, shift = mean(error**2), mean(np.abs(error)), mean(deviation)
    # Each resample has a mean of its own, `shift` away from the centre.
    spread = mean(deviation**2)
    variance = np.where(spread - shift**2 > 1e-12 * spread, spread - shift**2, 0)
    scatter = mean(np.abs(deviation)) - shift * mean(np.sign(deviation))
    return {
        "r2": 1 - ratio(squared, variance),
        "mae": absolute,
        "rmse": np.sqrt(squared),
        "cpm": 1 - ratio(absolute, np.where(variance > 0, scatter, 0)),
        "mean_actual": mean(y),
        "mean_predicted": mean(predicted),
    }


def dollar_metrics(
    pmpm: np.ndarray, predicted: np.ndarray, weight: np.ndarray, draws: Draws
) -> dict[str, np.ndarray]:
    """For dollars a month. The cap holds both the cost and its prediction to the yearly rate."""
    cap = YEARLY_CAP / 12
    capped = number_metrics(np.minimum(pmpm, cap), np.minimum(predicted, cap), weight, draws)
    return {
        "r2_capped": capped["r2"],
        "mae_capped": capped["mae"],
        "predictive_ratio": ratio(draws.sum(weight * predicted), draws.sum(weight * pmpm)),
    }


def interval_metrics(
    y: np.ndarray, low: np.ndarray, high: np.ndarray, weight: np.ndarray, draws: Draws
) -> dict[str, np.ndarray]:
    total = draws.sum(weight)
    return {
        "interval_coverage": ratio(draws.sum(weight * ((low <= y) & (y <= high))), total),
        "interval_width": ratio(draws.sum(weight * (high - low)), total),
    }
