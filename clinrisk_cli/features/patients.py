"""Features that describe the patient."""

import numpy as np

from clinrisk_cli.cohort.examples import ages, patient_column
from clinrisk_cli.errors import UserError
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Feature

MAX_CATEGORIES = 300
TAKEN = "example_id", "index_time", "split", "y", "weight"  # by the files that list examples


def patient_fields(history: History, *, only: list[str] | None = None) -> Block:
    """Age at the index time, and the dataset's declared fields, or `only` those of them named."""
    tables, examples = history.tables, history.examples
    static = {Feature("age", "Age"): ages(tables, examples.patient, examples.index_time)}
    for name in tables.static_fields:
        if only is None or name in only:
            static |= encode(name, patient_column(tables, name), examples.patient)
    return Block(static=static)


def encode(name: str, column: np.ndarray, rows: np.ndarray) -> dict[Feature, np.ndarray]:
    """`column[rows]`: a number as it is, and text as one 0/1 feature a category."""
    label, missing = name.replace("_", " ").capitalize(), np.ma.getmaskarray(column)
    if column.dtype != object:
        name += "_field" * (name.lower() in TAKEN)
        return {Feature(name, label): np.where(missing, np.nan, np.ma.getdata(column))[rows]}
    text = np.where(missing, "", np.ma.getdata(column))
    categories = sorted(set(text) - {""})
    if len(categories) > MAX_CATEGORIES:
        raise UserError(
            f"The field '{name}' has {len(categories):,} different texts, and the limit is "
            f"{MAX_CATEGORIES}. Group them in the dataset's YAML, or leave the field out."
        )
    return {
        Feature(f"{name}={category}", f"{label}: {category}", 0): (text == category)[rows]
        for category in categories
    }
