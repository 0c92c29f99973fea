"""Chunked, seeded writing of CSV tables, and the column types that they hold."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from clinrisk_cli.errors import UserError
from clinrisk_cli.progress import track

CHUNK = 10_000  # patients in memory at a time

Files = Mapping[str, pa.Table]  # by path in the folder, without ".csv"
DrawChunk = Callable[[np.random.Generator, np.ndarray], Files]

_NOTE = """These data are simulated.
They describe no real person, and results on them say nothing about real patients.

{about}

size: {size}
seed: {seed}
"""


def write_simulation(
    folder: Path, draw: DrawChunk, *, size: int, seed: int, limit: int, about: str, fixed: Files
) -> None:
    """Write the `fixed` tables, and what `draw(rng, patient_numbers)` gives for each chunk."""
    if not 1 <= size <= limit:
        raise UserError(f"Cannot simulate {size:,} patients. Choose a size from 1 to {limit:,}.")
    if seed < 0:
        raise UserError(f"Cannot simulate with seed {seed}. Choose a seed of 0 or more.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # First, so that even an interrupted run leaves files that are marked as simulated.
        (folder / "SIMULATED.txt").write_text(_NOTE.format(about=about, size=size, seed=seed))
        _write(folder, fixed, append=False)
        for start in track(range(0, size, CHUNK), "Simulating"):
            numbers = np.arange(start, min(start + CHUNK, size))
            _write(folder, draw(np.random.default_rng([seed, start]), numbers), append=start > 0)
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from error


def _write(folder: Path, files: Files, *, append: bool) -> None:
    options = csv.WriteOptions(include_header=False, quoting_style="none", batch_size=16_384)
    for name, table in files.items():
        path = folder / f"{name}.csv"
        path.parent.mkdir(exist_ok=True)
        with path.open("ab" if append else "wb") as file:
            if not append:  # Arrow would put the header in quotes
                file.write(",".join(table.column_names).encode() + b"\n")
            csv.write_csv(table, file, options)


def ids(prefix: str, numbers: np.ndarray, width: int = 7) -> pa.Array:
    """Ids such as "M0000042", counted from 1."""
    digits = pc.utf8_lpad(pa.array(numbers + 1).cast(pa.string()), width, "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def words(choices: pa.Array | list[str], index: np.ndarray) -> pa.Array:
    """`choices[index]`, and empty where the index is negative."""
    return pa.array(choices).take(pa.array(index.astype(np.int64), mask=index < 0))


def dollars(cents: np.ndarray) -> pa.Array:
    """Whole cents as exact decimals."""
    return pa.array(np.rint(cents).astype(np.int64)).view(pa.decimal64(14, 2))
