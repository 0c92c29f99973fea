"""After a fault no finished run is harmed, no other passes for finished, and the next run works."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
from mishaps import disk_full_from, no_network, signal_during, suffer
from random_plan import SPAN, random_plan
from running import manifest, predictions

from clinrisk_cli.main import main
from clinrisk_cli.store.run_directory import finished

STAGES = "tables", "examples", "inputs", "fit", "predict", "evaluate", "explain", "report"


@pytest.fixture(scope="module")
def train(work):
    plan = work.write(**random_plan(3))
    return ["train", "study=medicaid_pmpm", *SPAN, *plan, "model=lr", "shap.examples=5"]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def sound(work, train):
    run = work.run(*train)
    before = contents(run)
    yield run
    assert contents(run) == before


def assert_recovers(work, train, sound, cache):
    out = work.fresh()
    assert main([*train, f"out={out}", f"cache={cache}"]) == 0
    pd.testing.assert_frame_equal(predictions(out), predictions(sound))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_at_each_stage(work, train, sound, capsys, number):
    cache = work.fresh()
    for stage in STAGES:
        out = work.fresh()
        mishap = partial(signal_during, stage, number)
        code, errors = suffer(mishap, *train, f"out={out}", f"cache={cache}")
        if number == signal.SIGINT:
            assert (code, errors.splitlines()[-1]) == (130, "clinrisk: interrupted"), stage
            assert not out.exists() or manifest(out)["status"] == "failed"
        else:
            assert (code, manifest(out)["status"]) == (-number, "running"), stage
        refusal = work.refuse(capsys, "predict", f"run={out}")
        assert ("did not finish" if out.exists() else "no saved model") in refusal
    assert_recovers(work, train, sound, cache)


def test_a_full_disk_at_each_stage(work, train, sound):
    for stage in STAGES:
        out, mishap = work.fresh(), partial(disk_full_from, stage)
        code, errors = suffer(mishap, *train, f"out={out}", f"cache={work.cache}")
        assert code == 2 and "Traceback" not in errors, errors
        assert re.search("File too large|no room left", errors.splitlines()[-1])
        assert not finished(out)
    assert_recovers(work, train, sound, work.cache)


def test_a_read_only_folder(work, train):
    (folder := work.fresh()).mkdir(mode=0o500)
    plain_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*plain_user, sys.executable, "-m", "clinrisk_cli", *train, f"cache={work.cache}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("clinrisk: Cannot write") and "Permission denied" in done.stderr
    assert not list(folder.iterdir())


@pytest.mark.parametrize("name", ["model/model.json", "model/model.safetensors", "manifest.json"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_model_is_refused(work, sound, capsys, name, kept):
    file = shutil.copytree(sound, work.fresh()) / name
    os.truncate(file, min(int(file.stat().st_size * kept), file.stat().st_size - 3))
    run = str(file).removesuffix(name)
    assert f"{file} is damaged" in work.refuse(capsys, "predict", f"run={run}")


def test_a_newer_format_is_refused(work, sound, capsys):
    run = shutil.copytree(sound, work.fresh())
    for file in (run / "manifest.json", run / "model/model.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 2}))
    for words in (["predict", f"run={run}"], ["compare", str(run)], ["train", "-cp", str(run)]):
        assert "newer clinrisk" in work.refuse(capsys, *words)


def test_commands_keep_patients_private(work, train):
    home = work.fresh()
    subprocess.run(["git", "init", "-q", home], check=True)
    cache, run = f"cache={home}/cache", home / "train"
    plan = random_plan(3)
    for table in plan.values():
        if "patient_id" in table:
            table["patient_id"] = "SECRET" + table["patient_id"]
    train = [*train, *work.write(**plan)]
    for words in (
        train,
        ["predict", f"run={run}"],
        ["compare", run],
        *([command, *train[1:]] for command in ("prepare", "describe")),
    ):
        code, errors = suffer(no_network, *words, cache, f"out={home / words[0]}")
        assert code == 0, errors
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=home) == b""
    made = [*home.glob("[!.]*/**/*"), *home.glob("[!.]*")]
    assert not [path for path in made if stat.S_IMODE(path.stat().st_mode) & 0o077]
    assert "SECRET" in (home / "predict/scores.csv").read_text()
    for file in [*home.glob("*/run.log"), run / "report.html"]:
        assert "SECRET" not in file.read_text(), file
