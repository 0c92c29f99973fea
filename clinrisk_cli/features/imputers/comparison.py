"""How well imputers restore known values that are hidden from them."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.imputers.base import Imputer
from clinrisk_cli.features.inputs import Inputs


def compare_imputers(
    imputers: Mapping[str, Imputer],
    inputs: Inputs,
    shares: Sequence[float] = (0.2, 0.3),
    seed: int = 0,
) -> pd.DataFrame:
    """Columns imputer, hidden_share and nrmse. A copy of each is fitted on the cells left.

    NRMSE is a feature's RMSE on the hidden cells over the size of its mean, averaged over the
    features. One with no hidden cell, or with a mean of zero, has none and is left out.
    """
    rng, truth = np.random.default_rng(seed), inputs.values.astype(np.float64)
    known = ~np.isnan(truth)
    mean = np.abs(np.nansum(truth, axis=(0, 1))) / np.maximum(known.sum(axis=(0, 1)), 1)
    rows = []
    for share in shares:
        hidden = np.zeros_like(known)
        hidden[known] = rng.permutation(known.sum()) < round(share * known.sum())
        count = hidden.sum(axis=(0, 1))
        scored = (count > 0) & (mean > 0)
        if not scored.any():
            raise UserError(
                "There are too few measured values to compare imputers on. "
                "Use a dataset with lab results."
            )
        damaged = replace(inputs, values=np.where(hidden, np.float32("nan"), inputs.values))
        for name, imputer in imputers.items():
            filled = deepcopy(imputer).fit(damaged).transform(damaged).values
            squares = np.sum((filled - truth) ** 2, axis=(0, 1), where=hidden)
            rows.append(
                (name, share, np.mean(np.sqrt(squares[scored] / count[scored]) / mean[scored]))
            )
    return pd.DataFrame(rows, columns=["imputer", "hidden_share", "nrmse"])
