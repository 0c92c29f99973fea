"""The files that a paper's jobs wrote, as tables for its queries.

`trials.metrics` holds the `metrics.csv` of every finished job of the set `trials`, and
`trials.shap_values` their `shap/values.parquet`. The column `job` says whose a row is.
"""

import re
from pathlib import Path

import duckdb
import pandas as pd

from clinrisk_cli.data.sql import identifier, literal, paths
from clinrisk_cli.errors import UserError
from clinrisk_cli.reproduction import significance
from clinrisk_cli.reproduction.plan import Planned

READERS = {
    ".csv": "read_csv({}, header = true, sample_size = -1, {})",
    ".json": "read_json({}, {})",
    ".parquet": "read_parquet({}, {})",
}
# Labels such as 01 or F are text, whatever they look like.
SNIFFED = "auto_type_candidates = ['BIGINT', 'DOUBLE', 'VARCHAR'], "


class Lacking(Exception):
    """No job wrote a file that a query needs."""


class Results:
    def __init__(
        self,
        db: duckdb.DuckDBPyConnection,
        folder: Path,
        done: list[Planned],
        families: list[str],
        macros: list[str],
    ):
        self.db, self.folder, self.done, self.families = db, folder, done, families
        self.loaded: set[tuple[str, str]] = set()
        fields = ", ".join(f"{name} DOUBLE" for name in significance.FIELDS)
        kinds: list = [self.db.type("DOUBLE[]"), self.db.type("DOUBLE")]
        self.db.create_function(
            "paired", significance.paired, kinds, self.db.type(f"STRUCT({fields})")
        )
        for macro in macros:
            self.db.execute(f"CREATE MACRO {macro}")

    def query(self, sql: str) -> pd.DataFrame:
        for family, table in self.sources(sql):
            self._load(family, table)
        try:
            return self.db.sql(sql).df()
        except duckdb.ProgrammingError as error:
            raise UserError(f"A query of the paper fails. {error}".splitlines()[0]) from error

    def sources(self, sql: str) -> list[tuple[str, str]]:
        return re.findall(rf"\b({'|'.join(self.families)})\.(\w+)", sql)

    def _load(self, family: str, table: str) -> None:
        if (family, table) in self.loaded:
            return
        files = {
            file: job
            for job in self.done
            if job.family == family
            for stem in {table, table.replace("_", "/", 1)}
            for suffix in READERS
            if (file := self.folder / job.name / f"{stem}{suffix}").exists()
        }
        if not files:
            raise Lacking
        owners = ", ".join(f"({literal(str(file))}, {_struct(job)})" for file, job in files.items())
        suffix = next(iter(files)).suffix
        options = SNIFFED * (suffix == ".csv") + "union_by_name = true, filename = true"
        kind = "VIEW" if suffix == ".parquet" else "TABLE"  # those are large, and quick to scan
        self.db.execute(
            f"""CREATE SCHEMA IF NOT EXISTS {identifier(family)};
                CREATE {kind} {identifier(family)}.{identifier(table)} AS
                SELECT * EXCLUDE (filename) FROM {READERS[suffix].format(paths(files), options)}
                JOIN (VALUES {owners}) owners(filename, job) USING (filename)"""
        )
        self.loaded.add((family, table))


def with_views(sql: str, views: dict[str, str]) -> str:
    """`sql` after those of `views` that it names, which may name earlier ones."""
    used: list[str] = []
    for name, view in reversed(views.items()):
        if re.search(rf"\b(FROM|JOIN) {name}\b", " ".join([sql, *used])):
            used.insert(0, f"{name} AS ({view})")
    return f"WITH {', '.join(used)} {sql}" if used else sql


def _struct(job: Planned) -> str:
    fields = {"name": job.name} | job.varied
    return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in fields.items()) + "}"
