"""Typing the cells of a table, and naming the fault of each row that cannot be typed."""

import duckdb
from duckdb import DuckDBPyConnection

from clinrisk_cli.data import parsing
from clinrisk_cli.data.columns import Cell
from clinrisk_cli.data.dataset import Dataset, Table
from clinrisk_cli.data.schema import KINDS
from clinrisk_cli.data.sql import (
    aliased,
    first_case,
    identifier,
    literal,
    literals,
    one_row,
)
from clinrisk_cli.errors import UserError

LENIENT = ("result", "flag", "sex", "icd_version")  # an unreadable one leaves its row usable
LONG_ROW = "more cells than the header"
FOOTER = r"(?i)^[ (*]*((grand |sub ?)?totals?|sum|\d+ (rows?|records?))( .*|[ :)*]*)$|^[-=_`]{3,}$"
NULL_TEXTS = ("", "NULL", "NA", "\\N")  # fewer than for numbers: "None" may be a category
PLACEHOLDERS = ("end_time", "paid_date", "known_at", "death_date")  # 1900 and 9999 mean none


def text_of(cell: Cell) -> str:
    """The column that holds a cell's text where it is not in the usual form."""
    return identifier(f"_text {cell.name}")


def is_bad(cell: Cell) -> str:
    return identifier(f"_bad {cell.name}")


def header_of(table: Table, cell: Cell) -> str:
    """The name that the user knows a cell by."""
    column = (table.columns | table.fields).get(cell.field)
    is_plain = column and len(column.column) == 1 and not column.any
    return column.column[0] if column and is_plain else cell.field


def cast_cells(
    dataset: Dataset, table: Table, texts: str, cells: list[Cell], numbered: bool
) -> str:
    """The query that runs with the scan: cheap casts, and the text of what they miss."""
    casts, usual, kept = {}, {}, {}
    for cell in cells:
        name, text = identifier(cell.name), f"_text {cell.name}"
        if cell.type in parsing.SQL_TYPES:
            cast, value = f"_cast {cell.name}", f"_usual {cell.name}"
            casts[cast] = f"try_cast({name} AS {parsing.SQL_TYPES[cell.type]})"
            usual[value] = parsing.usual_value(cell, name, identifier(cast), dataset)
            kept[cell.name] = identifier(value)
            kept[text] = f"CASE WHEN {kept[cell.name]} IS NULL THEN nullif({name}, '') END"
        elif cell.type == "auto":
            kept |= {cell.name: "NULL::DOUBLE", text: _clean_text(cell, name)}
        else:
            kept[cell.name] = _clean_text(cell, name)
    undated = " AND ".join(f"{kept[cell.name]} IS NULL" for cell in _required_dates(table, cells))
    kept["_total"] = f"CASE WHEN {undated or 'true'} THEN {_says_total('_first')} END"
    kept |= {name: name for name in ("_file", "_long", "_aside")}
    kept["_row"] = "_row" if numbered else "NULL::BIGINT"
    for step in (casts, usual):  # in steps, or DuckDB casts again at each use
        texts = f"SELECT *, {aliased(step)} FROM ({texts})"
    return f"SELECT {aliased(kept)} FROM ({texts})"


def _says_total(text: str) -> str:
    return f"regexp_matches({text}, {literal(FOOTER)})"


def _required_dates(table: Table, cells: list[Cell]) -> list[Cell]:
    return [c for c in cells if c.type == "date" and c.name in KINDS[table.kind].required]


def _clean_text(cell: Cell, text: str) -> str:
    if cell.type == "code":  # cleaned later, once for each distinct code
        return f"nullif({text}, '')"
    # Most cells need no cleaning, and these tests cost far less than it does.
    is_plain = f"NOT contains({text}, ' ') AND strlen({text}) = length({text})"
    if cell.type == "id":
        cleaned = f"if({is_plain}, {text}, nullif(trim({text}), ''))"
    else:
        cleaned = f"nullif(nfc_normalize(trim(replace({text}, chr(0), ''))), '')"
        cleaned = f"if({is_plain} AND NOT contains({text}, chr(0)), {text}, {cleaned})"
        cleaned = f"lower({cleaned})" if cell.type == "keyword" else cleaned
    is_given = " AND ".join(f"{text} <> {literal(word)}" for word in NULL_TEXTS)
    return f"CASE WHEN {is_given} THEN {cleaned} END"


def typed_rows(
    db: DuckDBPyConnection, dataset: Dataset, table: Table, raw: str, cells: list[Cell]
) -> tuple[list[Cell], str]:
    """The cells with their types settled, and the query for their values and verdicts."""
    cells = [_settle_type(db, raw, cell) for cell in cells]
    readings = _readings(db, dataset, table, raw, cells)
    values = {n: n for n in ("_id", "_file", "_row", "_long", "_total")}
    values["_rule"], joins = "_aside", ""
    for number, cell in enumerate(cells):
        value = f"raw.{text_of(cell) if cell.type == 'auto' else identifier(cell.name)}"
        if cell in readings:
            joins += f" LEFT JOIN {readings[cell]} r{number} ON r{number}.text = {text_of(cell)}"
            value = f"coalesce({value}, r{number}.value)"
        if cell.type in parsing.SQL_TYPES:
            values[f"_text {cell.name}"] = text_of(cell)
            values[f"_bad {cell.name}"] = f"r{number}.bad" if cell in readings else "false"
        if cell.type == "date" and cell.field in PLACEHOLDERS:
            value = f"CASE WHEN {value} > '1900-01-01' AND {value} < '9999-01-01' THEN {value} END"
        values[cell.name] = value
    query = f"SELECT {aliased(values)} FROM {raw} raw {joins}"
    if amounts := [identifier(cell.name) for cell in cells if cell.type == "money"]:
        total = " + ".join(f"coalesce({amount}, 0)" for amount in amounts)
        total = f"CASE WHEN coalesce({', '.join(amounts)}) IS NOT NULL THEN {total} END"
        total = total if amounts[1:] else "amount"
        if any(cell.name == "reversal" for cell in cells):
            total = f"CASE WHEN reversal = 1 THEN -abs({total}) ELSE {total} END"
        query = f"SELECT * REPLACE ({total} AS amount) FROM ({query})"
    faults = {LONG_ROW: "_long"} | {
        f"unreadable {header_of(table, cell)}": " OR ".join(
            is_bad(part) for part in readings if part.field == cell.field
        )
        for cell in readings
        if cell.type not in LENIENT
    }
    for cell in cells:
        if cell.name in KINDS[table.kind].required:
            faults[f"no {header_of(table, cell)}"] = f"{identifier(cell.name)} IS NULL"
    fault = f"CASE WHEN _rule IS NULL THEN {first_case(faults)} END"
    footer = _is_footer(db, table, cells, query)
    return (
        cells,
        f"""SELECT *, {fault} AS _fault, coalesce(_rule, _fault) AS _aside, {footer} AS _footer
        FROM ({query})""",
    )


def _is_footer(db: DuckDBPyConnection, table: Table, cells: list[Cell], rows: str) -> str:
    """Whether a row is blank or a total, and so no row of the table."""
    if not KINDS[table.kind].required:
        return "false"
    key = identifier(KINDS[table.kind].required[0])
    says_total = _says_total(key)
    dates = _required_dates(table, cells)
    if not dates:
        blank = " AND ".join(f"{identifier(cell.name)} IS NULL" for cell in cells)
        return f"({says_total} OR {key} IS NULL AND _total OR {blank}) IS TRUE"
    undated = f"{identifier(dates[0].name)} IS NULL"
    bare = f"{key} IS NULL AND coalesce(trim({text_of(dates[0])}), '') = ''"
    if any(cell.type == "money" for cell in cells):
        bare += f" AND ({_is_empty_or_sum(db, rows, undated)})"
    return f"CASE WHEN {undated} THEN (_total OR {says_total} OR {bare}) IS TRUE ELSE false END"


def _is_empty_or_sum(db: DuckDBPyConnection, rows: str, undated: str) -> str:
    """Money on a row that does not say "total" is a total only if it is its file's sum."""
    sums = []
    if one_row(db, f"SELECT EXISTS (FROM ({rows}) WHERE {undated})")[0]:
        query = f"SELECT _file, sum(amount) FROM ({rows}) WHERE NOT {undated} GROUP BY ALL"
        sums = [f"{file} {total}" for file, total in db.execute(query).fetchall()]
    return f"amount IS NULL OR list_contains({literals(sums)}::VARCHAR[], _file || ' ' || amount)"


def _settle_type(db: DuckDBPyConnection, raw: str, cell: Cell) -> Cell:
    """An added field is a number if most of it looks like one, as `02134` does not."""
    if cell.type != "auto":
        return cell
    text = text_of(cell)
    share, padded = one_row(
        db,
        rf"""SELECT avg(regexp_full_match({text}, '[-+($]*[\d,. ]+([eE][-+]?\d+)?\)?')::INTEGER),
            bool_or(regexp_matches({text}, '^0\d'))
        FROM {raw} WHERE _aside IS NULL AND NOT {parsing.is_null_word(text, cell.type)}""",
    )
    return cell if padded or (share is not None and share <= 0.5) else cell._replace(type="number")


def _has_any(db: DuckDBPyConnection, table: str, column: str) -> bool:
    return one_row(db, f"SELECT EXISTS (FROM {table} WHERE {column} IS NOT NULL)")[0]


def _readings(
    db: DuckDBPyConnection, dataset: Dataset, table: Table, raw: str, cells: list[Cell]
) -> dict[Cell, str]:
    """For each cell that has odd texts, a query for their `value` and whether they are `bad`."""
    found = []
    for number, cell in enumerate(cells):
        name, text = identifier(cell.name), text_of(cell)
        if cell.type not in parsing.SQL_TYPES or not _has_any(db, raw, text):
            continue
        usual = 0
        if cell.type in parsing.NUMBERS:
            (usual,) = one_row(db, f"SELECT count(*) FROM {raw} WHERE {name} <> floor({name})")
        texts = f"""(SELECT {text} AS text, count(*) FILTER (_aside IS NULL) AS n FROM {raw}
            WHERE {text} IS NOT NULL GROUP BY ALL)"""
        target = identifier(f"spellings {table.name} {number}")
        try:
            found.append(parsing.read_spellings(db, target, texts, cell, dataset, usual))
        except duckdb.InvalidInputException as error:
            raise UserError(f"Check the `format` of {table.name}, {cell.field}: {error}") from error
    readings = {}
    for own in found:
        where = f"{table.name}, {header_of(table, own.cell)}"
        choice = parsing.choose_reading(own, found, dataset, where)
        bad = f"{choice} IS NULL AND NOT {parsing.is_null_word('text', own.cell.type)}"
        readings[own.cell] = f"(SELECT text, {choice} AS value, {bad} AS bad FROM {own.table})"
    return readings
