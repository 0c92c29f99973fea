"""The metrics of one set of predictions, as {(group, metric): value}."""

import numpy as np
from sklearn import metrics as sk

from clinrisk_cli.cohort.scales import TOP, percentiles

Metrics = dict[tuple[str, str], float]
ALL = "all"


def number_metrics(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> Metrics:
    error = np.average((y - predicted) ** 2, weights=weight)
    spread = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    return {
        (ALL, "r2"): 1 - error / spread if np.ptp(y) else np.nan,
        (ALL, "mae"): float(np.average(np.abs(y - predicted), weights=weight)),
        (ALL, "rmse"): np.sqrt(error),
    }


def ranking_metrics(
    score: np.ndarray, pmpm: np.ndarray, dollars: np.ndarray, period: np.ndarray
) -> Metrics:
    """How well `score` orders members by cost within each period."""
    actual = percentiles(pmpm, period)
    squared = (percentiles(score, period) - actual) ** 2
    top = actual > TOP
    caught = sum(
        dollars[period == one] @ _in_top(score[period == one]) for one in np.unique(period)
    )
    return {
        (ALL, "rank_rmse"): np.sqrt(squared.mean()),
        (ALL, "rank_rmse_top10"): np.sqrt(squared[top].mean()) if top.any() else np.nan,
        (ALL, "top10_dollars"): caught / dollars.sum() if dollars.any() else np.nan,
    }


def _in_top(score: np.ndarray) -> np.ndarray:
    """Each row's share in the top tenth. Ties at the cut share the places that are left."""
    _, position, ties = np.unique(score, return_inverse=True, return_counts=True)
    return np.clip((ties.cumsum() - TOP * len(score)) / ties, 0, 1)[position]


def class_metrics(
    y: np.ndarray,
    predicted: np.ndarray,
    probability: np.ndarray,
    weight: np.ndarray,
    classes: tuple[str, ...],
) -> Metrics:
    """Each class against the rest. `all` is the second of two classes, or else their plain mean."""
    by_class = [
        _one_against_rest(y == k, predicted == k, probability[:, k], weight)
        for k in range(len(classes))
    ]
    present = [by_class[k] for k in np.unique(y)]
    summarised = by_class[1:] if len(classes) == 2 else present
    shares = np.bincount(y, weight, len(classes)) / weight.sum()
    return {
        **{(ALL, name): float(np.mean([m[name] for m in summarised])) for name in by_class[0]},
        (ALL, "accuracy"): float(np.average(y == predicted, weights=weight)),
        (ALL, "weighted_f1"): shares @ [m["f1"] for m in by_class],
        **{
            (f"class={name}", metric): value
            for name, scores in zip(classes, by_class, strict=True)
            for metric, value in scores.items()
        },
    }


def _one_against_rest(
    case: np.ndarray, flagged: np.ndarray, risk: np.ndarray, weight: np.ndarray
) -> dict[str, float]:
    found, cases, flags = weight @ (case & flagged), weight @ case, weight @ flagged
    ranked = case.any() and not case.all()
    return {
        "auroc": sk.roc_auc_score(case, risk, sample_weight=weight) if ranked else np.nan,
        "auprc": sk.average_precision_score(case, risk, sample_weight=weight) if ranked else np.nan,
        "brier": float(np.average((risk - case) ** 2, weights=weight)),
        "precision": found / flags if flags else 0.0,
        "recall": found / cases if cases else np.nan,
        "specificity": weight @ (~case & ~flagged) / (weight @ ~case) if not case.all() else np.nan,
        "f1": 2 * found / (cases + flags) if cases + flags else 0.0,
    }
