"""The files of a run that have one row an example."""

from pathlib import Path

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import ROLES
from clinrisk_cli.data.sql import identifier
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.store.run_directory import Run


def write_inputs(
    run: Run, tables: Tables, examples: Examples, roles: np.ndarray, inputs: Inputs
) -> None:
    """Write a fold's inputs, unscaled, in the order of the examples."""
    static = inputs.columns.static
    write_rows(
        run / "examples.parquet",
        tables,
        examples,
        np.arange(len(examples)),
        {"split": roles, "y": examples.y, "weight": examples.weight}
        | dict(zip([feature.name for feature in static], inputs.static.T.copy(), strict=True)),
        labels=("y",),
    )
    values = sparse.csr_array(inputs.values.reshape(len(inputs), -1))
    sparse.save_npz(
        run / "sequence.npz", sparse.hstack([values, inputs.counts], format="csr"), compressed=False
    )
    sequence = inputs.columns.flat()[len(static) :]
    run.write_csv(
        "features.csv",
        ["file", "column", "name", "label"],
        [("examples.parquet", name, name, label) for name, label, _ in static]
        + [("sequence.npz", column, *feature[:2]) for column, feature in enumerate(sequence)],
    )


def write_rows(
    path: Path,
    tables: Tables,
    examples: Examples,
    rows: np.ndarray,
    columns: dict[str, np.ndarray],
    labels: tuple[str, ...],
) -> None:
    """Parquet of `rows`' ids and `columns`. Roles in `split` and classes in `labels` get names."""
    db = tables.db
    own = {"example_id": rows, "patient": examples.patient[rows], "at": examples.index_time[rows]}
    # Numbered names inside SQL, since the real ones are the user's text.
    db.register("written", own | {f"c{at}": column for at, column in enumerate(columns.values())})
    as_numbers = all(name == str(at) for at, name in enumerate(examples.classes))
    selected, names = [], {"roles": ["unused", *ROLES.values()]}
    for at, name in enumerate(columns):
        value = f"c{at}"
        if name == "split":
            value = f"$roles[{value} + 2]"
        elif name in labels and not as_numbers:
            value, names["classes"] = f"$classes[{value} + 1]", list(examples.classes)
        selected.append(f"{value} AS {identifier(name)}")
    order = ", ".join(["example_id", *(["fold"] if "fold" in columns else [])])
    query = f"""SELECT example_id, patient_id, "at" AS index_time, {", ".join(selected)}
                FROM written JOIN patients USING (patient) ORDER BY {order}"""
    db.sql(query, params=names).write_parquet(str(path))
    db.unregister("written")
