"""One table's files to typed rows, each with the rule that sets it aside, if there is one."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import duckdb
from duckdb import DuckDBPyConnection

from clinrisk_cli.data.cells import cast_cells, typed_rows
from clinrisk_cli.data.columns import Cell, map_columns, wanted_by
from clinrisk_cli.data.dataset import Dataset, Table
from clinrisk_cli.data.faults import check_endings, count_rows, list_unreadable
from clinrisk_cli.data.files import File, is_full_disk
from clinrisk_cli.data.quality import Ledger
from clinrisk_cli.data.scans import ENDLESS, Scan, open_scans
from clinrisk_cli.data.sql import identifier, paths, union, write_parquet
from clinrisk_cli.errors import UserError


@dataclass
class Reading:
    """What the steps of one read share."""

    db: DuckDBPyConnection
    dataset: Dataset
    work: Path
    ledger: Ledger = field(default_factory=Ledger)


@dataclass(frozen=True)
class Staged:
    """`rows` is a view of the cells, `_id`, `_file` and `_aside`: NULL for a usable row."""

    table: Table
    rows: str
    cells: list[Cell]

    def has(self, name: str) -> bool:
        return any(cell.name == name for cell in self.cells)

    def get(self, name: str, sql_type: str) -> str:
        return identifier(name) if self.has(name) else f"NULL::{sql_type}"


def stage(reading: Reading, table: Table, files: list[File]) -> Staged:
    db, dataset = reading.db, reading.dataset
    scans = open_scans(
        db, table, files, reading.work, encoding=dataset.encoding, is_wanted=wanted_by(table)
    )
    check_endings(reading.ledger, table, scans)
    raw, rows = identifier(f"raw {table.name}"), identifier(f"staged {table.name}")
    cells = _load(reading, table, scans, raw, numbered=False)
    cells, query = typed_rows(db, dataset, table, raw, cells)
    every_row = identifier(f"typed {table.name}")
    db.execute(f"CREATE VIEW {every_row} AS {query}")
    db.execute(f"CREATE VIEW {rows} AS FROM {every_row} WHERE NOT _footer")
    if count_rows(db, reading.ledger, table, every_row, cells):
        # Numbering rows makes the scan serial, so only a table with faults pays for it.
        _load(reading, table, scans, raw, numbered=True)
        list_unreadable(db, reading.ledger, table, rows, cells, scans, dataset.max_unreadable)
    return Staged(table, rows, cells)


def _load(
    reading: Reading, table: Table, scans: list[Scan], raw: str, *, numbered: bool
) -> list[Cell]:
    """Scan the files into the view `raw`, keeping a cell's text only where a cast fails."""
    # As Parquet, the rows take a small part of the room of a table, and never need to be spilled.
    file = reading.work / f"{uuid4().hex}.parquet"
    for parallel in (True, False):
        mapped = [
            map_columns(reading.dataset, table, scan, numbered=numbered, parallel=parallel)
            for scan in scans
        ]
        cells = list(dict.fromkeys(cell for part in mapped for cell in part.cells))
        texts = union(
            f"SELECT * REPLACE (_file + {sum(len(s.names) for s in scans[:i])} AS _file) "
            f"FROM ({part.query})"
            for i, part in enumerate(mapped)
        )
        try:
            query = cast_cells(reading.dataset, table, texts, cells, numbered)
            write_parquet(reading.db, query, file)
            break
        except duckdb.Error as error:
            if isinstance(error, duckdb.OutOfMemoryException) or is_full_disk(error):
                raise
            # A line break inside a quoted cell needs a serial scan.
            if not parallel or "parallel" not in str(error).split("Possible")[0]:
                raise _scan_error(table, scans, error) from error
            for scan in scans:
                scan.check_rows()
    reading.db.execute(
        f"""CREATE OR REPLACE VIEW {raw} AS SELECT * RENAME (file_row_number AS _id)
        FROM read_parquet({paths([file])}, hive_partitioning = false, file_row_number = true)"""
    )
    unused = sorted({name for part in mapped for name in part.unused})
    if table.kind not in ("lookup", "code_map"):
        reading.ledger.list_left_out(table.name, "columns", unused)
    return cells


def _scan_error(table: Table, scans: list[Scan], error: duckdb.Error) -> UserError:
    message = str(error)
    files = [pair for scan in scans for pair in zip(scan.names, scan.paths, strict=True)]
    name = next((name for name, path in files if f"{path}\n" in message), files[0][0])
    if line := re.search(r"CSV Error on Line: (\d+)", message):
        fault = "an unclosed quote, or far more cells than the header"
        if "Maximum line size" in message:
            fault = ENDLESS
        return UserError(f"{name}, line {line[1]} has {fault}. Correct that line.")
    return UserError(
        f"Cannot read {name}: {message.splitlines()[0]} Check the file, and any `sql` or "
        f"`set_aside` in dataset.tables.{table.name}."
    )
