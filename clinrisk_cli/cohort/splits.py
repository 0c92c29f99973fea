"""Which examples train, validate and test. A split gives one array of roles for each fold."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

from clinrisk_cli.cohort.examples import Examples, patient_column
from clinrisk_cli.cohort.holding import (
    TEST,
    TRAIN,
    UNUSED,
    VALIDATION,
    hold_out,
    last_of_a_class,
    patient_draws,
    rarest_class,
    with_validation,
)
from clinrisk_cli.data.id_lists import listing
from clinrisk_cli.data.scans import sql_name
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.settings import Count, Part

MAX_SITES = 20  # that are each held out in turn
GIVEN = {"train": TRAIN, "training": TRAIN, "test": TEST, "held_out": TEST, "": UNUSED}
GIVEN |= dict.fromkeys(["val", "valid", "validation", "tuning", "dev"], VALIDATION)


def in_time(
    tables: Tables,
    examples: Examples,
    seed: int,
    *,
    origins: Count,
    train_periods: Count | None,
    test: Part,
    validation: Part,
) -> list[np.ndarray]:
    """Test on each of the last `origins` periods; train on the labels settled before it.

    Where index times follow no calendar, a period is a `test` share of the examples.
    """
    times = np.sort(examples.index_time)
    size = 1 if examples.periodic else max(round(test * len(times)), 1)
    starts = np.unique(np.append(times[-size::-size], times[0]))
    period = np.searchsorted(starts, examples.index_time, side="right") - 1
    draw, folds = patient_draws(tables, seed), []
    for origin in range(len(starts))[-origins:]:
        past = (examples.label_time <= starts[origin]) & (period < origin)
        if past.any():
            past &= period > period[past].max() - (train_periods or len(starts))
            roles = np.where(period == origin, TEST, np.where(past, TRAIN, UNUSED))
            folds.append(with_validation(roles, examples, draw, validation))
    if not folds:
        raise UserError(
            "A split in time needs a period to train on before the one it tests, and these data "
            "hold only one. Choose a shorter period, history or gap, or split=patient."
        )
    return folds


def at_random(
    tables: Tables,
    examples: Examples,
    seed: int,
    *,
    by_patient: bool,
    strata: str | None,
    test: Part,
    validation: Part,
    folds: Count,
) -> list[np.ndarray]:
    """Hold out patients, or else rows, within each class or within the examples' field `strata`.

    Further `folds` keep the test rows and validate on other patients.
    """
    if strata and strata not in examples.fields:
        raise UserError(f"This target has no {strata} to split by. Use split=patient.")
    if folds * validation > 1:
        raise UserError(f"split.folds must be from 1 to 1 / split.validation, not {folds}.")
    stratum = examples.fields[strata] if strata else rarest_class(examples)
    draw = patient_draws(tables, seed)
    if by_patient:
        held = hold_out(examples.patient, stratum, draw, test)
        held &= ~last_of_a_class(examples, slice(None), draw)
    else:
        rows = np.arange(len(examples))
        held = hold_out(rows, stratum, np.random.default_rng(seed).permutation(rows), test)
    roles = np.where(held, TEST, TRAIN)
    return [with_validation(roles, examples, draw, validation, fold) for fold in range(folds)]


def by_site(
    tables: Tables,
    examples: Examples,
    seed: int,
    *,
    column: str,
    held_out: str | list[str] | None,
    validation: Part,
) -> list[np.ndarray]:
    """Test on the sites `held_out`, or on each site in turn. Their patients never train."""
    columns = [*tables.static_fields, *examples.fields.keys() & {"provider"}]
    if column not in columns:
        raise UserError(f"split.column cannot be '{column}'. {nearest(column, columns)}")
    own = examples.fields.get(column)
    values = patient_column(tables, column)[examples.patient] if own is None else own
    site = np.array([f"{v:.15g}" if isinstance(v, float) else v or "" for v in values.tolist()])
    sites = sorted(set(site.tolist()) - {""})
    if held_out is None and len(sites) > MAX_SITES:
        raise UserError(f"'{column}' has {len(sites):,} sites. Name some in split.held_out=[A,B].")
    named = [str(name) for name in np.ravel(held_out if held_out is not None else [])]
    for name in set(named) - set(sites):
        raise UserError(f"No example has the {column} '{name}'. {nearest(name, sites)}")
    draw, folds = patient_draws(tables, seed), []
    for held in [named] if named else sites:
        tested = np.isin(site, held)
        others = np.where(np.isin(examples.patient, examples.patient[tested]), UNUSED, TRAIN)
        folds.append(with_validation(np.where(tested, TEST, others), examples, draw, validation))
    return folds


def as_given(
    tables: Tables,
    examples: Examples,
    seed: int,
    *,
    path: str | None,
    column: str,
    validation: Part,
) -> list[np.ndarray]:
    """Each patient's part, from a file whose first column is the id, or from the dataset."""
    own = nullcontext("(SELECT patient_id, split FROM splits JOIN patients USING (patient))")
    with _split_file(tables, Path(path), str(column)) if path else own as parts:
        named = tables.db.sql(
            f"""SELECT list(DISTINCT lower(trim(split))) FILTER (split <> ''), any_value(patient_id)
                FROM patients LEFT JOIN {parts} USING (patient_id)
                GROUP BY patient ORDER BY patient"""
        ).fetchall()
    for words, patient_id in named:
        if words and len(words) > 1:
            raise UserError(
                f"The split puts patient {patient_id} in {' and in '.join(sorted(words))}."
            )
        if words and words[0] not in GIVEN:
            raise UserError(f"The split has a part '{words[0]}'. Use train, validation and test.")
    roles = np.array([GIVEN[words[0] if words else ""] for words, _ in named], np.int8)[
        examples.patient
    ]
    if (roles == UNUSED).all():
        raise UserError("The split names none of the cohort's patients. Check split.path.")
    if (roles == VALIDATION).any():
        return [roles]
    return [with_validation(roles, examples, patient_draws(tables, seed), validation)]


@contextmanager
def _split_file(tables: Tables, path: Path, column: str) -> Iterator[str]:
    wanted = sql_name(column)
    with listing(tables, path, lambda name: sql_name(name) == wanted) as (header, rows):
        names = list(map(sql_name, header))
        if wanted not in names:
            raise UserError(f"{path.name} has no column '{column}'. {nearest(column, header)}")
        yield f'(SELECT patient_id, "#{names.index(wanted)}" AS split FROM {rows})'
