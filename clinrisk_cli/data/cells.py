"""Typing the cells of a table, and naming the fault of each row that cannot be typed."""

import duckdb
from duckdb import DuckDBPyConnection

from clinrisk_cli.data import parsing
from clinrisk_cli.data.columns import Cell
from clinrisk_cli.data.dataset import Dataset, Table
from clinrisk_cli.data.schema import KINDS
from clinrisk_cli.data.sql import aliased, first_case, identifier, literal, one_row
from clinrisk_cli.errors import UserError

LENIENT = ("result", "flag", "sex", "icd_version")  # an unreadable one leaves its row usable
LONG_ROW = "more cells than the header"
FOOTER = literal(r"(?i)^\W*((grand |sub ?)?totals?|sum|\d+ (rows?|records?))( .*|\W*)$")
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
    casts, kept = {"_no cast": "NULL"}, {}
    for cell in cells:
        name, text = identifier(cell.name), f"_text {cell.name}"
        if cell.type in parsing.SQL_TYPES:
            casts[f"_cast {cell.name}"] = parsing.quick_cast(cell, name, dataset)
            kept[cell.name] = identifier(f"_cast {cell.name}")
            kept[text] = f"CASE WHEN {kept[cell.name]} IS NULL THEN nullif({name}, '') END"
        elif cell.type == "auto":
            kept |= {cell.name: "NULL::DOUBLE", text: _clean_text(cell, name)}
        else:
            kept[cell.name] = _clean_text(cell, name)
    undated = " AND ".join(f"{kept[cell.name]} IS NULL" for cell in _required_dates(table, cells))
    kept["_total"] = f"CASE WHEN {undated or 'true'} THEN regexp_matches(_first, {FOOTER}) END"
    kept |= {name: name for name in ("_file", "_long", "_aside")}
    kept["_row"] = "_row" if numbered else "NULL::BIGINT"
    return f"SELECT {aliased(kept)} FROM (SELECT *, {aliased(casts)} FROM ({texts}))"


def _required_dates(table: Table, cells: list[Cell]) -> list[Cell]:
    return [c for c in cells if c.type == "date" and c.name in KINDS[table.kind].required]


def _clean_text(cell: Cell, text: str) -> str:
    if cell.type == "code":  # cleaned later, once for each distinct code
        return f"nullif({text}, '')"
    if cell.type == "id":
        return f"CASE WHEN {text} NOT IN ('NULL', 'NA', '\\N') THEN nullif(trim({text}), '') END"
    cleaned = f"nfc_normalize(trim(replace({text}, chr(0), '')))"
    cleaned = f"lower({cleaned})" if cell.type == "keyword" else cleaned
    return f"CASE WHEN {text} NOT IN ('NULL', 'NA', '\\N') THEN nullif({cleaned}, '') END"


def typed_rows(
    db: DuckDBPyConnection, dataset: Dataset, table: Table, raw: str, cells: list[Cell]
) -> tuple[list[Cell], str]:
    """The cells with their types settled, and the query for their values and verdicts."""
    cells = [_settle_type(db, raw, cell) for cell in cells]
    readings = _readings(db, dataset, table, raw, cells)
    values = {"_id": "raw.rowid"} | {n: n for n in ("_file", "_row", "_long", "_total")}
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
    query = f"""SELECT *, CASE WHEN _rule IS NULL THEN {first_case(faults)} END AS _fault,
        coalesce(_rule, _fault) AS _aside, {_is_footer(table, cells)} AS _footer FROM ({query})"""
    return cells, query


def _is_footer(table: Table, cells: list[Cell]) -> str:
    """Whether a row is blank or a total, and so no row of the table."""
    if not KINDS[table.kind].required:
        return "false"
    key = identifier(KINDS[table.kind].required[0])
    if dates := _required_dates(table, cells):
        empty = f"{key} IS NULL AND coalesce(trim({text_of(dates[0])}), '') = ''"
        footer = f"_total OR {empty} OR regexp_matches({key}, {FOOTER})"
        return (
            f"CASE WHEN {identifier(dates[0].name)} IS NULL THEN ({footer}) IS TRUE ELSE false END"
        )
    blank = " AND ".join(f"{identifier(cell.name)} IS NULL" for cell in cells)
    return f"(regexp_matches({key}, {FOOTER}) OR {key} IS NULL AND _total OR {blank}) IS TRUE"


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


def _readings(
    db: DuckDBPyConnection, dataset: Dataset, table: Table, raw: str, cells: list[Cell]
) -> dict[Cell, str]:
    """For each cell that has odd texts, a query for their `value` and whether they are `bad`."""
    found = []
    for number, cell in enumerate(cells):
        name, text = identifier(cell.name), text_of(cell)
        if cell.type not in parsing.SQL_TYPES:
            continue
        if not one_row(db, f"SELECT count({text}) FROM {raw}")[0]:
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
