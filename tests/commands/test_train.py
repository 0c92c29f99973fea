import stat

import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, random_plan
from running import QUICK, manifest, metric, predictions
from scipy import sparse, special

from clinrisk_cli.main import main

COST = ["train", "study=medicaid_pmpm", *SPAN]


@pytest.fixture(scope="module")
def plan(work):
    return work.write(**random_plan(3))


@pytest.fixture(scope="module")
def run(work, plan):
    return work.run(*COST, *plan, "model=lr")


def shap_sums(run):
    values = pd.read_parquet(run / "shap/values.parquet")
    tested = (
        predictions(run).query("split == 'test' and fold == fold.max()").set_index("example_id")
    )
    return values.groupby("example_id")["value"].sum(), tested


@pytest.mark.parametrize("model", QUICK)
def test_row_order_changes_nothing_and_contributions_add_up(work, plan, model):
    shuffled = {
        name: table.sample(frac=1, random_state=1) for name, table in random_plan(3).items()
    }
    first, second = (
        work.run(*COST, *data, *QUICK[model]) for data in (plan, work.write(**shuffled))
    )
    pd.testing.assert_frame_equal(predictions(first), predictions(second), check_exact=True)
    sums, tested = shap_sums(first)
    assert len(sums) == len(tested)
    np.testing.assert_allclose(sums, tested["y_pred"][sums.index], rtol=1e-4, atol=1e-2)


def test_contributions_add_up_to_the_calibrated_log_odds(work, plan):
    bent = ["target=high_cost", "sampler=oversample", "cost_sensitive=true", "costs=[2,20]"]
    sums, tested = shap_sums(work.run(*COST, *plan, "model=lr", "imputer=median", *bent))
    np.testing.assert_allclose(special.expit(sums), tested["p_1"][sums.index], atol=1e-6)


def test_the_run_directory_is_whole_and_private(run):
    names = [
        "config.yaml",
        "manifest.json",
        "metrics.csv",
        "predictions.parquet",
        "confusion_matrix.csv",
        "confusion_matrix.png",
        "shap/values.parquet",
        "shap/importance.csv",
        "shap/importance.png",
        "cohort.csv",
        "data_quality.csv",
        "leaks.csv",
        "model/model.json",
        "report.html",
        "run.log",
    ]
    assert [name for name in names if not (run / name).stat().st_size] == []
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [run, *run.rglob("*")])
    assert {"claims.csv", "coverage.csv"} <= set(manifest(run)["inputs"])
    assert not manifest(run)["simulated"]
    features = set(pd.read_csv(run / "shap/importance.csv")["feature"])
    assert "Essential hypertension, 2 quarters ago" in features


def test_the_baseline_is_a_line_through_the_last_period(work, plan, run):
    examples, _ = work.examples(*COST[1:], *plan)
    examples["split"] = predictions(run)["split"].to_numpy()
    train, test = (examples[examples["split"] == part] for part in ("train", "test"))
    past = train["past_target@1"]
    line = np.polyfit(past, train["y"], 1, w=np.sqrt(train["weight"]))
    error = np.polyval(line, test["past_target@1"].clip(past.min(), past.max())) - test["y"]
    expected = np.average(error.abs(), weights=test["weight"])
    assert metric(run, "mae", "baseline")["value"] == pytest.approx(expected, rel=1e-4)


def test_a_saved_config_gives_the_same_numbers(work, run):
    again = work.run("train", "--config-path", str(run))
    pd.testing.assert_frame_equal(predictions(run), predictions(again), check_exact=True)


def test_a_rolling_split_trains_only_on_settled_labels(work, plan):
    run = work.run(*COST, *plan, "model=lr", "split=rolling", "gap=2", "features=cost_only")
    last = predictions(run).groupby(["split", "fold"])["index_time"].max().dt.strftime("%F")
    assert last["test"].tolist() == ["2013-02-01", "2013-05-01", "2013-08-01"]
    # The quarter forecast from 1 August ends on 31 December; that from 1 November ends too late.
    assert last["train"].tolist() == ["2012-08-01", "2012-11-01", "2013-02-01"]
    r2 = pd.read_csv(run / "metrics.csv").query(
        "model == 'lr' and split == 'test' and metric == 'r2'"
    )
    r2 = r2[r2["group"] == "all"].set_index("fold")["value"]
    assert r2["mean"] == pytest.approx(r2.drop("mean").mean())


def test_prepare_writes_the_inputs_by_name(work, plan):
    run = work.run("prepare", *COST[1:], *plan)
    expected, _ = work.examples(*COST[1:], *plan)
    examples, features = (
        pd.read_parquet(run / "examples.parquet"),
        pd.read_csv(run / "features.csv"),
    )
    assert list(examples.columns[:5]) == ["example_id", "patient_id", "index_time", "split", "y"]
    assert examples["patient_id"].tolist() == expected.index.get_level_values(0).tolist()
    np.testing.assert_array_equal(examples["age"], expected["age"])
    names = features.query("file == 'sequence.npz'")["name"]
    np.testing.assert_array_equal(sparse.load_npz(run / "sequence.npz").toarray(), expected[names])


@pytest.mark.parametrize(
    "study", ["medicaid_pmpm", "acute_complications", "chronic_risk", "hospital_choice"]
)
def test_every_study_runs_on_simulated_data_and_says_so(work, capsys, study):
    size = 1500 if study == "acute_complications" else 400
    run = work.run("train", f"study={study}", f"dataset.size={size}", "model=lr", "shap.examples=5")
    assert manifest(run)["simulated"]
    assert "simulated" in capsys.readouterr().out
    assert "simulated" in (run / "report.html").read_text()
    assert manifest(run)["leaks"] == []


def test_a_chronic_cohort_is_given_by_code_or_by_group(work, plan):
    run = work.run("describe", "study=medicaid_pmpm", *SPAN, *plan, "+conditions.own=[icd9:250]")
    table = pd.read_csv(run / "persistence.csv", index_col="cohort")
    assert table.loc["own"].to_numpy().tolist() == table.loc["diabetes"].to_numpy().tolist()
    assert table.loc["own"].to_numpy().tolist() != table.loc["all"].to_numpy().tolist()


def test_simulated_files_read_like_any_others(work):
    files = work.run("simulate", "study=medicaid_pmpm", "dataset.size=200")
    described = [
        work.run("describe", "study=medicaid_pmpm", *data)
        for data in (["dataset.size=200"], ["dataset=tables", f"dataset.path={files}"])
    ]
    assert all(manifest(run)["simulated"] for run in described)
    assert len({(run / "persistence.csv").read_text() for run in described}) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=lassso", "Did you mean 'lasso'?"),
        ("histroy=2", "Did you mean 'history'?"),
        ("history=two", "history must be a whole number"),
        ("history=0", "history must be a whole number from 1"),
        ("model.trees=-1", "model.trees must be"),
        ("period=day", "whole months"),
        ("period=year cohort=paper history=2", "needs a period to train on"),
        ("cohort=paper cohort.min_age=200", "after the rule 'aged 200-65'"),
        ("sampler=smote", "needs a target with classes"),
        ("extras=stays", "needs classes as the target"),
        ("split=trajectory", "no trajectory"),
        ("features=age_only", "no features=age_only"),
        ("dataset.path=/nowhere", "does not exist"),
        ("+split.shuffle=true", "shuffle"),
        ("gbm", "key=value"),
        ("shap.examples=-1", "whole number of 0 or more"),
        ("threads=two", "whole number of 1 or more"),
        ("period.length=null", "must be a whole number"),
        ("split=patient split.validation=0", "between 0 and 1"),
        ("inputs=visits", "target=hospital_level"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_run(work, plan, capsys, words, message):
    assert message in work.refuse(capsys, *COST, *plan, *words.split())


def test_a_full_folder_is_refused_and_kept(run, capsys):
    assert main([*COST, f"out={run}"]) == 2
    assert "not an empty folder" in capsys.readouterr().err
    assert manifest(run)["status"] == "done"


def test_a_crash_leaves_a_run_that_says_failed(work, plan, monkeypatch):
    monkeypatch.setattr("clinrisk_cli.sharding.build_inputs", lambda *_: 1 / 0)
    out = work.fresh()
    with pytest.raises(ZeroDivisionError):
        main([*COST, *plan, f"out={out}", f"cache={work.cache}"])
    assert manifest(out)["status"] == "failed"
