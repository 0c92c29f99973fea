"""Counting what a table holds, and listing the rows that cannot be read by file and line."""

import csv
import os
import re
from collections import defaultdict
from pathlib import Path

from duckdb import DuckDBPyConnection

from clinrisk_cli.data.cells import FOOTER, LENIENT, LONG_ROW, header_of, is_bad, text_of
from clinrisk_cli.data.columns import Cell
from clinrisk_cli.data.dataset import Table
from clinrisk_cli.data.parsing import SQL_TYPES, advice
from clinrisk_cli.data.quality import NOTE, READ, WARNING, Ledger
from clinrisk_cli.data.scans import MAX_LINE, Scan
from clinrisk_cli.data.sql import identifier, literal, one_row
from clinrisk_cli.errors import UserError

UNREADABLE = """CREATE TABLE unreadable
    ("table" VARCHAR, file VARCHAR, line BIGINT, cause VARCHAR, text VARCHAR)"""
MAX_LISTED = 10_000  # rows of each table
MAX_NOTED = 10  # how many of those also stand in the quality table


def refuse_rounded_ids(db: DuckDBPyConnection, rows: str, column: str) -> None:
    """A spreadsheet saves long ids as 1.23457E+18, which makes different ones equal."""
    rounded = rf"{column} LIKE '%E+%' AND regexp_full_match({column}, '\d[.,]\d+E\+\d+')"
    if example := one_row(db, f"SELECT min({column}) FROM {rows} WHERE {rounded}")[0]:
        raise UserError(
            f"A {column} reads '{example}': a spreadsheet has rounded the long ids. Export the "
            "file again with that column as text."
        )


def check_endings(ledger: Ledger, table: Table, scans: list[Scan]) -> None:
    """A text file that stops in the middle of a line was cut short, and so lacks other rows too."""
    for scan in scans:
        delimiter, width = scan.layout.delimiter, len(scan.layout.header)
        for name, path in zip(scan.names, scan.paths, strict=True):
            if not delimiter:
                continue
            tail = _tail(path)
            if len(tail) == MAX_LINE and b"\n" not in tail.rstrip(b"\n"):
                scan.check_rows()
            if tail.endswith(b"\n"):
                continue
            lines = ["", *tail.decode(errors="replace").split("\n")][-2:]
            above, last = (next(csv.reader([line], delimiter=delimiter)) for line in lines)
            if not last[0].strip(" \t\x1a") or re.match(FOOTER, last[0]):
                continue
            if len(last) < width <= len(above):
                raise UserError(
                    f"{name} stops in the middle of a line, so it seems to be cut short. Copy it "
                    "anew, or if it is whole, end its last line with a line break."
                )
            if table.kind != "code_map":
                ledger.add(table.name, f"{WARNING}no line break ends a file; is it cut short?", 1)


def _tail(path: Path) -> bytes:
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - MAX_LINE))
        return stream.read()


def count_rows(
    db: DuckDBPyConnection, ledger: Ledger, table: Table, rows: str, cells: list[Cell]
) -> int:
    """Enter the rows and dollars read. Returns the number of rows with a fault."""
    amount = "amount" if any(cell.type == "money" for cell in cells) else "NULL::INTEGER"
    counts = f"SELECT _footer, count(*), sum({amount}), count(_fault) FROM {rows} GROUP BY ALL"
    if table.kind in ("lookup", "code_map"):
        return 0
    ledger.add(table.name, READ, 0)
    faults = 0
    for is_footer, number, dollars, faulty in db.execute(counts).fetchall():
        check = f"{NOTE}blank and totals rows, not read" if is_footer else READ
        ledger.add(table.name, check, number, dollars)
        faults += 0 if is_footer else faulty
    for cell in cells:
        if cell.type in LENIENT:
            _count_unknown(db, ledger, table, rows, cell)
    return faults


def _count_unknown(
    db: DuckDBPyConnection, ledger: Ledger, table: Table, rows: str, cell: Cell
) -> None:
    bad, good, example = one_row(
        db,
        f"""SELECT count(*) FILTER ({is_bad(cell)}), count({identifier(cell.name)}),
            min({text_of(cell)}) FILTER ({is_bad(cell)})
        FROM {rows} WHERE _aside IS NULL AND NOT _footer""",
    )
    name = header_of(table, cell)
    if bad > good and cell.type != "result":
        raise UserError(
            f"{table.name}, {name}: most values, such as '{example[:40]}', are not understood. "
            + advice(cell, example)
        )
    ledger.add(table.name, f"{WARNING}{name} not understood, taken as missing", bad)


def list_unreadable(
    db: DuckDBPyConnection,
    ledger: Ledger,
    table: Table,
    rows: str,
    cells: list[Cell],
    scans: list[Scan],
    limit: float,
) -> None:
    """Fill the table `unreadable`, and stop if more than the share `limit` of the rows is."""
    strict = [cell for cell in cells if cell.type in SQL_TYPES and cell.type not in LENIENT]
    texts = ", ".join(f"CASE WHEN {is_bad(cell)} THEN {text_of(cell)} END" for cell in strict)
    faulty = db.execute(
        f"""SELECT _file, _row, _fault, [{texts}] FROM {rows} WHERE _fault IS NOT NULL
        ORDER BY ALL LIMIT {MAX_LISTED}"""
    ).fetchall()
    files = [(scan, number) for scan in scans for number in range(len(scan.names))]
    by_file = defaultdict(set)
    for file, row, _, _ in faulty:
        by_file[file].add(row)
    lines = {file: files[file][0].line_numbers(files[file][1], by_file[file]) for file in by_file}

    listed, fixes = [], []
    for file, row, cause, bad_texts in faulty:
        scan, number = files[file]
        bad = [(cell, text) for cell, text in zip(strict, bad_texts, strict=True) if text]
        text = bad[0][1][:40] if bad and cause != LONG_ROW else None
        listed.append((table.name, scan.names[number], lines[file].get(row), cause, text))
        fixes.append(advice(bad[0][0], text) if text else "Correct the file.")
    values = ", ".join(f"({', '.join(map(literal, entry))})" for entry in listed)
    db.execute(f"INSERT INTO unreadable VALUES {values}")
    for _, name, line, cause, _ in listed[:MAX_NOTED]:
        ledger.add(table.name, f"{NOTE}{name}, line {line}: {cause}", 1)

    bad_rows, total = one_row(db, f"SELECT count(_fault), count(*) FROM {rows}")
    if bad_rows > limit * total:
        _, name, line, cause, text = listed[0]
        raise UserError(
            f"{bad_rows:,} of the {total:,} rows of {table.name} cannot be read. The first is in "
            f"{name}, line {line}: {cause}{f' {text!r}' if text else ''}. {fixes[0]} To set such "
            f"rows aside and go on, raise dataset.max_unreadable (now {limit:g})."
        )
