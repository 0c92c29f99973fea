"""Small files that list patients, such as a split or those to leave out."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from clinrisk_cli.data.dataset import Table
from clinrisk_cli.data.files import File
from clinrisk_cli.data.scans import open_scans, sql_name
from clinrisk_cli.data.sql import literal
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError


@contextmanager
def listing(
    tables: Tables, path: Path, is_wanted: Callable[[str], bool]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """A file's header, and SQL for its cells as `#0`, `#1`... with the id also as `patient_id`.

    The id is in the column of that name, or else in the first.
    """
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    with tempfile.TemporaryDirectory() as work:
        files = [File(path.name, path, ())]
        [scan] = open_scans(
            tables.db, Table("list", "splits", ()), files, Path(work), is_wanted=is_wanted
        )
        names = list(map(sql_name, scan.layout.header))
        at = names.index("patient_id") if "patient_id" in names else 0
        yield (
            scan.layout.header,
            f"""(SELECT *, trim("#{at}") AS patient_id FROM ({scan.query(parallel=False)}))""",
        )


def listed_patients(tables: Tables, path: Path) -> tuple[np.ndarray, int]:
    """The patients in a file with or without a header, and how many of its ids no patient has."""
    with listing(tables, path, lambda name: sql_name(name) == "patient_id") as (header, rows):
        found = tables.db.sql(
            f"""SELECT coalesce(patient, -1) AS patient
                FROM (SELECT DISTINCT patient_id FROM {rows} WHERE patient_id <> '')
                LEFT JOIN patients USING (patient_id)
                UNION ALL SELECT patient FROM patients WHERE patient_id = {literal(header[0])}"""
        ).fetchnumpy()["patient"]
    if len(found) and (found < 0).all():
        raise UserError(
            f"No patient has any of the ids in {path.name}. Head their column patient_id."
        )
    return found[found >= 0], int((found < 0).sum())
