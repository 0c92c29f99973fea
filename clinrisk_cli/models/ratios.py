"""Ratios of measured values, such as urea to creatinine, which trees cannot form themselves."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Feature, Inputs

MOST_VALUES = 32  # the most often known, which make 496 pairs
LEAST_KNOWN = 0.4  # as a share of the examples
HALF_LIVES = 8  # in the history, for a value's level


def choose_pairs(inputs: Inputs) -> np.ndarray:
    """Pairs x 2 positions among the values that are often known, and never negative."""
    known = np.isfinite(inputs.values).any(axis=1).mean(axis=0)
    known[(inputs.values < 0).any(axis=(0, 1))] = 0
    often = np.argsort(-known, kind="stable")[:MOST_VALUES]
    pairs = combinations(sorted(often[known[often] >= LEAST_KNOWN]), 2)
    return np.array(list(pairs), dtype=np.int32).reshape(-1, 2)


def with_ratios(inputs: Inputs, pairs: np.ndarray) -> Inputs:
    """One more static feature a pair: the first value's share of the two levels.

    That ranks as their ratio does, and stays finite. A level is a mean that favours recent steps.
    """
    weight = _step_weights(inputs)
    level = (np.nan_to_num(inputs.values) * weight).sum(axis=1)
    level[~weight.any(axis=1)] = np.nan
    first, second = (level[:, side].astype(np.float32) for side in pairs.T)
    shares = first / np.where(first + second > 0, first + second, np.nan)
    added = tuple(Feature(f"ratio:{a}:{b}", "") for a, b in pairs)
    columns = replace(inputs.columns, static=inputs.columns.static + added)
    return replace(inputs, static=np.hstack([inputs.static, shares]), columns=columns)


def without_ratios(values: sparse.csr_array, inputs: Inputs, pairs: np.ndarray) -> sparse.csr_array:
    """Contributions to `with_ratios(inputs)`, as contributions to `inputs`.

    Each value of a pair takes half, and shares it among its steps as they make up its level.
    That of an unknown value goes to the latest step.
    """
    if not len(pairs):
        return values
    (rows, steps, width), static = inputs.values.shape, inputs.static.shape[1]
    halves = np.eye(width)[pairs].mean(axis=1)
    by_value = values[:, static : static + len(pairs)] @ halves
    weight = _step_weights(inputs)
    weight[:, -1] += ~weight.any(axis=1)
    by_step = sparse.csr_array((by_value[:, None] * weight).reshape(rows, steps * width))
    later = values[:, static + len(pairs) :]
    by_step.resize(later.shape)
    return sparse.hstack([values[:, :static], later + by_step], format="csr")


def _step_weights(inputs: Inputs) -> np.ndarray:
    """Examples x steps x values. They sum to 1 over the steps at which a value is known."""
    steps = inputs.values.shape[1]
    weight = np.isfinite(inputs.values) * 2 ** (HALF_LIVES * np.arange(steps) / steps)[:, None]
    return weight / weight.sum(axis=1, keepdims=True).clip(1)
