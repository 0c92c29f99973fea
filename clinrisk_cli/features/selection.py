"""The vocabulary: which features a model gets, decided on training rows alone."""

from dataclasses import replace
from itertools import compress

import numpy as np

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import BATCH, PAST_TARGET, Columns, Feature, Inputs
from clinrisk_cli.settings import Count, NonNegative, Whole


def by_frequency(
    train: Inputs, y: np.ndarray, classes: tuple[str, ...], *, min_examples: Whole
) -> Columns:
    """Keep what varies, and the counts that at least `min_examples` examples have."""
    parts = (train[start : start + BATCH] for start in range(0, len(train), BATCH))
    having = np.sum([part.ever().count_nonzero(axis=0) for part in parts], axis=0)
    return _varying(train, having >= max(min_examples, 1))


def by_profile(
    train: Inputs,
    y: np.ndarray,
    classes: tuple[str, ...],
    *,
    references: list[str],
    points: NonNegative,
    year: Count,
    window: Count,
    decay: dict[str, float] | None = None,
) -> Columns:
    """Keep a drug if some class's profile differs from the reference class's by over `points`.

    The reference is whichever of `references` has the fewest drugs.
    """
    if not (candidates := [k for k, name in enumerate(classes) if name in map(str, references)]):
        raise UserError(f"Selection by drug profile needs one of the classes {references}.")
    profile = drug_profiles(train, y, len(classes), year=year, window=1 if decay else window)
    reference = profile[min(candidates, key=lambda k: profile[k].sum())]
    return _varying(train, (np.abs(profile - reference).round(9) > points).any(axis=0))


def drug_profiles(
    inputs: Inputs, y: np.ndarray, classes: int, *, year: int, window: int
) -> np.ndarray:
    """Classes x drugs: the percentage of examples with a dispensing in the last `year` steps."""
    # A value of 1 in the year's first steps may have been carried in by the window.
    steps = inputs.columns.steps[-max(year - window + 1, 1) :]
    recent = inputs.select(Columns((), (), inputs.columns.counts, steps))
    dispensed = replace(recent, counts=(recent.counts == 1).astype(np.float32)).ever() > 0
    members = np.eye(classes)[y]
    return 100 * (dispensed.T @ members / members.sum(axis=0)).T


def _varying(train: Inputs, counts: np.ndarray) -> Columns:
    """The `counts` to keep, with the static features and values that tell examples apart."""
    columns = train.columns
    values = _varies(train.values).any(axis=0)
    values |= np.array([value.name == PAST_TARGET for value in columns.values], dtype=bool)

    def kept(features: tuple[Feature, ...], keep: np.ndarray) -> tuple[Feature, ...]:
        return tuple(compress(features, keep))

    static = kept(columns.static, _varies(train.static))
    return Columns(
        static, kept(columns.values, values), kept(columns.counts, counts), columns.steps
    )


def _varies(table: np.ndarray) -> np.ndarray:
    unknown = np.isnan(table)
    return (np.fmax.reduce(table) > np.fmin.reduce(table)) | (unknown.any(0) & ~unknown.all(0))
