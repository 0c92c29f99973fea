import os
import shutil

import pytest
from data.extracts import dataset, paid, write

from clinrisk_cli.data import reader
from clinrisk_cli.errors import UserError
from clinrisk_cli.store.cache import load_tables

CLAIMS = "patient_id,service_date,paid,proc1\nA,2012-01-31,10.00,99213\n"


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, {"claims": CLAIMS, "code_maps/proc.csv": "99213,a\n"})


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "a [b] c=d 'é'"


def load(folder, cache, **settings):
    return load_tables(dataset(folder, **settings), cache=cache, memory_limit="1GB", threads=1)


def test_the_same_content_is_read_once_wherever_it_lies(folder, cache, monkeypatch):
    _, hashes = load(folder, cache)
    monkeypatch.delattr(reader, "write_tables")
    tables, again = load(shutil.move(folder, folder.with_name("moved")), cache)
    assert (paid(tables), again) == (10, hashes)
    assert list(hashes) == ["claims.csv", "code_maps/proc.csv"]


def test_a_change_to_a_file_a_map_or_a_setting_is_seen(folder, cache):
    load(folder, cache)
    claims = folder / "claims.csv"
    before = claims.stat()
    claims.write_text(CLAIMS.replace("10.00", "20.00"))
    os.utime(claims, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert paid(load(folder, cache)[0]) == 20
    (folder / "code_maps/proc.csv").write_text("99213,b\n")
    assert load(folder, cache)[0].db.execute("SELECT name FROM code_groups").fetchall() == [
        ("proc:b",)
    ]
    assert paid(load(folder, cache, data_start="2011-01-01", data_end="2011-12-31")[0]) == 0


def test_the_cache_is_private_and_holds_no_failed_read(folder, cache):
    load(folder, cache)
    (folder / "claims.csv").write_text(CLAIMS.replace("10.00", "ten"))
    with pytest.raises(UserError):
        load(folder, cache)
    ignore, tables = sorted(cache.iterdir())
    assert ignore.read_text() == "*\n"
    assert cache.stat().st_mode & 0o777 == tables.stat().st_mode & 0o777 == 0o700


def test_a_bad_memory_limit_is_named(folder, cache):
    with pytest.raises(UserError, match="memory_limit"):
        load_tables(dataset(folder), cache=cache, memory_limit="plenty", threads=None)
