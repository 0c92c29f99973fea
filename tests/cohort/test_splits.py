import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, random_plan

from clinrisk_cli.cohort.holding import hold_out


@pytest.fixture(scope="module")
def visits(work):
    return ["prepare", "study=hospital_choice", *work.write(**random_plan(4)), *SPAN]


def examples(work, *words):
    return pd.read_parquet(work.run(*words) / "examples.parquet")


def test_each_stratum_gives_its_share_but_never_its_only_unit():
    stratum = np.repeat([0, 1, 2], [100, 10, 1])
    draw = np.random.default_rng(0).permutation(111)
    assert np.bincount(stratum, hold_out(np.arange(111), stratum, draw, 0.3)).tolist() == [30, 3, 0]
    turns = sum(hold_out(np.arange(111), stratum, draw, 0.2, turn) * 1 for turn in range(5))
    assert turns.tolist() == [1] * 110 + [0]


def test_a_patient_stays_on_one_side_unless_rows_are_split(work, visits):
    assert examples(work, *visits).groupby("patient_id")["split"].nunique().max() == 1
    assert (
        examples(work, *visits, "split=random").groupby("patient_id")["split"].nunique().max() == 2
    )


def test_a_split_in_time_without_a_calendar(work, visits):
    found = examples(work, *visits, "split=temporal", "split.test=0.3")
    tested = found["split"] == "test"
    assert found["index_time"][~tested].max() < found["index_time"][tested].min()
    assert tested.mean() == pytest.approx(0.3, abs=0.01)


def test_a_site_is_held_out(work, visits):
    found = examples(work, *visits, "split=group", "split.held_out=S")
    region = random_plan(4)["patients"].set_index("patient_id")["region"]
    assert (found["patient_id"].map(region) == "S").equals(found["split"] == "test")


def test_a_given_split(work, visits, tmp_path, capsys):
    parts = pd.Series(
        ["Train", "train", "val", "test", ""] * 12, [f"{n:03}" for n in range(60)], name="Fold 1"
    )
    parts.rename_axis("member").to_csv(file := tmp_path / "parts.csv", sep=";")
    given = [*visits, "split=given", f"split.path={file}"]
    found = examples(work, *given, "split.column=fold_1")
    names = parts.str.lower().replace({"val": "validation", "": "unused"})
    assert found["split"].tolist() == found["patient_id"].map(names).tolist()
    assert "Did you mean 'Fold 1'?" in work.refuse(capsys, *given, "split.column=Fold2")
