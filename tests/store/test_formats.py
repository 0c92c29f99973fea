"""What an earlier release stored opens in this one, and gives the same numbers."""

from pathlib import Path

import pandas as pd
import pytest
from running import predictions

from clinrisk_cli.groups import groups
from clinrisk_cli.store.run_directory import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = [file.parent for file in sorted(FIXTURES.glob("format_*/*/scores.csv"))]
RUNS = [folder for folder in STORED if (folder / "manifest.json").exists()]


def each(folders):
    ids = [f"{folder.parent.name}-{folder.name}" for folder in folders]
    return pytest.mark.parametrize("stored", folders, ids=ids)


def scores(folder):
    table = pd.read_csv(folder / "scores.csv", dtype={"patient_id": str})
    return table.set_index("patient_id").sort_index().drop(columns=["rank", "y_pred_is"])


def test_every_model_is_stored_in_todays_format():
    today = {folder.name for folder in STORED if folder.parent.name == f"format_{FORMAT_VERSION}"}
    assert today >= {*groups()["model"], "estimator"}
    assert RUNS


@each(STORED)
def test_a_stored_model_gives_its_stored_scores(stored, work, monkeypatch):
    monkeypatch.chdir(stored.parent)
    trust = str(stored.name == "estimator").lower()
    now = scores(work.run("predict", f"run={stored / 'model'}", "reasons=1", f"trust={trust}"))
    then = scores(stored)
    assert then["score"].nunique() > 1  # or any model would pass
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-4, atol=1e-6)


@each(RUNS)
def test_a_stored_run_is_repeated_and_compared(stored, work, monkeypatch):
    monkeypatch.chdir(stored.parent)
    again = work.run("train", "--config-path", str(stored))
    pd.testing.assert_frame_equal(predictions(again), predictions(stored), rtol=1e-4)
    board = pd.read_csv(work.run("compare", str(stored), str(again)) / "comparison.csv")
    assert board["difference"].dropna().tolist() == pytest.approx([0], abs=1e-4)
