"""Finding the header of a table's files, and the query that yields their cells as text."""

import csv
import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate, chain, islice
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from clinrisk_cli.data.dataset import Table
from clinrisk_cli.data.files import PARQUET, SPREADSHEET, STATISTICAL, File
from clinrisk_cli.data.formats import new_text_file, scannable
from clinrisk_cli.data.sql import aliased, identifier, literal, one_row, paths
from clinrisk_cli.errors import UserError

MAX_LINE = 1_000_000  # characters
BUFFER = 4 * MAX_LINE  # bytes that a thread scans at once; its rows wait in memory for their turn
ENDLESS = f"over {MAX_LINE:,} characters, or an unclosed quote"
MAX_COLUMNS = 10_000
HEADER_SEARCH = 50  # rows
MANY_FILES = 100
SPARE_CELLS = 16  # a row may be this much longer than the header and only be set aside


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]
    delimiter: str | None = None  # None for Parquet
    skip: int = 0  # rows above the data
    floats: tuple[bool, ...] = ()  # for Parquet, which columns hold floats


@dataclass
class Scan:
    """Files of one layout, which DuckDB reads together."""

    layout: Layout
    names: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    bundle: Path | None = None  # all of their data rows, each after the number of its file

    def query(self, *, parallel: bool = True) -> str:
        """The cells as `#0`, `#1`..., the file's number and whether a row has too many cells."""
        layout, width = self.layout, len(self.layout.header)
        if layout.delimiter is None:
            cells = map(_parquet_text, layout.header, layout.floats)
            return f"""SELECT {aliased({f"#{i}": cell for i, cell in enumerate(cells)})},
                false AS _long, file_index::INTEGER AS _file
                FROM read_parquet({paths(self.paths)}, hive_partitioning = false)"""
        types = ["'number': 'INTEGER'"] if self.bundle else []
        types += [f"'#{i}': 'VARCHAR'" for i in range(width + SPARE_CELLS)]
        # No cell is NULL but those that pad a short row, so that an empty extra cell shows.
        return f"""SELECT {", ".join(identifier(f"#{i}") for i in range(width))},
                "#{width}" IS NOT NULL AS _long,
                {"number" if self.bundle else "file_index::INTEGER"} AS _file
            FROM read_csv({paths([self.bundle] if self.bundle else self.paths)},
                auto_detect = false, header = false, skip = {0 if self.bundle else layout.skip},
                delim = {literal(layout.delimiter)}, quote = '"', escape = '"', new_line = '\\n',
                columns = {{{", ".join(types)}}}, null_padding = true, nullstr = chr(1),
                compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE},
                buffer_size = {BUFFER}, parallel = {parallel})"""

    def check_rows(self) -> None:
        """Refuse a row that never ends. Past a buffer's end, DuckDB may drop it and all below."""
        if self.layout.delimiter is None:
            return
        for name, path in zip(self.names, self.paths, strict=True):
            with closing(_lines(name, path)) as lines:
                # The added line is an empty row, unless an open quote swallows it.
                reader = csv.reader(chain(lines, ["\n"]), delimiter=self.layout.delimiter)
                start, end, cells = 0, 0, [""]
                with suppress(csv.Error):  # a cell of over MAX_LINE characters
                    for cells in reader:  # noqa: B007
                        start, end = end, reader.line_num
                    if not cells:
                        continue
                    end = start
            raise UserError(f"{name}, line {end + 1} has {ENDLESS}. Correct that line.")

    def line_numbers(self, file: int, rows: set[int]) -> dict[int, int]:
        """The line on which each of a file's data rows, counted from 1, ends."""
        if self.layout.delimiter is None:
            return {row: row for row in rows}
        with closing(_lines(self.names[file], self.paths[file])) as lines:
            reader = csv.reader(lines, delimiter=self.layout.delimiter)
            ends = (reader.line_num for cells in islice(reader, self.layout.skip, None) if cells)
            return {row: end for row, end in enumerate(islice(ends, max(rows)), 1) if row in rows}


def _parquet_text(name: str, is_float: bool) -> str:
    cell = identifier(name)
    if not is_float:
        return f"{cell}::VARCHAR"
    return f"regexp_replace(nullif({cell}, 'nan')::VARCHAR, '\\.0$', '')"


@cache
def sql_name(header: str) -> str:
    """What a column is called in SQL expressions and patterns: `Paid Amt.` is `paid_amt`."""
    return re.sub(r"\W+", "_", header.lower()).strip("_")


def open_scans(
    db: DuckDBPyConnection,
    table: Table,
    files: Sequence[File],
    work: Path,
    *,
    encoding: str | None = None,
    is_wanted: Callable[[str], bool] = lambda header: False,
) -> list[Scan]:
    """Group `files` by layout. `is_wanted` tells the header from any title rows above it."""
    scans: dict[Layout, Scan] = {}
    by_header_line: dict[str, Layout] = {}  # there may be a file for each of 50,000 stays
    for file in files:
        path = scannable(file, work, encoding=encoding, sheet=table.sheet)
        if file.suffix in PARQUET:
            layout = _parquet_layout(db, file)
        else:
            with closing(_lines(file.name, path)) as lines:
                first = next(lines, "")
            layout = by_header_line.get(first) or _text_layout(
                db, table, file, path, work, is_wanted
            )
            if layout.skip == 1:
                by_header_line[first] = layout
        if len(layout.header) > MAX_COLUMNS:
            raise UserError(f"{file.name} has over {MAX_COLUMNS:,} columns. Export fewer.")
        scan = scans.setdefault(layout, Scan(layout))
        scan.names.append(file.name)
        scan.paths.append(path)
    for scan in scans.values():
        if scan.layout.delimiter:
            scan.bundle = _bundle(scan, work)
    return list(scans.values())


def _bundle(scan: Scan, work: Path) -> Path | None:
    """Join many small files into one, since DuckDB takes longer to open each than to read it."""
    if len(scan.paths) < MANY_FILES or max(path.stat().st_size for path in scan.paths) > MAX_LINE:
        return None
    with new_text_file(work) as target:
        for number, path in enumerate(scan.paths):
            text = path.read_text(encoding="utf-8")
            if '"' in text:  # then a line need not be a row
                return None
            if rows := [*filter(None, text.split("\n")[scan.layout.skip :])]:
                prefix = f"{number}{scan.layout.delimiter}"
                target.write(prefix + f"\n{prefix}".join(rows) + "\n")
    return Path(target.name)


def _lines(name: str, path: Path) -> Generator[str, None, None]:
    csv.field_size_limit(MAX_LINE)
    with path.open(encoding="utf-8", newline="") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise UserError(
                    f"{name}, line {number} has over {MAX_LINE:,} characters. Is it CSV?"
                )
            yield line


def _parquet_layout(db: DuckDBPyConnection, file: File) -> Layout:
    try:
        relation = db.sql(f"FROM read_parquet({paths([file.path])}, hive_partitioning = false)")
        floats = tuple(str(kind) in ("FLOAT", "DOUBLE") for kind in relation.types)
    except duckdb.Error as error:
        raise UserError(f"Cannot read {file.name} as Parquet. Export it again.") from error
    return Layout(tuple(relation.columns), floats=floats)


def _text_layout(
    db: DuckDBPyConnection,
    table: Table,
    file: File,
    path: Path,
    work: Path,
    is_wanted: Callable[[str], bool],
) -> Layout:
    with closing(_lines(file.name, path)) as lines:
        head = list(islice(lines, HEADER_SEARCH))
    if not "".join(head).strip():
        raise UserError(f"{file.name} is empty. Export it again, or remove it.")
    try:
        converted = file.suffix in SPREADSHEET + STATISTICAL
        delimiter = "," if converted else table.delimiter or _delimiter(db, head, work)
        rows = list(csv.reader(head, delimiter=delimiter))
    except (duckdb.Error, csv.Error, TypeError) as error:
        raise UserError(
            f"Cannot split {file.name} into columns. Check its quotes, or name the one character "
            f"between its cells in dataset.tables.{table.name}.delimiter."
        ) from error
    skip = 0 if table.header else _header_row(rows, is_wanted) + 1
    header = table.header or tuple(cell.strip() for cell in rows[skip - 1])
    data = [row for row in rows[skip:] if row]
    if data and all(len(row) > len(header) and not row[-1].strip() for row in data):
        header += ("",)  # every row but the header ends in a delimiter
    return Layout(header, delimiter, skip)


def _delimiter(db: DuckDBPyConnection, head: list[str], work: Path) -> str:
    # A sample that ends inside a quoted cell would seem to have one column.
    quotes = accumulate(line.count('"') for line in head)
    whole = max((n for n, count in enumerate(quotes, 1) if count % 2 == 0), default=0)
    with new_text_file(work) as sample:
        sample.writelines(head[:whole] if whole > len(head) // 2 else head)
    query = f"""SELECT Delimiter FROM sniff_csv({paths([Path(sample.name)])}[1], all_varchar = true,
        quote = '"', escape = '"', comment = '', null_padding = true, ignore_errors = true)"""
    return one_row(db, query)[0]


def _header_row(rows: list[list[str]], is_wanted: Callable[[str], bool]) -> int:
    """The first row with the most wanted names that is about as full as any."""
    filled = [len({cell.strip() for cell in row} - {""}) for row in rows]
    wanted = [sum(map(is_wanted, set(row[:MAX_COLUMNS]))) for row in rows]
    return max(range(len(rows)), key=lambda i: (wanted[i], filled[i] >= 0.75 * max(filled)))
