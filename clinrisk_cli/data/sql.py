"""Quoting, so that users' text stays text in SQL, and short forms of the queries we repeat."""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

MONEY = "DECIMAL(18, 2)"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    return "[" + ", ".join(map(literal, values)) + "]"


def paths(files: Iterable[Path]) -> str:
    """A list of files to read. DuckDB would take brackets in their names for a pattern."""
    return literals(glob.escape(str(file)) for file in files)


def aliased(expressions: dict[str, str]) -> str:
    return ", ".join(f"{sql} AS {identifier(name)}" for name, sql in expressions.items())


def union(queries: Iterable[str]) -> str:
    return " UNION ALL BY NAME ".join(f"({query})" for query in queries)


def first_case(rules: dict[str, str]) -> str:
    """The name of the first rule whose condition holds, or else NULL."""
    cases = " ".join(f"WHEN {condition} THEN {literal(name)}" for name, condition in rules.items())
    return f"CASE {cases} END" if rules else "NULL::VARCHAR"


def one_row(db: DuckDBPyConnection, query: str) -> tuple[Any, ...]:
    return db.execute(query).fetchall()[0]


def write_parquet(db: DuckDBPyConnection, query: str, file: Path) -> None:
    db.execute(f"COPY ({query}) TO {literal(file)} (FORMAT parquet, write_bloom_filter false)")


def read_parquet(file: Path) -> str:
    return f"read_parquet({paths([file])}, hive_partitioning = false)"
