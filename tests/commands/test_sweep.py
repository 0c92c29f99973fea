import os
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from random_plan import SPAN, random_plan
from running import manifest, metric, predictions, start, wait_until

from clinrisk_cli.commands import sharing
from clinrisk_cli.commands.config import compose_config
from clinrisk_cli.commands.grid import combinations
from clinrisk_cli.commands.jobs import read_ahead
from clinrisk_cli.engines import open_engine
from clinrisk_cli.errors import UserError
from clinrisk_cli.main import main
from clinrisk_cli.store.run_directory import finished, scratch_run

LIGHT = ["study=medicaid_pmpm", *SPAN, "report.page=false", "shap.examples=0"]


@pytest.fixture(scope="module")
def plan(work):
    return work.write(**random_plan(3))


def varying(*words):
    return [" ".join(own) for _, own in combinations(["study=medicaid_pmpm", *words])]


def test_a_sweep_is_every_combination_of_the_settings_that_a_job_has(tmp_path):
    assert varying("model=lr,gbm", "model.trees=5,9") == [
        "model=lr",
        "model=gbm model.trees=5",
        "model=gbm model.trees=9",
    ]
    assert varying("seed=range(2)", "model.depths=[2,3]") == ["seed=0", "seed=1"]
    assert varying("model.depths=[2,3],[4]") == ["model.depths=[2,3]", "model.depths=[4]"]
    (tmp_path / "a,b").mkdir()
    assert varying(f"dataset.path={tmp_path}/a,b") == [""]
    assert varying("dataset.path=x,y") == ["dataset.path=x", "dataset.path=y"]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("model=lr,gbn", "Did you mean 'gbm'"),
        ("model.tres=1,2", "Did you mean 'model.trees'"),
        ("seed=range(5000)", "5,000 jobs"),
        ("metric=r3", "cannot be ranked"),
        ("dataset=tables", "dataset.path"),
    ],
)
def test_a_slip_is_refused_before_any_job(work, capsys, word, message):
    assert message in work.refuse(capsys, "train", "-m", "study=medicaid_pmpm", word)


def test_jobs_equal_separate_runs_and_a_failure_costs_only_itself(work, plan, capsys):
    out, cache = work.fresh(), work.fresh()
    words = [*LIGHT, *plan, "model=lr,lasso", "-m", "sampler=none,smote", "engine.workers=1"]
    assert main(["train", *words, f"out={out}", f"cache={cache}"]) == 2
    assert "2 of 4 jobs failed" in capsys.readouterr().err
    assert manifest(out)["status"] == "failed"
    board = pd.read_csv(out / "comparison.csv")
    assert list(board["status"]) == ["done", "done", "failed", "failed"]
    assert board["note"][2].startswith("A sampler needs a target with classes")
    assert board["validation"][0] >= board["validation"][1]
    assert len(list(cache.glob("tables_*/"))) == 1

    job, alone = out / "002_lasso_none", work.run("train", *LIGHT, *plan, "model=lasso")
    assert manifest(job)["shared_inputs"]
    pd.testing.assert_frame_equal(predictions(job), predictions(alone))
    for name in ("cohort.csv", "data_quality.csv"):
        assert (job / name).read_text() == (alone / name).read_text()
    row = board.set_index("run").loc["model=lasso sampler=none"]
    assert row["test"] == pytest.approx(metric(alone, "r2", "lasso")["value"])
    assert (work.run("predict", f"run={job}", "top=3") / "scores.csv").exists()


def test_a_killed_sweep_resumes_without_redoing_jobs_or_mixing_data(work, monkeypatch, capsys):
    plan, here = work.write(**random_plan(4)), work.fresh()
    here.mkdir()
    monkeypatch.chdir(here)
    words = ["train", "-m", *LIGHT, *plan, "model=lr", "seed=range(6)", f"cache={work.cache}"]
    sweep = start(*words, "engine.workers=1")
    wait_until(lambda: any(map(finished, here.glob("runs/*/*/001_*"))), sweep)
    workers = psutil.Process(sweep.pid).children()
    sweep.kill()
    sweep.communicate()  # returns once the workers have let go of its pipe
    time.sleep(0.1)
    assert not any(w.is_running() and w.status() != "zombie" for w in workers)
    [folder] = here.glob("runs/medicaid_pmpm/*")
    done = {job: manifest(job) for job in folder.glob("*/") if finished(job)}
    assert 2 <= len(done) < 6 and not finished(folder)

    claims = Path(plan[1].partition("=")[2], "claims.csv")
    original = claims.read_text()
    claims.write_text("".join(original.splitlines(keepends=True)[:-5]))
    assert main([*words, "engine.workers=1"]) == 2
    assert "other data" in capsys.readouterr().err
    claims.write_text(original)

    assert main([*words, "engine.workers=1"]) == 0
    assert list(here.glob("runs/medicaid_pmpm/*")) == [folder]
    assert {job: manifest(job) for job in done} == done
    assert list(pd.read_csv(folder / "comparison.csv")["status"]) == ["done"] * 6


def test_a_worker_mixes_no_old_files_with_new(work):
    plan = work.write(**random_plan(3))
    cfg = compose_config("train", [*LIGHT, *plan, f"cache={work.cache}"])

    def examples(files):
        with scratch_run() as run:
            return len(sharing.prepare(files, cfg, run).examples)

    old = read_ahead(cfg, 1)
    before = examples(old)
    coverage = Path(plan[1].partition("=")[2], "coverage.csv")
    pd.read_csv(coverage, dtype=str)[:60].to_csv(coverage, index=False)
    assert examples(read_ahead(cfg, 1)) < before
    with pytest.raises(UserError, match="have changed"):
        examples(old)


@pytest.mark.parametrize("engine", [["engine=dask"], ["engine=submitit", "engine.cluster=local"]])
def test_other_engines_give_the_same_run(work, plan, engine):
    sweep = work.run("train", "-m", *LIGHT, *plan, "model=lr", *engine)
    alone = work.run("train", *LIGHT, *plan, "model=lr")
    pd.testing.assert_frame_equal(predictions(sweep / "000"), predictions(alone))


def test_workers_share_out_the_cores_and_outlive_one_that_dies(tmp_path):
    config = {"_target_": "clinrisk_cli.engines.local_processes", "workers": 2}
    with open_engine(config, threads=6, tasks=5, folder=tmp_path) as engine:
        dying = engine.submit(os._exit, 1)
        others = [engine.submit(os.getenv, "OMP_NUM_THREADS") for _ in range(4)]
        assert [future.result() for future in others] == ["3"] * 4
        with pytest.raises(UserError, match="killed"):
            dying.result()
