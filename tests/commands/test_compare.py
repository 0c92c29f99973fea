import shutil

import pandas as pd
import pytest
from random_plan import SPAN, random_plan
from running import metric, predictions
from sklearn.metrics import r2_score, roc_auc_score

LIGHT = ["train", "study=medicaid_pmpm", *SPAN, "report.page=false", "shap.examples=0"]


@pytest.fixture(scope="module")
def train(work):
    plan = work.write(**random_plan(3, size=200))
    return lambda *words: work.run(*LIGHT, *plan, "model=lr", *words)


def compare(work, *words):
    run = work.run("compare", *map(str, words))
    return pd.read_csv(run / "comparison.csv").set_index("run")


def rows_tested(run):
    return predictions(run).query("split == 'test'").set_index(["patient_id", "index_time"])


def r2(rows):
    return r2_score(rows["y_true"], rows["y_pred"], sample_weight=rows["weight"])


def test_runs_are_paired_on_the_rows_that_they_share(work, train):
    first, rival = train(), train("features=cost_only")
    older, other_labels = train("cohort.min_age=30"), train("target=log_pmpm")
    board = compare(work, first, rival, older, other_labels)
    assert list(board["test_set"]) == [1, 1, 2, 3]

    leader, second = board.index[:2]
    assert board["validation"].iloc[0] > board["validation"].iloc[1]
    gap = board.loc[second]
    assert gap["against"] == leader
    assert gap["difference"] == pytest.approx(gap["test"] - board["test"][leader])
    assert gap["difference_low"] < gap["difference"] < gap["difference_high"]

    part, whole = rows_tested(older), rows_tested(work.folder / leader)
    assert board["shared_rows"][str(older)] == len(part) < len(whole)
    expected = r2(part) - r2(whole.loc[part.index])
    assert board["difference"][str(older)] == pytest.approx(expected)
    assert "test rows differ" in board["note"][str(older)]

    assert pd.isna(board["difference"][str(other_labels)])
    assert "Not comparable" in board["note"][str(other_labels)]


def test_runs_validated_on_different_rows_get_no_rank(work, train):
    board = compare(work, train(), train("seed=1"))
    assert list(board["test_set"]) == [1, 1] and board["rank"].isna().all()
    assert "Not ranked" in board["note"].iloc[0]


def test_no_row_that_a_fold_tests_counts_towards_the_rank(work, train):
    rows = predictions(run := train("split=rolling"))
    validation = rows.query("split == 'validation'")
    untested = validation[~validation["example_id"].isin(rows_tested(run)["example_id"])]
    assert 0 < len(untested) < len(validation)
    expected = untested.groupby("fold").apply(r2).mean()
    assert compare(work, run)["validation"].item() == pytest.approx(expected)


def test_classes_and_folds(work, train):
    runs = [train("target=high_cost", "split=rolling", f"features={f}") for f in ("paper", "rich")]
    board = compare(work, *runs)

    def auroc(run):
        folds = rows_tested(work.folder / run).groupby("fold")
        return folds.apply(
            lambda f: roc_auc_score(f["y_true"], f.iloc[:, -2], sample_weight=f["weight"])
        ).mean()

    leader, second = board.index
    assert board["difference"][second] == pytest.approx(auroc(second) - auroc(leader))
    assert board["test"][str(runs[0])] == metric(runs[0], "auroc", "lr")["value"]


def test_a_run_differs_from_its_copy_by_exactly_nothing(work, train, capsys):
    run, copy, broken = train(), work.fresh(), work.fresh()
    for folder in (copy, broken):
        shutil.copytree(run, folder)
    facts = broken / "manifest.json"
    facts.write_text(facts.read_text().replace('"done"', '"running"'))
    board = compare(work, run, copy, broken, "metric=mae")
    assert list(board.loc[str(copy)].filter(like="difference")) == [0, 0, 0]
    assert board["status"][str(broken)] == "failed"
    assert "finished runs" in work.refuse(capsys, "compare", str(broken))
