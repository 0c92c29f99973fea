"""From a table's column map and a file's header to the SQL that yields each field as text."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from clinrisk_cli.data.dataset import Column, Dataset, Table
from clinrisk_cli.data.scans import Scan, sql_name
from clinrisk_cli.data.schema import KINDS
from clinrisk_cli.data.sql import aliased, first_case, identifier, literal, literals
from clinrisk_cli.errors import UserError, nearest


class Cell(NamedTuple):
    """One column of a staged table. Several make up a summed amount or a list of codes."""

    field: str  # or, for a code, its system
    type: str
    position: int = 1
    format: str | None = None

    @property
    def name(self) -> str:
        if self.type == "code":
            return f"_code {self.field} {self.position}"
        return self.field if self.position == 1 else f"_{self.field} {self.position}"


class Mapped(NamedTuple):
    query: str
    cells: list[Cell]
    unused: list[str]  # the file's other columns


def loose(name: str) -> str:
    """A name without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def _expressions(table: Table) -> list[str]:
    expressions = [*(column.sql for column in table.mapped), table.where, *table.set_aside.values()]
    return [sql for sql in expressions if sql]


def wanted_by(table: Table) -> Callable[[str], bool]:
    """A test of whether the map names a header: outright, by a pattern or in SQL."""
    sql = " ".join(_expressions(table))
    words = re.findall(r"\w+", re.sub("'[^']*'", "", sql))
    names = {loose(name) for name in words}
    patterns = [f".*(?:{found}).*" for found in re.findall(r"(?i)columns\('([^']*)'", sql)]
    for column in table.mapped:
        if column.match:
            patterns.append(column.match)
        elif column.sql is None and column.value is None and column.from_file is None:
            names.update(map(loose, column.any or column.column))

    @cache
    def is_wanted(header: str) -> bool:
        return loose(header) in names or any(_fits(pattern, header) for pattern in patterns)

    return is_wanted


def _fits(pattern: str, header: str) -> bool:
    with suppress(re.error):  # DuckDB's patterns are not all Python's
        return any(re.fullmatch(pattern, n, re.I) for n in (header, sql_name(header)) if n)
    return False


def _natural_order(header: str) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", loose(header))]


class _Resolver:
    """Finds mapped columns among those of one scan and of the lookups that it joins."""

    def __init__(self, dataset: Dataset, table: Table, scan: Scan) -> None:
        self.dataset, self.table, self.scan = dataset, table, scan
        self.columns = [(name, f'"#{i}"') for i, name in enumerate(scan.layout.header)]
        for lookup in dataset.tables:
            if lookup.name in table.join:
                names = [f"{lookup.name}_{field}" for field in lookup.fields]
                self.columns += [(name, identifier(name)) for name in names]

    def texts(self, where: str, column: Column) -> dict[str, str]:
        """SQL for the text of each column that `column` stands for, by its header."""
        if column.from_file is not None:  # cleaned once a file, not once a row
            values = literals(_from_file(column.from_file, name, where) for name in self.scan.names)
            cleaned = f"list_transform({values}, lambda _part: {self._cleaned('_part', column)})"
            return {where: f"{cleaned}[_file + 1]"}
        texts = {
            name: self._cleaned(sql, column) for name, sql in self._find(where, column).items()
        }
        if column.fill_down:
            last = "last_value(nullif(trim({}), '') IGNORE NULLS)".format
            above = "PARTITION BY _file ORDER BY file_row"
            texts = {name: f"{last(sql)} OVER ({above})" for name, sql in texts.items()}
        if column.when is None:
            return texts
        is_set = f"= {literal(column.when)}"
        return {n: f"if(trim({sql}) {is_set}, {literal(n)}, NULL)" for n, sql in texts.items()}

    def _find(self, where: str, column: Column) -> dict[str, str]:
        if column.sql is not None:
            return {where: f"({column.sql})::VARCHAR"}
        if column.value is not None:
            return {where: literal(column.value)}
        if column.match is not None:
            fitting = {name for name, _ in self.columns if _fits(column.match, name)}
            names, needed = sorted(fitting, key=_natural_order), [column.match]
        elif column.any:
            names, needed = [name for name in column.any if self._named(name)], [*column.any]
            if names[1:]:
                texts = ", ".join(f"nullif(trim({self._named(name)}), '')" for name in names)
                return {where: f"coalesce({texts})"}
        else:
            names = [name for name in column.column if self._named(name)]
            needed = [name for name in column.column if name not in names]
            names = names if column.optional or not needed else []
        if not names and not column.optional:
            headers = [name for name, _ in self.columns if name]
            raise UserError(
                f"{self.scan.names[0]} has no column '{needed[0]}'. {_hint(needed[0], headers)} "
                f"Rename it, or name it in dataset.tables.{self.table.name}.{where}."
            )
        return {name: self._named(name) for name in names}

    def _named(self, name: str) -> str:
        found = [sql for header, sql in self.columns if header == name]
        found = found or [sql for header, sql in self.columns if loose(header) == loose(name)]
        if len(found) > 1:
            raise UserError(f"{self.scan.names[0]} has two columns named '{name}'. Rename one.")
        return found[0] if found else ""

    def _cleaned(self, sql: str, column: Column) -> str:
        if missing := (*self.dataset.missing, *column.missing):
            sql = f"CASE WHEN NOT list_contains({literals(missing)}, trim({sql})) THEN {sql} END"
        if column.values:
            pairs = [(literal(old.lower()), literal(new)) for old, new in column.values.items()]
            cases = " ".join(f"WHEN {old} THEN {new}" for old, new in pairs)
            sql = f"CASE lower(trim({sql})) {cases} ELSE {sql} END"
        return sql


def _hint(name: str, headers: list[str]) -> str:
    lowered = {header.lower(): header for header in headers}
    hint = nearest(name.lower(), list(lowered)[:500])
    return re.sub("'(.*)'\\?$", lambda found: f"'{lowered.get(found[1], found[1])}'?", hint)


def _from_file(pattern: str, name: str, where: str) -> str:
    found = re.search(pattern, name.rsplit("/", 1)[-1], re.I) or re.search(pattern, name, re.I)
    if not found:
        raise UserError(f"The name of {name} does not fit '{pattern}'. Check {where}.from_file.")
    return found[found.lastindex or 0]


def map_columns(
    dataset: Dataset, table: Table, scan: Scan, *, numbered: bool, parallel: bool
) -> Mapped:
    """The query for a scan's cells, with `_file`, `_row`, `_first`, `_long` and `_aside`."""
    resolver = _Resolver(dataset, table, scan)
    cells: dict[Cell, str] = {}
    for part, columns in (("columns", table.columns), ("fields", table.fields)):
        for field, column in columns.items():
            kind = KINDS[table.kind].types.get(field, column.type)
            texts = list(resolver.texts(f"{part}.{field}", column).values())
            if len(texts) > 1 and kind != "money":  # a key or a date in several parts
                texts = [" || '-' || ".join(f"nullif(trim({text}), '')" for text in texts)]
            kind = "id" if table.kind == "lookup" else kind
            cells |= {Cell(field, kind, i, column.format): t for i, t in enumerate(texts, 1)}
    for system, column in table.codes.items():
        texts = list(resolver.texts(f"codes.{system}", column).values())
        cells |= {Cell(system, "code", i): text for i, text in enumerate(texts, 1)}

    source = _source(table, scan, resolver, numbered=numbered, parallel=parallel)
    extras = {"_file": "_file", "_first": '"#0"', "_long": "_long"}
    extras |= {"_row": "file_row"} if numbered else {}
    extras["_aside"] = first_case({rule: f"({sql})" for rule, sql in table.set_aside.items()})
    selected = {cell.name: text for cell, text in cells.items()} | extras
    wide = _wide_cells(table, resolver)
    query = f"SELECT {aliased(selected | {c.name: t for c, t in wide.items()})} FROM {source}"
    if wide:
        results = ", ".join(f"unnest({n}) AS {n}" for n in (identifier(c.name) for c in wide))
        query = f"FROM (SELECT * REPLACE ({results}) FROM ({query})) WHERE trim(value) <> ''"
    is_wanted = wanted_by(table)
    unused = [name for name in scan.layout.header if name and not is_wanted(name)]
    return Mapped(query, [*cells, *wide], unused)


def _source(
    table: Table, scan: Scan, resolver: _Resolver, *, numbered: bool, parallel: bool
) -> str:
    """The scan, with the names that SQL expressions may use, joined to its lookups."""
    source = f"({scan.query(parallel=parallel)})"
    sql = " ".join(_expressions(table))
    fills_down = any(column.fill_down for column in table.mapped)
    if numbered or fills_down or "file_row" in sql:
        # Windows without a partition or an order are the ones that need no sort of the rows.
        start = "max(if(_is_first, _n, 0)) OVER (ROWS UNBOUNDED PRECEDING)"
        source = f"""(SELECT *, _n - {start} + 1 AS file_row
            FROM (SELECT *, row_number() OVER () AS _n, _file <> lag(_file, 1, -1) OVER ()
                AS _is_first FROM {source}))"""
    if fills_down:  # or else a blank row would become a row of the patient above it
        source = f"(FROM {source} WHERE trim(concat(*COLUMNS('^#'))) <> '')"
    if sql:
        is_wanted = wanted_by(table)
        named = dict.fromkeys(map(sql_name, table.may_lack), "NULL::VARCHAR") | {
            sql_name(header): f"""nullif(trim("#{i}"), '')"""
            for i, header in enumerate(scan.layout.header)
            if sql_name(header) and is_wanted(header)
        }
        named["file_name"] = f"{literals(scan.names)}[_file + 1]"
        source = f"(SELECT *, {aliased(named)} FROM {source})"
    for lookup, column in table.join.items():
        key = " || '-' || ".join(
            f"trim({text})" for text in resolver.texts(f"join.{lookup}", column).values()
        )
        joined = identifier(f"lookup {lookup}")
        source += f" LEFT JOIN {joined} ON {joined}._key = lower({key or 'NULL'})"
    return f"{source} WHERE ({table.where})" if table.where else source


def _wide_cells(table: Table, resolver: _Resolver) -> dict[Cell, str]:
    """Parallel lists of the results on a row, and of their codes, which are the headers."""
    results = [
        (system, header, text)
        for system, column in table.wide.items()
        for header, text in resolver.texts(f"wide.{system}", column).items()
    ]
    if not results:
        return {}
    cells = {Cell("value", "result"): f"[{', '.join(text for _, _, text in results)}]"}
    for system in table.wide:
        codes = literals(header if own == system else None for own, header, _ in results)
        cells[Cell(system, "code")] = f"{codes}::VARCHAR[]"
    return cells
