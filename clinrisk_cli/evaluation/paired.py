"""Two runs' predictions, compared on the test rows that both have."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.evaluation.bootstrap import Draws, summary
from clinrisk_cli.evaluation.class_metrics import Against, against_metrics, over_classes
from clinrisk_cli.evaluation.number_metrics import number_metrics

# The metrics that runs can be ranked by, with -1 where less is better. The first is the default.
FOR_NUMBERS = {"r2": 1, "cpm": 1, "mae": -1, "rmse": -1}
FOR_CLASSES = {"auroc": 1, "auprc": 1, "brier": -1, "f1": 1, "weighted_f1": 1, "accuracy": 1}
SIGN = FOR_NUMBERS | FOR_CLASSES
FEWEST_SHARED = 30  # rows; fewer could agree by chance
RESAMPLES = 1000


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    rows: int


def check_metric(metric: str | None) -> None:
    if metric is not None and metric not in SIGN:
        raise UserError(f"Runs cannot be ranked by '{metric}'. {nearest(str(metric), SIGN)}")


def ranking_metric(wanted: str | None, classes: bool) -> str:
    """The wanted metric, or the default one where this kind of target lacks it."""
    own = FOR_CLASSES if classes else FOR_NUMBERS
    return wanted if wanted in own else next(iter(own))


def measure(
    metric: str,
    y: np.ndarray,
    predicted: np.ndarray,
    probability: np.ndarray | None,
    weight: np.ndarray,
    draws: Draws,
) -> np.ndarray:
    """One metric, over the draws. Classes are given by their column in `probability`."""
    if probability is None:
        return number_metrics(y, predicted, weight, draws)[metric]
    each = (Against(y == k, predicted == k, p, weight) for k, p in enumerate(probability.T))
    return over_classes([against_metrics(one, draws) for one in each])[metric]


def tested_rows(run: Path) -> pd.DataFrame:
    return _rows(run, "test")


def choosing_rows(run: Path) -> pd.DataFrame:
    """The validation rows, less those that another fold tests: choosing by those spoils a test."""
    rows = _rows(run, "validation")
    return rows[~rows["example_id"].isin(tested_rows(run)["example_id"])]


def score(rows: pd.DataFrame, metric: str) -> float:
    """The mean over the folds in which the metric is defined."""
    folds = [_measure(metric, own, Draws.once(len(own)))[0] for _, own in rows.groupby("fold")]
    return pd.Series(folds, dtype=float).mean()


def _rows(run: Path, split: str) -> pd.DataFrame:
    """A run's predictions, under a key that means the same example in any run."""
    rows = pd.read_parquet(run / "predictions.parquet", filters=[("split", "==", split)])
    # A patient can have several examples at one time, and several folds can test one example.
    rows["nth"] = rows.groupby(["fold", "patient_id", "index_time"]).cumcount()
    rows["repeat"] = rows.groupby("example_id").cumcount()
    return rows.set_index(["patient_id", "index_time", "nth", "repeat"])


def fingerprint(rows: pd.DataFrame) -> tuple[int, ...]:
    """Equal for the same examples, with the same labels, weights and folds."""
    hashes = pd.util.hash_pandas_object(rows[["fold", "y_true", "weight"]])
    return len(rows), int(hashes.sum()), *map(hash, _classes(rows))


def difference(own: pd.DataFrame, other: pd.DataFrame, metric: str) -> Difference | None:
    """`own` less `other`, as a mean over `own`'s folds. None unless they share labelled rows."""
    shared = own.index.intersection(other.index)
    if _classes(own) != _classes(other) or len(shared) < min(FEWEST_SHARED, len(own)):
        return None
    own, other = own.loc[shared], other.loc[shared]
    if not own[["y_true", "weight"]].equals(other[["y_true", "weight"]]):
        return None
    draws = Draws.over(pd.factorize(shared.get_level_values("patient_id"))[0], RESAMPLES, 0)
    folds = [
        _measure(metric, own.iloc[at], draws.of(at))
        - _measure(metric, other.iloc[at], draws.of(at))
        for at in own.groupby("fold").indices.values()
    ]
    defined = [drawn for drawn in folds if np.isfinite(drawn[0])] or folds
    [(value, low, high)] = summary(np.mean(defined, axis=0)[None])
    return Difference(value, low, high, len(shared))


def _classes(rows: pd.DataFrame) -> list[str]:
    return [name.removeprefix("p_") for name in rows if name.startswith("p_")]


def _measure(metric: str, rows: pd.DataFrame, draws: Draws) -> np.ndarray:
    y, predicted, probability = rows["y_true"].to_numpy(), rows["y_pred"].to_numpy(), None
    if classes := _classes(rows):
        y, predicted = (pd.Index(classes).get_indexer(c.astype(str)) for c in (y, predicted))
        probability = rows.filter(regex="^p_").to_numpy()
    return measure(metric, y, predicted, probability, rows["weight"].to_numpy(), draws)
