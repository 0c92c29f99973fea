"""The files of a run that have one row an example."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import ROLES
from clinrisk_cli.data.sql import identifier
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.features.inputs import batches
from clinrisk_cli.features.spilling import Spill
from clinrisk_cli.store.run_directory import Run


def write_inputs(run: Run, data: Prepared, spill: Spill) -> None:
    """Write the last fold's inputs, unscaled, in the order of the examples."""
    (roles, columns), examples, inputs = data.folds[-1], data.examples, data.inputs
    static, rows = columns.static, np.arange(len(examples))
    place = {feature.name: at for at, feature in enumerate(inputs.columns.static)}
    write_rows(
        run / "examples.parquet",
        data.tables,
        examples,
        rows,
        {"split": roles, "y": examples.y, "weight": examples.weight}
        | {name: inputs.static[:, place[name]].copy() for name, _, _ in static},
        labels=("y",),
    )
    steps = replace(columns, static=())
    sequence = steps.flat()
    parts = (inputs[batch].select(steps).flat() for batch in batches(rows))
    sparse.save_npz(run / "sequence.npz", spill.matrix(parts, len(sequence)), compressed=False)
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
