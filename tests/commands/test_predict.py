"""The commands that apply a saved model: predict, evaluate and explain."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, cut_at, random_plan
from running import QUICK, manifest, metric, predictions

OCTOBER = pd.Timestamp("2013-10-01")
TRAIN = ["train", "study=medicaid_pmpm", "shap.examples=2", *SPAN]


@pytest.fixture(scope="module")
def plan():
    return random_plan(6, size=150)


@pytest.fixture(scope="module")
def run(work, plan):
    return work.run(*TRAIN, *work.write(**plan), "model=lr", "target=log_pmpm")


def scores(folder):
    return pd.read_csv(folder / "scores.csv", dtype={"patient_id": str})


@pytest.mark.parametrize(
    ("model", "target"),
    [("lr", "pctl_pmpm"), ("gbm", "pmpm"), ("lasso", "high_cost"), ("retain", "log_pmpm")],
)
def test_files_cut_at_a_past_date_give_the_stored_predictions(work, plan, model, target):
    trained = work.run(*TRAIN, *work.write(**plan), *QUICK[model], f"target={target}")
    alone = shutil.copytree(trained / "model", work.fresh())
    _, path = work.write(**cut_at(plan, OCTOBER))
    listed = scores(work.run("predict", f"run={alone}", path, f"as_of={OCTOBER:%F}", "batch=70"))
    stored = predictions(trained).query("split == 'test'").set_index("patient_id")
    column = "p_1" if target == "high_cost" else "y_pred"
    assert len(stored) > 50
    np.testing.assert_array_equal(
        listed.set_index("patient_id")[column][stored.index], stored[column]
    )


def test_the_list_has_the_living_and_enrolled_in_order_with_reasons(work, plan, run):
    listed = scores(work.run("predict", f"run={run}"))
    spans, patients = plan["coverage"], plan["patients"]
    enrolled = spans.query("start_date <= '2013-12-31' <= end_date")["patient_id"]
    assert set(listed["patient_id"]) == set(enrolled) - set(patients.dropna()["patient_id"])
    assert listed["rank"].tolist() == list(range(1, len(listed) + 1))
    assert listed["y_pred"].is_monotonic_decreasing
    assert set(listed["index_time"].str[:10]) == {"2014-01-01"}
    assert "not expected dollars" in listed["y_pred_is"][0]

    top = listed.iloc[0]
    timeline = pd.read_csv(
        work.run("explain", f"run={run}", f"patient={top['patient_id']}") / "timeline.csv"
    )
    assert timeline["contribution"].sum() == pytest.approx(top["y_pred"])
    strongest = timeline[timeline["feature"] != "base"].nlargest(1, "contribution").iloc[0]
    assert top["reason_1"].startswith(strongest["feature"])


@pytest.mark.parametrize("header", ["", "patient_id\n", "Member\n"])
def test_top_and_patients_to_leave_out(work, run, tmp_path, header):
    everyone = scores(work.run("predict", f"run={run}", "reasons=0"))["patient_id"]
    (tmp_path / "called.csv").write_text(f"{header}{everyone[0]}\n{everyone[2]}\n")
    listed = scores(
        work.run("predict", f"run={run}", "top=3", "batch=20", f"exclude={tmp_path / 'called.csv'}")
    )
    assert listed["patient_id"].tolist() == everyone[[1, 3, 4]].tolist()


def test_drift_is_reported_only_where_there_is_some(work, plan, run, capsys):
    work.run("predict", f"run={run}", "reasons=0", "as_of=2013-01-01")
    assert "drifted" not in capsys.readouterr().out
    cents = {
        name: plan[name].assign(paid=(plan[name]["paid"] * 100).round())
        for name in ("claims", "pharmacy")
    }
    folder = work.run(
        "predict", f"run={run}", "reasons=0", "as_of=2013-01-01", work.write(**plan | cents)[1]
    )
    assert "drifted" in capsys.readouterr().out
    assert "cost" in pd.read_csv(folder / "drift.csv")["input"][0].lower()


def test_a_list_of_ties_says_so(work, plan, capsys):
    stump = ["model=gbm", "model.trees=1", "model.leaves=2"]
    work.run("predict", f"run={work.run(*TRAIN, *work.write(**plan), *stump)}", "reasons=0")
    assert "only by id" in capsys.readouterr().out


def test_scoring_refuses_what_would_mislead(work, plan, run, capsys):
    def refusal(*words):
        return work.refuse(capsys, "predict", *words)

    assert "start of a month" in refusal(f"run={run}", "as_of=2013-05-15")
    assert "earlier as_of" in refusal(f"run={run}", "as_of=2014-06-01", work.write(**plan)[1])
    assert "run=" in refusal()
    assert "no saved model" in refusal(f"run={work.folder}")
    assert "Check the id" in work.refuse(capsys, "explain", f"run={run}", "patient=nobody")
    for file, change, message in [
        ("manifest.json", {"status": "running"}, "did not finish"),
        ("model/model.json", {"format_version": 2}, "newer clinrisk"),
        ("model/model.json", {"config": {"target": {"_target_": "builtins.print"}}}, "trust=true"),
    ]:
        copy = shutil.copytree(run, work.fresh())
        (copy / file).write_text(json.dumps(json.loads((copy / file).read_text()) | change))
        assert message in refusal(f"run={copy}")


def test_refits_give_each_contribution_a_spread(work, run):
    patient = predictions(run)["patient_id"].iloc[-1]
    folder = work.run("explain", f"run={run}", f"patient={patient}", "as_of=2013-01-01", "refits=3")
    assert (pd.read_csv(folder / "timeline.csv")["refit_sd"][:10] > 0).all()
    assert (folder / "timeline.png").exists()


def test_evaluate_repeats_the_test_and_never_uses_training_periods(work, run, capsys):
    again = work.run("evaluate", f"run={run}")
    assert metric(again, "r2", "lr")["value"] == metric(run, "r2", "lr")["value"]
    assert set(predictions(again)["index_time"]) == {OCTOBER}
    assert "flatter" in work.refuse(capsys, "evaluate", f"run={run}", "since=2012-01-01")


def test_evaluate_lists_absent_inputs_and_recalibrates_on_others(work, run):
    site = random_plan(7, size=150)
    site["claims"]["paid"] = (site["claims"]["paid"] * 30).round()
    del site["pharmacy"], site["patients"]["sex"]
    other = [f"run={run}", work.write(**site)[1], "since=2012-01-01", *SPAN]
    plain, fitted = work.run("evaluate", *other), work.run("evaluate", *other, "recalibrate=0.4")
    assert {"sex=F", "atc:A10B"} <= set(pd.read_csv(plain / "absent_inputs.csv")["name"])
    assert predictions(fitted).groupby("patient_id")["split"].nunique().max() == 1
    bias = [
        predictions(r).query("split == 'test'").eval("y_pred - y_true").mean()
        for r in (plain, fitted)
    ]
    assert abs(bias[1]) < abs(bias[0]) / 2
    assert manifest(work.run("predict", f"run={fitted}", "top=1"))["status"] == "done"


@pytest.mark.parametrize("study", ["acute_complications", "chronic_risk", "hospital_choice"])
def test_every_study_scores(work, study):
    size = 1500 if study == "acute_complications" else 400
    trained = work.run(
        "train", f"study={study}", f"dataset.size={size}", "model=lr", "shap.examples=2"
    )
    listed = scores(work.run("predict", f"run={trained}", "top=20"))
    assert listed["patient_id"].nunique() == 20
    np.testing.assert_allclose(listed.filter(regex="^p_").sum(axis=1), 1)
    assert listed["score"].is_monotonic_decreasing


def test_a_past_as_of_knows_nothing_of_later_outcomes(work, plan):
    rule = ["target.index.every={setting:office}", "target.outcome={codes:[lab:k]}"]
    rule += ["target.horizon=60days", "target.exclude_earlier=false", "shap.examples=2"]
    trained = work.run("train", "study=outcome", *rule, "model=lr", *work.write(**plan), *SPAN)
    scoring = ["predict", f"run={trained}", f"as_of={OCTOBER:%F}", "reasons=0"]
    cut = work.write(**cut_at(plan, OCTOBER))[1]
    pd.testing.assert_frame_equal(
        scores(work.run(*scoring)), scores(work.run(*scoring, cut, SPAN[0]))
    )


def test_rows_that_await_their_label_are_scored_alike_alone_or_together(work, plan):
    rng = np.random.default_rng(0)
    labels = plan["patients"][plan["patients"]["death_date"].isna()][["patient_id"]]
    labels["index_time"] = pd.Timestamp("2013-01-01") + pd.to_timedelta(np.arange(len(labels)), "D")
    labels["label"] = rng.choice(["none", "AHE"], len(labels))
    labels.iloc[:6, 2] = None
    data = work.write(patients=plan["patients"], labs=plan["labs"], labels=labels)
    quick = ["model.epochs=1", "shap.examples=2", "history=20"]
    trained = work.run("train", "study=acute_complications", *quick, *data)
    together, alone = (
        scores(work.run("predict", f"run={trained}", "reasons=0", f"batch={n}")) for n in (6, 1)
    )
    assert sorted(together["patient_id"]) == labels["patient_id"][:6].tolist()
    pd.testing.assert_frame_equal(together, alone)


def test_chronic_patients_rank_by_worsening_and_are_never_tested_on_training_years(work, capsys):
    study = ["train", "study=chronic_risk", "dataset.size=400", "model=lr", "shap.examples=2"]
    trained = work.run(*study)
    assert "flatter" in work.refuse(capsys, "evaluate", f"run={trained}")
    listed = scores(work.run("predict", f"run={trained}", "rank_by=worsening", "reasons=0"))
    assert (listed.query("level_before not in (5, 6)")["score"] == 0).all()
    sixes = listed.query("level_before == 6")
    np.testing.assert_allclose(sixes["score"], sixes.filter(regex="^p_7").sum(axis=1))
    assert len(sixes) > 10
