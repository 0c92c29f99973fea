import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, random_plan
from running import manifest

from clinrisk_cli.cohort.capping import _thinned
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import TEST, TRAIN, VALIDATION

STUDY = "prepare", "study=medicaid_pmpm", "target=pctl_pmpm", *SPAN
KEY = ["patient_id", "index_time"]


def prepared(work, tables, *words):
    run = work.run(*STUDY, *work.write(**tables), *words)
    rows = pd.read_parquet(run / "examples.parquet").drop(columns="example_id")
    return run, rows.set_index(KEY)


def test_the_cap_thins_what_is_learned_from_and_says_so(work, capsys):
    tables = random_plan(4)
    whole_run, whole = prepared(work, tables)
    assert "max_examples" not in manifest(whole_run)
    run, kept = prepared(work, tables, "max_examples=150")
    offered = whole["split"].isin(["train", "validation"]).sum()
    assert kept["split"].isin(["train", "validation"]).sum() == 150 < offered
    assert kept.query("split == 'test'").index.equals(whole.query("split == 'test'").index)
    pd.testing.assert_frame_equal(kept, whole.loc[kept.index, kept.columns])
    assert manifest(run)["max_examples"] == {"learned_from": 150, "of": offered}
    assert f"150 of {offered:,} examples" in capsys.readouterr().err
    last = pd.read_csv(run / "cohort.csv").iloc[-1]
    assert "max_examples=150" in last["rule"] and last["examples"] == len(kept)

    shuffled = {name: table.sample(frac=1, random_state=0) for name, table in tables.items()}
    pd.testing.assert_frame_equal(prepared(work, shuffled, "max_examples=150")[1], kept)

    light = "model=lr", "report.page=false", "shap.examples=0", "max_examples=150"
    work.run("train", *STUDY[1:], *work.write(**tables), *light)
    assert "learned from a sample (max_examples=150)" in capsys.readouterr().out


def test_each_class_keeps_its_share_and_none_is_lost():
    y = np.repeat([0, 1, 2, 0, 1, 0], [7200, 799, 1, 1800, 200, 500])
    roles = np.repeat([TRAIN, VALIDATION, TEST], [8000, 2000, 500])
    rows = np.arange(len(y))
    examples = Examples(rows, rows, rows, y, np.ones(len(y)), [], classes=("a", "b", "c"))
    thinned = _thinned(roles, examples, np.random.default_rng(0).random(len(y)), 1000)
    assert np.bincount(y[thinned == TRAIN]) == pytest.approx([720, 80, 1], abs=3)
    assert np.bincount(y[thinned == VALIDATION]) == pytest.approx([180, 20], abs=3)
    assert np.isin(thinned, [TRAIN, VALIDATION]).sum() == 1000
    assert (thinned[roles == TEST] == TEST).all() and (y[thinned == TRAIN] == 2).any()


@pytest.mark.parametrize("value", ["0", "many", "1e5", "true"])
def test_a_bad_cap_is_refused(work, capsys, value):
    assert "max_examples must be" in work.refuse(capsys, *STUDY, f"max_examples={value}")
