"""Whether new data look like those that a model learned from."""

from typing import NamedTuple, Self

import numpy as np

from clinrisk_cli.features.inputs import Columns, Inputs

SHIFT = 0.25  # pooled standard deviations; the usual bar for groups that are not comparable
CERTAINTY = 4  # standard errors, so that chance among a thousand inputs raises no alarm


class Drift(NamedTuple):
    input: str
    shift: float  # in standard deviations


def moments(inputs: Inputs, columns: Columns) -> np.ndarray:
    """The count, sum and sum of squares of each watched quantity. Those of two batches add up.

    Only the latest step is watched: how much of the older ones exists depends on the data's start.
    """
    latest = inputs.select(
        Columns(columns.static, columns.values, columns.counts, columns.steps[-1:])
    )
    dense, present = latest.dense().astype(np.float64), latest.counts != 0
    numbers = np.arcsinh(np.column_stack([dense, present.sum(axis=1)]))  # a tail must not decide
    known = ~np.isnan(numbers)
    ones = np.concatenate([len(latest) - known.sum(axis=0)[:-1], present.sum(axis=0)])
    return np.hstack(
        [
            [known.sum(axis=0), np.nansum(numbers, axis=0), np.nansum(numbers**2, axis=0)],
            [np.full(len(ones), len(latest)), ones, ones],
        ]
    )


def find_drift(before: np.ndarray, now: np.ndarray, columns: Columns) -> list[Drift]:
    """The inputs whose `moments` have moved clearly and far, the farthest first."""
    dense = [feature.label for feature in columns.static + columns.values]
    names = [*dense, "Number of code groups", *(f"{name} being unknown" for name in dense)]
    names += [feature.label for feature in columns.counts]
    count, total, squares = np.stack([before, now], axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total / count
        variance = np.maximum(squares / count - mean**2, 0).mean(axis=0)
        shift = (mean[1] - mean[0]) / np.sqrt(variance + 1e-9)
        moved = np.abs(shift) > np.maximum(SHIFT, CERTAINTY * np.sqrt((1 / count).sum(axis=0)))
    found = [Drift(names[at], float(shift[at])) for at in np.flatnonzero(moved)]
    return sorted(found, key=lambda drift: -abs(drift.shift))


class Comparison:
    """New inputs set against a model's own, a batch at a time."""

    def __init__(self, columns: Columns, reference: np.ndarray) -> None:
        self.columns, self.reference = columns, reference
        self.seen = np.zeros_like(reference)
        self.absent = {f.name: f.label for f in columns.static + columns.values + columns.counts}
        self.new_codes: set[str] = set()

    def add(self, inputs: Inputs) -> None:
        self.seen += moments(inputs, self.columns)
        own, columns = inputs.columns, np.flatnonzero(np.bincount(inputs.counts.indices))
        codes = {own.counts[at].name for at in np.unique(columns % max(len(own.counts), 1))}
        self.new_codes |= codes - {feature.name for feature in self.columns.counts}
        static = np.flatnonzero(~np.isnan(inputs.static).all(axis=0))
        values = np.flatnonzero(~np.isnan(inputs.values).all(axis=(0, 1)))
        for name in [
            *codes,
            *(own.static[at].name for at in static),
            *(own.values[at].name for at in values),
        ]:
            self.absent.pop(name, None)

    def merge(self, other: Self) -> None:
        self.seen += other.seen
        self.new_codes |= other.new_codes
        self.absent = {name: label for name, label in self.absent.items() if name in other.absent}

    def drift(self) -> list[Drift]:
        return find_drift(self.reference, self.seen, self.columns)

    def notes(self) -> list[str]:
        notes = []
        if drift := self.drift():
            worst = "; ".join(f"{name} ({shift:+.1f} sd)" for name, shift in drift[:3])
            notes.append(
                f"These data have drifted from the training data in {len(drift):,} inputs, so the "
                f"scores may be off. The farthest: {worst}. See drift.csv."
            )
        if self.absent:
            notes.append(
                f"Inputs of the model that never occur here: {len(self.absent):,}. "
                "See absent_inputs.csv."
            )
        if self.new_codes:
            notes.append(f"Code groups that the model does not use: {len(self.new_codes):,}.")
        return notes
