"""Each input's share in each prediction, under names that people can read."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from clinrisk_cli.features.inputs import Inputs, batches
from clinrisk_cli.models.base import Contributions
from clinrisk_cli.progress import track

BASE = "base"
BATCH = 500  # examples


def output_scale(classes: tuple[str, ...]) -> str:
    """What an example's values add up to."""
    if not classes:
        return "y_pred"
    return f"log-odds of p_{classes[1]}" if len(classes) == 2 else "logit of the class"


def sample(rows: np.ndarray, size: int | None, seed: int) -> np.ndarray:
    if size is None or size >= len(rows):
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))


def shap_values(
    explain: Callable[[Inputs], tuple[list[str], list[Contributions]]],
    inputs: Inputs,
    rows: np.ndarray,
    classes: tuple[str, ...],
) -> Iterator[pd.DataFrame]:
    """Batches of `example_id, class, feature, value`, without the values that are zero."""
    for batch in track(batches(rows, BATCH), "Explaining"):
        yield _long_table(*explain(inputs[batch]), batch, classes)


def _long_table(
    labels: list[str], outputs: list[Contributions], rows: np.ndarray, classes: tuple[str, ...]
) -> pd.DataFrame:
    features = pd.array([BASE, *labels], "str")
    names = classes[-len(outputs) :] or (None,)
    parts = []
    for name, (base, values) in zip(names, outputs, strict=True):
        cells = values.tocoo()
        part = {
            "example_id": np.concatenate([rows, rows[cells.row]]),
            "class": pd.array([name], "str").repeat(len(rows) + cells.nnz),
            "feature": features[np.concatenate([np.zeros(len(rows), int), cells.col + 1])],
            "value": np.concatenate([base, cells.data], dtype=np.float64),
        }
        parts.append(pd.DataFrame(part))
    return pd.concat(parts).sort_values("example_id", kind="stable")


def totals(values: pd.DataFrame) -> pd.Series:
    """The sum of absolute values, by class and feature."""
    values = values[values["feature"] != BASE]
    return values["value"].abs().groupby([values["class"], values["feature"]], dropna=False).sum()


def importance(parts: list[pd.Series], examples: int) -> pd.DataFrame:
    """The mean absolute value by class and feature, largest first, from each batch's `totals`."""
    mean = pd.concat(parts).groupby(level=[0, 1], dropna=False).sum() / examples
    return mean.sort_values(ascending=False, kind="stable").rename("mean_abs_shap").reset_index()
