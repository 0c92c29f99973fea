"""Inputs that all but decide the label alone, which usually means that they contain it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.scales import percentiles
from clinrisk_cli.features.inputs import Inputs

ROWS = 20_000  # a sample of this many training rows is enough to see a leak
LEFT_OVERALL = 0.1  # of the label's variance, once the input is known
LEFT_IN_GROUP = 0.02
SIZEABLE = 0.01  # of the rows
SURPRISE = 25  # rows that chance would have given another label, in a group that has almost none
# Finer at the ends, where a rare class would sit.
_TAIL = np.array([0.005, 0.01, 0.02, 0.035])
QUANTILES = np.concatenate([_TAIL, np.linspace(0.05, 0.95, 19), 1 - _TAIL[::-1]])


class Leak(NamedTuple):
    input: str
    where: str
    examples: int
    decides: str


def find_leaks(inputs: Inputs, y: np.ndarray, classes: tuple[str, ...]) -> list[Leak]:
    """At most one finding an input. A number is judged by its ranks, which a tail cannot sway."""
    label = np.eye(len(classes))[y] if classes else percentiles(y)[:, None]
    moments = np.column_stack([np.ones(len(y)), label, label**2])
    _, overall_mean, overall = _summary(moments.sum(axis=0, keepdims=True))
    leaks = []
    for feature, (names, sums) in zip(inputs.columns.flat(), _groups(inputs, moments), strict=True):
        size, mean, variance = _summary(sums)
        decided = (size @ variance < LEFT_OVERALL * len(y) * overall[0]) & (
            len(y) * overall[0] >= SURPRISE / 2
        )
        # For classes, the share of rows that would by chance differ from the group's own label.
        differing = 1 - overall_mean[0, mean.argmax(axis=1)] if classes else 1
        pure = (
            (variance.sum(axis=1) < LEFT_IN_GROUP * overall.sum())
            & (size >= SIZEABLE * len(y))
            & (size * differing >= SURPRISE)
        )
        if decided.any():
            what = f"class {classes[np.flatnonzero(decided)[-1]]}" if classes else "the label"
            leaks.append(Leak(feature.label, "overall", len(y), what))
        elif pure.any():
            group = np.flatnonzero(pure)[size[pure].argmax()]
            what = f"class {classes[mean[group].argmax()]}" if classes else "the label"
            leaks.append(Leak(feature.label, f"where it is {names[group]}", int(size[group]), what))
    return leaks


def _summary(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's size, and its mean and variance of each column of the label."""
    mean, square = np.hsplit(sums[:, 1:] / np.maximum(sums[:, :1], 1), 2)
    return sums[:, 0], mean, square - mean**2


def _groups(inputs: Inputs, moments: np.ndarray) -> Iterator[tuple[list[str], np.ndarray]]:
    """For each flat column, its groups of rows in words, and each group's sum of `moments`."""
    rows = len(inputs)
    for column in inputs.dense().T.copy():
        known = np.sort(column[~np.isnan(column)])
        edges = np.unique(
            known[np.append(QUANTILES * len(known), -1).astype(int)] if len(known) else []
        )
        # NaN sorts after every edge, so the last group is the missing one.
        member = (np.ones(rows), np.searchsorted(edges, column), np.arange(rows + 1))
        names = [f"near {edge:.4g}" for edge in edges]
        yield [*names, "missing"], sparse.csc_array(member, (len(edges) + 1, rows)) @ moments
    total = moments.sum(axis=0)
    for present in (inputs.counts != 0).T @ moments:
        yield ["absent", "present"], np.array([total - present, present])
