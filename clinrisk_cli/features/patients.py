"""Features that describe the patient."""

import numpy as np

from clinrisk_cli.cohort.examples import ages, field_positions, field_values, of_patients
from clinrisk_cli.data.sql import identifier
from clinrisk_cli.data.tables import Tables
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
            static |= encode(tables, name, examples.patient)
    return Block(static=static)


def encode(tables: Tables, name: str, patient: np.ndarray) -> dict[Feature, np.ndarray]:
    """A field of these patients: a number as it is, and text as one 0/1 feature a category."""
    label, column = name.replace("_", " ").capitalize(), identifier(name)
    if tables.db.sql(f"SELECT {column} FROM patients").types != ["VARCHAR"]:
        numbers = of_patients(tables, f"coalesce({column}, 'nan'::DOUBLE)", patient)
        return {Feature(name + "_field" * (name.lower() in TAKEN), label): numbers}
    categories = [text for text in field_values(tables, name) if text]
    if len(categories) > MAX_CATEGORIES:
        raise UserError(
            f"The field '{name}' has {len(categories):,} different texts, and the limit is "
            f"{MAX_CATEGORIES}. Group them in the dataset's YAML, or leave the field out."
        )
    position = field_positions(tables, name, categories, patient)
    return {
        Feature(f"{name}={category}", f"{label}: {category}", 0): position == at
        for at, category in enumerate(categories)
    }
