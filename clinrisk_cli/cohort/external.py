"""Examples on which to test a model that was trained elsewhere."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import (
    TEST,
    UNUSED,
    VALIDATION,
    hold_out,
    patient_draws,
    rarest_class,
)
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError


def with_classes(examples: Examples, classes: tuple[str, ...]) -> Examples:
    """The examples with their labels as the model has them, whichever classes occur here."""
    if not classes:  # a few whole numbers pass for classes
        y = np.array(examples.classes, dtype=float)[examples.y] if examples.classes else examples.y
        return replace(examples, y=y, classes=())
    known = [name.lower() for name in classes]
    for name in examples.classes or ["a number"]:
        if name.lower() not in known:
            raise UserError(
                f"These labels have {name}, and the model knows only {', '.join(classes)}."
            )
    positions = np.array([known.index(name.lower()) for name in examples.classes])
    return replace(examples, y=positions[examples.y], classes=classes)


def external_roles(
    tables: Tables, examples: Examples, since: datetime | None, spare: float, seed: int
) -> np.ndarray:
    """Test on the examples from `since` on, less a `spare` share of their patients."""
    used = np.flatnonzero(
        examples.index_time >= (examples.index_time.min() if since is None else since)
    )
    roles = np.full(len(examples), UNUSED, dtype=np.int8)
    roles[used] = TEST
    if spare and len(used):
        strata, draw = rarest_class(examples, used), patient_draws(tables, seed)
        roles[used[hold_out(examples.patient[used], strata, draw, spare)]] = VALIDATION
    if not (roles == TEST).any() or (spare and not (roles == VALIDATION).any()):
        raise UserError("Too few examples are left to test on. Check since= and recalibrate=.")
    return roles
