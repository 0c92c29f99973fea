"""A bound on the examples that a fold learns from, so that time and memory have one too."""

from dataclasses import replace

import numpy as np

from clinrisk_cli.cohort.examples import Examples, Remaining
from clinrisk_cli.cohort.holding import TRAIN, UNUSED, VALIDATION, patient_draws
from clinrisk_cli.cohort.members import dollars
from clinrisk_cli.data.tables import Tables

GOLDEN = (5**0.5 - 1) / 2


def capped(
    tables: Tables, examples: Examples, folds: list[np.ndarray], most: int | None, seed: int
) -> tuple[Examples, list[np.ndarray]]:
    """The examples that some fold still uses once each learns from at most `most`, and the folds.

    The sample keeps the shares of training and validation, and of each class. So it stands for the
    same population as the whole, and needs no weights.
    """
    if most is None or len(examples) <= most:
        return examples, folds
    draw = _example_draws(tables, examples, seed)
    folds = [_thinned(roles, examples, draw, most) for roles in folds]
    used = np.flatnonzero(np.any([roles != UNUSED for roles in folds], axis=0))
    if len(used) == len(examples):
        return examples, folds
    kept = examples.part(used)
    paid = kept.spend and dollars(np.rint(100 * kept.spend.dollars).astype(np.int64).sum())
    patients = int(np.count_nonzero(np.bincount(kept.patient)))
    step = Remaining(f"tested, or sampled for max_examples={most}", patients, len(kept), paid)
    return replace(kept, flow=[*kept.flow, step]), [roles[used] for roles in folds]


def learning(roles: np.ndarray) -> np.ndarray:
    return (roles == TRAIN) | (roles == VALIDATION)


def _example_draws(tables: Tables, examples: Examples, seed: int) -> np.ndarray:
    """Uniform from 0 to 1, and the same in every fold.

    A patient's examples are alike, so their draws are spread evenly: a sample then takes a few
    examples from each of many patients.
    """
    start = patient_draws(tables, f"{seed}:sample") / 2.0**128
    first = np.searchsorted(examples.patient, np.arange(len(start)))
    earlier = np.arange(len(examples)) - first[examples.patient]
    return (start[examples.patient] + GOLDEN * earlier) % 1


def _thinned(roles: np.ndarray, examples: Examples, draw: np.ndarray, most: int) -> np.ndarray:
    rows = np.flatnonzero(learning(roles))
    if len(rows) <= most:
        return roles
    stratum = roles[rows] + (2 * examples.y[rows] if examples.classes else 0)
    sizes = np.bincount(stratum)
    # One of each stratum comes first, so that no class is lost.
    some = sizes > 0
    others = (sizes - some).cumsum() * (most - some.sum()) // (len(rows) - some.sum())
    roles = roles.copy()
    for one, count in enumerate(some + np.diff(others, prepend=0)):
        if count < sizes[one]:
            own = rows[stratum == one]
            roles[own[np.argpartition(draw[own], count)[count:]]] = UNUSED
    return roles
