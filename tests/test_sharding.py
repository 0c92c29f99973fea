"""Shards, spilling and a cluster change no input and no score."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, random_plan
from running import predictions, start
from scipy import sparse

from clinrisk_cli.engines import Demand, dask_cluster
from clinrisk_cli.features.inputs import Columns, Feature, Inputs
from clinrisk_cli.features.spilling import Spill

COST = "study=medicaid_pmpm", "threads=1"
MODEL = "model=lr", "target=pctl_pmpm", "report.page=false", "shap.examples=0"


@pytest.fixture(scope="module")
def plan(work):
    return [*work.write(**random_plan(4)), *SPAN]


@pytest.fixture(scope="module")
def trained(work, plan):
    return work.run("train", *COST, *plan, *MODEL)


def assert_same_inputs(one, other):
    pd.testing.assert_frame_equal(*(pd.read_parquet(r / "examples.parquet") for r in (one, other)))
    assert (one / "features.csv").read_text() == (other / "features.csv").read_text()
    np.testing.assert_array_equal(
        *(sparse.load_npz(run / "sequence.npz").toarray() for run in (one, other))
    )


def scores(run):
    return pd.read_csv(run / "scores.csv", dtype={"patient_id": str})


@pytest.mark.parametrize(
    "study", ["study=medicaid_pmpm target=high_cost features=rich", "study=hospital_choice"]
)
def test_shards_that_spill_give_the_inputs_of_the_whole(work, plan, monkeypatch, study):
    words = "prepare", *study.split(), *plan, "threads=1"
    whole = work.run(*words)
    rows = len(pd.read_parquet(whole / "examples.parquet"))
    monkeypatch.setattr("clinrisk_cli.features.cost.RANKED_AT_ONCE", rows // 2)
    monkeypatch.setattr("clinrisk_cli.sharding.Shards.spill", lambda *_: Spill(work.cache, 0))
    assert_same_inputs(whole, work.run(*words, f"batch={rows // 3}"))


def part(static, counts):
    """One example, with the static features and the counts of these dicts."""
    names = [tuple(Feature(name, name, 0) for name in own) for own in (static, counts)]
    numbers = [np.array([list(own.values())], dtype=np.float32) for own in (static, counts)]
    columns = Columns(names[0], (), names[1], ("now",))
    values, observed = np.empty((1, 1, 0), np.float32), np.ones((1, 1), bool)
    return Inputs(numbers[0], values, sparse.csr_array(numbers[1]), observed, columns)


@pytest.mark.parametrize("room", [0, 10**6])
def test_parts_are_joined_by_name_and_go_to_disk_beyond_the_room(tmp_path, room):
    parts = part({"z": 1, "b": 2}, {"y": 3}), part({"z": 4, "c": 5, "b": 6}, {"x": 7})
    joined = Spill(tmp_path, room).gather(parts, 2)
    assert [feature.label for feature in joined.columns.flat()][:3] == ["z", "c", "b"]
    assert joined.flat().toarray().tolist() == [[1, 0, 2, 0, 3], [4, 5, 6, 7, 0]]
    owner = joined.static
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    assert isinstance(owner, np.memmap) == (room == 0)
    assert not any(tmp_path.iterdir())


def test_only_the_first_of_a_long_list_get_reasons(work, trained, capsys):
    whole = scores(work.run("predict", f"run={trained}"))
    listed = scores(work.run("predict", f"run={trained}", "reasons_for=7", "batch=50"))
    assert "The first 7 have reasons" in " ".join(capsys.readouterr().out.split())
    reasons = listed.filter(like="reason_").columns
    pd.testing.assert_frame_equal(listed.drop(columns=reasons), whole.drop(columns=reasons))
    pd.testing.assert_frame_equal(listed[:7], whole[:7])
    assert listed[reasons][7:].isna().all(axis=None) and whole["reason_1"][7:].notna().any()


@pytest.fixture(scope="module")
def cluster(work):
    """A client of a scheduler with two worker processes, and the settings that use it."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(work.fresh()),
        ) as running,
        distributed.Client(running, set_as_default=False) as client,
    ):
        yield client, ["engine=dask", f"engine.address={running.scheduler_address}"]


def kill_a_worker_midway(client, monkeypatch):
    """Once the first shard is back. Returns the list that will hold its process id."""
    client.wait_for_workers(2)
    pids, killed = client.run(os.getpid), []

    def watched(results, *_):
        for result in results:
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and not killed:
                killed.append(pids[busy[0]])
                os.kill(killed[0], signal.SIGKILL)
            yield result

    monkeypatch.setattr("clinrisk_cli.sharding.track", watched)
    monkeypatch.setattr("clinrisk_cli.sharding.Shard.run", None)  # so none can run here
    return killed


def test_a_sweep_on_a_cluster_gives_the_run_of_one_machine(work, plan, trained, cluster):
    sweep = work.run("train", "-m", *COST, *plan, *MODEL, *cluster[1])
    pd.testing.assert_frame_equal(predictions(sweep / "000"), predictions(trained))


def test_a_cluster_scores_the_same_though_a_worker_is_killed(work, trained, cluster, monkeypatch):
    client, engine = cluster
    whole = work.run("predict", f"run={trained}")
    killed = kill_a_worker_midway(client, monkeypatch)
    remote = work.run("predict", f"run={trained}", f"batch={len(scores(whole)) // 6}", *engine)
    assert killed
    pd.testing.assert_frame_equal(scores(remote), scores(whole))
    assert (remote / "drift.csv").read_text() == (whole / "drift.csv").read_text()


def test_a_cluster_prepares_the_same_though_a_worker_is_killed(work, plan, cluster, monkeypatch):
    (client, engine), prepare = cluster, ("prepare", *COST, *plan)
    whole = work.run(*prepare)
    rows = len(pd.read_parquet(whole / "examples.parquet"))
    killed = kill_a_worker_midway(client, monkeypatch)
    assert_same_inputs(whole, work.run(*prepare, f"batch={rows // 6}", *engine))
    assert killed


def test_a_worker_of_another_version_is_refused(work, plan, cluster, monkeypatch, capsys):
    monkeypatch.setattr("clinrisk_cli.engines.__version__", "99.0")
    assert "Install 99.0 there too" in work.refuse(capsys, "prepare", *COST, *plan, *cluster[1])


def test_a_cluster_is_started_by_default_and_leaves_only_the_tables(work, plan):
    pytest.importorskip("distributed")
    words, out, cache = ("prepare", *COST, *plan), work.fresh(), work.fresh()
    process = start(*words, "engine=dask", "batch=500", f"out={out}", f"cache={cache}")
    assert process.wait() == 0, process.stderr.read()
    assert [path.name.split("_")[0] for path in cache.glob("[!.]*")] == ["tables"]
    assert_same_inputs(work.run(*words), out)


def test_the_default_cluster_speaks_only_tls(tmp_path):
    distributed = pytest.importorskip("distributed")
    with dask_cluster(Demand(1, 1, tmp_path), address=None, workers=1) as engine:
        address = engine.submit(lambda: distributed.get_worker().scheduler.address).result()
    assert address.startswith("tls://127.0.0.1:")
