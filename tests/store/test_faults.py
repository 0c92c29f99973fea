"""Damaged files, a full disk, killed runs and runs at once: each tried for real."""

import gzip
import io
import os
import resource
import signal
import subprocess
import sys
import tarfile
import zipfile
from contextlib import contextmanager

import duckdb
import pandas as pd
import pytest
from data.extracts import dataset, paid, quality, write

from clinrisk_cli.data import reader
from clinrisk_cli.errors import UserError
from clinrisk_cli.main import main
from clinrisk_cli.simulation.claims import write_claims
from clinrisk_cli.store import cache as tables_cache
from clinrisk_cli.store.cache import connect, load_tables, open_cache, writing
from clinrisk_cli.store.simulated import simulated_files

LINES = 3000
CLAIMS = "patient_id,service_date,paid\n" + "".join(
    f"P{n * 7919 % 10007},2012-01-{n % 31 + 1:02},10.00\n" for n in range(LINES)
)
TOTAL = 10 * LINES

# A run that says when it has read the files, and then waits for a line before it goes on.
RUN = """
import signal, sys
from pathlib import Path
from data.extracts import dataset, paid
from clinrisk_cli.data import reader
from clinrisk_cli.store.cache import load_tables

def write_tables(*arguments, write=reader.write_tables):
    write(*arguments)
    print("read", flush=True)
    input()

signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may have it ignored
reader.write_tables = write_tables
data, cache = map(Path, sys.argv[1:])
print("started", flush=True)
tables, _ = load_tables(dataset(data), cache=cache, memory_limit="1GB", threads=1)
print("loaded", flush=True)
input()
print(int(paid(tables)))
"""


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, {"claims": CLAIMS})


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def start(folder, cache):
    runs = []

    def run():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        runs.append(subprocess.Popen([sys.executable, "-c", RUN, folder, cache], env=env, **pipes))
        return runs[-1]

    yield run
    for process in runs:
        with process:
            process.kill()


def wait_for(run, word):
    assert f"{word}\n" in iter(run.stdout.readline, "")


def load(folder, cache):
    return load_tables(dataset(folder), cache=cache, memory_limit="1GB", threads=1)[0]


def kinds(cache):
    return sorted(path.name.split("_")[0] for path in cache.iterdir() if path.is_dir())


def _zipped():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("claims.csv", CLAIMS)
    return packed.getvalue()


def _saved(method, **options):
    frame = pd.read_csv(io.StringIO(CLAIMS))
    getattr(frame, method)(file := io.BytesIO(), **options)
    return file.getvalue()


def _tarred():
    """Two files of 1,024 bytes with their headers, and the archive's end."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name in ("claims/1.csv", "claims/2.csv"):
            member = tarfile.TarInfo(name)
            member.size = len(rows := "".join(CLAIMS.splitlines(True)[:3]).encode())
            archive.addfile(member, io.BytesIO(rows))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "kept", "total"),
    [
        ("claims.csv", CLAIMS.encode, -10, TOTAL),
        ("claims.csv", lambda: CLAIMS.replace("10.00", '"10.00"').encode(), -4, TOTAL),
        ("claims.csv.gz", lambda: gzip.compress(CLAIMS.encode()), -100, TOTAL),
        ("claims.zip", _zipped, -100, TOTAL),
        ("claims.tar", _tarred, 1024, 40),
        ("claims.tar", _tarred, 1100, 40),
        ("claims.parquet", lambda: _saved("to_parquet"), -100, TOTAL),
        ("claims.dta", lambda: _saved("to_stata", write_index=False), -100, TOTAL),
        ("claims.xlsx", lambda: _saved("to_excel", index=False), -100, TOTAL),
    ],
)
def test_a_truncated_input_is_named(tmp_path, cache, name, make, kept, total):
    whole = make()
    folder = write(tmp_path, {name: whole[:kept]})
    with pytest.raises(UserError, match=name):
        load(folder, cache)
    assert kinds(cache) == []
    (folder / name).write_bytes(whole)
    assert paid(load(folder, cache)) == total


def test_a_file_that_may_be_cut_in_its_last_cell_gets_a_warning(tmp_path, cache):
    def is_doubted(claims):
        checks = quality(load(write(tmp_path, {"claims": claims}), cache))
        return any("cut short" in check for check in checks)

    assert is_doubted(CLAIMS[:-5])
    assert not is_doubted(CLAIMS)
    assert not is_doubted(CLAIMS + f"Total,{TOTAL}")


def _cut(file):
    file.write_bytes(file.read_bytes()[:-20])


def _flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 3] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize("name", ["_events_0.parquet", "tables.json", ".contents.json"])
def test_damaged_tables_are_read_again(folder, cache, name):
    load(folder, cache)
    (file,) = cache.glob(f"tables_*/{name}")
    whole = file.read_bytes()
    for damage in (_cut, _flip, os.remove):
        damage(file)
        assert paid(load(folder, cache)) == TOTAL
        assert len(file.read_bytes()) == len(whole)


def test_damaged_simulated_files_are_written_again(cache):
    claims = simulated_files(write_claims, 20, 0, cache) / "claims.csv"
    whole = claims.read_bytes()
    for damage in (_cut, _flip, os.remove):
        damage(claims)
        simulated_files(write_claims, 20, 0, cache)
        assert claims.read_bytes() == whole


@pytest.mark.parametrize("step", [(tables_cache, "sha256"), (tables_cache, "_key"), None])
def test_an_input_that_changes_during_a_run_is_not_cached(folder, cache, monkeypatch, step):
    """While it is hashed, between that and the read, and during the read."""
    module, name = step or (reader, "count_days")
    claims, original = folder / "claims.csv", getattr(module, name)

    def and_change(*arguments):
        result, before = original(*arguments), claims.stat()
        while claims.stat().st_ctime_ns == before.st_ctime_ns:  # the clock moves in ticks
            claims.write_text(CLAIMS.replace("10.00", "20.00"))
            os.utime(claims, ns=(before.st_atime_ns, before.st_mtime_ns))
        return result

    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"claims\.csv changed"):
        patch.setattr(module, name, and_change)
        load(folder, cache)
    claims.write_text(CLAIMS)
    assert paid(load(folder, cache)) == TOTAL


def test_of_eight_runs_at_once_one_reads_and_none_waits_for_its_end(start, cache):
    runs = [start() for _ in range(8)]
    for run in runs:
        wait_for(run, "started")
    for run in runs:
        run.stdin.write("\n")
    said = [run.stdout.readline() for run in runs]
    assert sorted(said) == ["loaded\n"] * 7 + ["read\n"]
    runs[said.index("read\n")].stdin.write("\n")
    assert [run.stdout.read().split()[-1] for run in runs] == [str(TOTAL)] * 8
    assert kinds(cache) == ["tables"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_what_a_stopped_run_leaves_is_cleared_but_not_while_it_lives(start, folder, cache, stop):
    run = start()
    wait_for(run, "read")
    open_cache(cache)
    assert kinds(cache) == ["reading", "tables"]
    run.send_signal(stop)
    run.wait(timeout=60)
    assert kinds(cache) == (["reading", "tables"] if stop == signal.SIGKILL else [])
    open_cache(cache)
    assert kinds(cache) == []
    assert paid(load(folder, cache)) == TOTAL


def test_clearing_spares_live_runs_and_other_files(start, cache, tmp_path, capsys):
    own = [cache / "notes.txt", cache / "tables_2012/a.csv", tmp_path / "elsewhere/b.csv"]
    for file in own:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    (link := cache / f"tables_{'0' * 20}").symlink_to(tmp_path / "elsewhere")
    run = start()
    run.stdin.write("\n")
    wait_for(run, "loaded")
    load(write(tmp_path, {"claims": CLAIMS.replace("10.00", "20.00")}), cache)

    assert main(["cache", f"cache={cache}"]) == 0
    listed = capsys.readouterr().out
    assert (listed.count("in use"), listed.count("ready")) == (2, 1)
    assert main(["cache", f"cache={cache}", "clear=true"]) == 0
    assert "ready" not in capsys.readouterr().out
    assert run.communicate("\n")[0] == f"{TOTAL}\n"
    assert main(["cache", f"cache={cache}", "clear=true"]) == 0
    assert set(cache.iterdir()) == {own[0], own[1].parent, link}
    assert all(file.exists() for file in own)


def test_in_a_folder_of_the_users_all_that_is_ours_is_private_and_ignored(start, cache):
    cache.mkdir(mode=0o755)
    (cache / "notes.txt").touch()
    subprocess.run(["git", "init", "-q", cache], check=True)
    simulated_files(write_claims, 20, 0, cache)
    db = connect(cache, "30MB", 1)
    db.execute("CREATE TABLE spilled AS SELECT hash(range) FROM range(5000000)")
    wait_for(start(), "read")
    assert list(cache.glob("spill_*/*/*.tmp"))
    ours = list(cache.glob("*_*"))
    assert len(ours) == 4 and {folder.stat().st_mode & 0o777 for folder in ours} == {0o700}
    seen = subprocess.check_output(["git", "-C", cache, "status", "--short", "-uall"], text=True)
    assert seen == "?? notes.txt\n"


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("claims.csv", CLAIMS.encode),
        ("claims.csv", lambda: CLAIMS.encode("utf-16")),
        ("claims.zip", _zipped),
        ("claims.dta", lambda: _saved("to_stata", write_index=False)),
    ],
)
def test_a_full_disk_is_named(tmp_path, cache, name, make):
    folder = write(tmp_path, {name: make()})
    with pytest.raises(UserError, match="no room left for the cache"), room_for(5000):
        load(folder, cache)
    assert kinds(cache) == []
    assert paid(load(folder, cache)) == TOTAL


def test_a_full_disk_is_named_when_spilling(cache):
    db = connect(open_cache(cache), "30MB", 1)
    with pytest.raises(UserError, match="no room") as error, writing(cache), room_for(5000):
        db.execute("CREATE TABLE spilled AS SELECT hash(range) FROM range(5000000)")
    assert isinstance(error.value.__cause__, duckdb.Error)


def test_a_read_only_cache_is_named(folder, cache, tmp_path):
    open_cache(cache).chmod(0o500)
    # Permissions bind root only once it gives up the right to override them.
    as_user = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    program = "import sys; from clinrisk_cli.main import main; sys.exit(main())"
    words = ["check", "dataset=tables", f"dataset.path={folder}", f"cache={cache}"]
    command = [*as_user, sys.executable, "-c", program, *words, f"out={tmp_path}/run"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert f"Cannot write the cache {cache}: Permission denied" in done.stderr
    cache.chmod(0o700)
    assert paid(load(folder, cache)) == TOTAL
