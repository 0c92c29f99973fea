"""Blocks of features put together as `Inputs`."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import TRAIN
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Columns, Feature, Inputs
from clinrisk_cli.features.spilling import Spill

Builder = Callable[[History], Block]


class Fold(NamedTuple):
    roles: np.ndarray  # of each example
    columns: Columns  # the vocabulary that its training rows support


class Prepared(NamedTuple):
    tables: Tables
    examples: Examples
    inputs: Inputs
    folds: list[Fold]


def fold_of(
    inputs: Inputs,
    examples: Examples,
    roles: np.ndarray,
    select: Callable[..., Columns],
    spill: Spill,
) -> Fold:
    train = np.flatnonzero(roles == TRAIN)
    own = spill.take(inputs, train, inputs.columns)
    return Fold(roles, select(own, examples.y[train], examples.classes))


def build_inputs(history: History, builders: Iterable[Builder | Block]) -> Inputs:
    """Every feature that the builders find. `selection` then keeps those that training supports."""
    blocks = [block if isinstance(block, Block) else block(history) for block in builders]
    shape = len(history.examples), history.steps
    static = {feature: column for block in blocks for feature, column in block.static.items()}
    values = {feature: column for block in blocks for feature, column in block.values.items()}
    counted = [feature for block in blocks for feature in block.counted]
    counts, has_counts = _counts(blocks, *shape, len(counted))
    masks = [block.observed for block in blocks if block.observed is not None]
    labels = Counter(feature.label for feature in (*static, *values, *counted))

    def distinct(features: Iterable[Feature]) -> tuple[Feature, ...]:
        return tuple(
            Feature(name, label if labels[label] == 1 else f"{label} ({name})", absent)
            for name, label, absent in features
        )

    steps = [history.design.period.ago(ago) for ago in range(history.steps, 0, -1)]
    steps[-1] = next((block.last_step for block in blocks if block.last_step), steps[-1])
    return Inputs(
        static=_stack(list(static.values()), shape[:1]),
        values=_stack(list(values.values()), shape),
        counts=counts,
        observed=np.any([*masks, has_counts], axis=0) if masks else np.ones(shape, dtype=bool),
        columns=Columns(distinct(static), distinct(values), distinct(counted), tuple(steps)),
    )


def _stack(columns: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    if not columns:
        return np.empty((*shape, 0), dtype=np.float32)
    return np.stack(columns, axis=-1, dtype=np.float32)


def _counts(
    blocks: list[Block], examples: int, steps: int, width: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """All counts in one matrix, and which steps have any."""
    shape = examples, steps * width
    counts = sparse.csr_array(shape, dtype=np.float32)
    has_counts, offset = np.zeros((examples, steps), dtype=bool), 0
    for block in blocks:
        if block.counts is not None:
            example, step, feature = block.counts.coords
            column = step * width + (feature + offset)
            counts = counts + sparse.csr_array((block.counts.data, (example, column)), shape)
            has_counts[example, step] = True
            offset += len(block.counted)
    return counts, has_counts
