"""The roles that an example can have, and seeded ways to hold patients out."""

import numpy as np

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError

UNUSED, TRAIN, VALIDATION, TEST = range(-1, 3)
ROLES = {TRAIN: "train", VALIDATION: "validation", TEST: "test"}


def patient_draws(tables: Tables, seed: int | str) -> np.ndarray:
    """A random number a patient, from the id alone, so that no other row can move it."""
    query = (
        f"SELECT md5_number('{seed}:' || patient_id)::DOUBLE AS draw FROM patients ORDER BY patient"
    )
    return tables.db.sql(query).fetchnumpy()["draw"]


def rarest_class(examples: Examples, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Strata for `hold_out`: the rarer an example's class, the higher. One stratum for a number."""
    y = examples.y[rows]
    if not examples.classes:
        return np.zeros(len(y), dtype=int)
    return np.argsort(np.argsort(-np.bincount(y), kind="stable"))[y]


def last_of_a_class(examples: Examples, rows: np.ndarray | slice, draw: np.ndarray) -> np.ndarray:
    """The rows of one patient from each class, who must train so that the class can be learned."""
    patient, y = examples.patient[rows], examples.y[rows]
    members = [patient[y == k] for k in range(len(examples.classes))]
    return np.isin(patient, [own[draw[own].argmax()] for own in members if len(own)])


def hold_out(
    unit: np.ndarray, stratum: np.ndarray, draw: np.ndarray, share: float, turn: int = 0
) -> np.ndarray:
    """Which rows belong to the `share` of units that draw lowest within their highest stratum.

    Each later `turn` takes the next such share. A stratum's only unit is never held out.
    """
    unit_stratum = np.full(len(draw), -1)
    np.maximum.at(unit_stratum, unit, stratum)
    held = np.zeros(len(draw), dtype=bool)
    for value in np.unique(unit_stratum[unit_stratum >= 0]):
        units = np.flatnonzero(unit_stratum == value)
        count = min(max(round(share * len(units)), 1), len(units) - 1)
        held[np.roll(units[np.argsort(draw[units])], -turn * count)[:count]] = True
    return held[unit]


def with_validation(
    roles: np.ndarray, examples: Examples, draw: np.ndarray, share: float, turn: int = 0
) -> np.ndarray:
    """Move a share of the training patients, with all their training rows, to validation."""
    roles, train = roles.astype(np.int8), np.flatnonzero(roles == TRAIN)
    held = hold_out(examples.patient[train], rarest_class(examples, train), draw, share, turn)
    roles[train[held & ~last_of_a_class(examples, train, draw)]] = VALIDATION
    return roles


def check_folds(folds: list[np.ndarray], examples: Examples) -> None:
    for roles in folds or [np.full(len(examples), UNUSED)]:
        for role, name in ROLES.items():
            if not (roles == role).any():
                raise UserError(
                    f"The split leaves no {name} examples out of {len(roles):,}. "
                    "Use more patients, or another split."
                )
        for k, name in enumerate(examples.classes):
            if not (examples.y[roles == TRAIN] == k).any():
                raise UserError(
                    f"No training example has the class '{name}', so there is nothing to learn "
                    "it from. Use more patients or another split, or check the label."
                )
