"""Small extracts, written for a test and read by the real reader."""

import csv
import io
from decimal import Decimal
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from omegaconf import OmegaConf

from clinrisk_cli.data.dataset import Dataset
from clinrisk_cli.groups import CONF
from clinrisk_cli.store.cache import load_tables

PATIENTS = "patient_id,birth_date,sex\nA,1970-01-01,F\nB,1980-06-15,M\n"
COVERAGE = "patient_id,start_date,end_date\nA,2012-01-01,2012-12-31\nB,2012-01-01,2012-12-31\n"


@cache
def _layout(name):
    config = OmegaConf.load(CONF / "dataset" / f"{name}.yaml")
    del config["defaults"]
    return config


def dataset(path, layout="tables", **settings):
    """A built-in layout with `settings` on top, or with `layout=None`, those alone."""
    config = (
        OmegaConf.to_container(OmegaConf.merge(_layout(layout), settings)) if layout else settings
    )
    return Dataset.from_config(config | {"path": path})


def load(path, scratch, layout="tables", **settings):
    config = dataset(path, layout, **settings)
    return load_tables(config, cache=scratch / "cache", memory_limit="2GB", threads=1)[0]


def write(scratch, files):
    """A new folder with `files`, each text or bytes. A name without a suffix gets `.csv`."""
    folder = Path(mkdtemp(dir=scratch))
    for name, content in files.items():
        file = folder / (name if "." in name else f"{name}.csv")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def rows(tables, query):
    return tables.db.execute(query).fetchall()


def column(tables, query):
    return [value for (value,) in rows(tables, query)]


def quality(tables, table="claims"):
    """Rows and dollars by check."""
    found = rows(tables, "FROM quality")
    return {check: (number, dollars) for name, check, number, dollars in found if name == table}


def paid(tables):
    total = "SELECT coalesce(sum(amount), 0) FROM events WHERE superseded_at IS NULL"
    return column(tables, total)[0]


def groups(tables):
    """Each coded event's code and group."""
    query = "SELECT code, name FROM coded_events JOIN code_groups USING (code_group) ORDER BY ALL"
    return rows(tables, query)


def money(text):
    return Decimal(str(text))
