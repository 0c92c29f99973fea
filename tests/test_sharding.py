"""Shards, spilling and a cluster change no input and no score."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, random_plan
from scipy import sparse

from clinrisk_cli.features.inputs import Columns, Feature, Inputs
from clinrisk_cli.features.spilling import Spill

COST = "study=medicaid_pmpm", "threads=1"


@pytest.fixture(scope="module")
def plan(work):
    return [*work.write(**random_plan(4)), *SPAN]


@pytest.fixture(scope="module")
def trained(work, plan):
    words = "model=lr", "target=pctl_pmpm", "report.page=false", "shap.examples=0"
    return work.run("train", *COST, *plan, *words)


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


def test_a_cluster_gives_the_same_though_a_worker_is_killed(work, plan, trained, monkeypatch):
    distributed = pytest.importorskip("distributed")
    prepare = "prepare", *COST, *plan
    whole, listed = work.run(*prepare), work.run("predict", f"run={trained}")
    rows = len(pd.read_parquet(whole / "examples.parquet"))
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(work.fresh()),
        ) as cluster,
        cluster.get_client() as client,
    ):
        engine = "engine=dask", f"engine.address={cluster.scheduler_address}"
        monkeypatch.setattr("clinrisk_cli.sharding.Shard.run", None)  # so none can run here
        remote = work.run("predict", f"run={trained}", "batch=40", *engine)
        pd.testing.assert_frame_equal(scores(remote), scores(listed))
        assert (remote / "drift.csv").read_text() == (listed / "drift.csv").read_text()

        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker(results, *_):
            for result in results:
                busy = [worker for worker, tasks in client.processing().items() if tasks]
                if busy and not killed:
                    killed.append(pids[busy[0]])
                    os.kill(killed[0], signal.SIGKILL)
                yield result

        monkeypatch.setattr("clinrisk_cli.sharding.track", kill_a_busy_worker)
        assert_same_inputs(whole, work.run(*prepare, f"batch={rows // 8}", *engine))
        assert killed
