"""The studies on public data, against answers that were worked out elsewhere."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from running import manifest, metric, predictions

EXAMPLES = Path(__file__).parents[1] / "docs/examples"
QUICK = ["model=lr", "shap.examples=5"]


@pytest.fixture
def meps(public_data):
    return ["dataset=meps", f"dataset.path={public_data / 'meps'}"]


def test_meps_cost_and_its_persistence(work, public_data, meps):
    run = work.run("describe", "study=medicaid_pmpm", *meps, "cohort=paper")
    answers = public_data.parent / "expected"
    expected = pd.read_csv(answers / "meps_persistence.csv")
    found = pd.read_csv(run / "persistence.csv").query("cohort == 'all'")
    pd.testing.assert_frame_equal(found, expected, atol=0.2, rtol=0)
    pd.testing.assert_series_equal(
        found["correlation"], expected["correlation"], atol=0.002, rtol=0
    )

    periods = pd.read_parquet(run / "member_periods.parquet")
    years = periods.groupby(periods["period_start"].dt.year)[["months_covered", "paid"]].sum()
    totals = pd.read_csv(answers / "meps_years.csv")
    assert (
        years.round(2).to_numpy().tolist() == totals[["member_months", "paid"]].to_numpy().tolist()
    )
    assert (run / "years.csv").read_text().split() == (
        answers / "meps_years.csv"
    ).read_text().split()


def test_meps_next_years_cost(work, meps):
    design = ["cohort=paper", "period=year", "history=1", "target=pctl_pmpm"]
    run = work.run("train", "study=medicaid_pmpm", *meps, *design, *QUICK)
    assert predictions(run)["split"].value_counts()["test"] == 9961
    assert len(predictions(run)) == 21878 + 9961
    assert metric(run, "r2", "baseline")["value"] == pytest.approx(0.297, abs=0.002)
    assert metric(run, "r2", "lr")["value"] >= 0.37


def test_cost_on_cms_zips(work, public_data):
    data = ["dataset=desynpuf", f"dataset.path={public_data / 'desynpuf_sample1'}"]
    run = work.run("prepare", "study=medicaid_pmpm", *data, "features=cost_only")
    assert (manifest(run)["data_end"], manifest(run)["claim_types"]) == (
        "2009-12-31",
        ["inpatient"],
    )


def test_gi_bleed_example(work, public_data):
    path = f"dataset.path={public_data / 'omop_gibleed'}"
    run = work.run("train", f"study={EXAMPLES / 'gi_bleed.yaml'}", path, *QUICK)
    assert predictions(run)["y_true"].sum() == 479


def test_readmission_example(work, public_data):
    path = f"dataset.path={public_data / 'desynpuf_sample1'}"
    run = work.run("prepare", f"study={EXAMPLES / 'readmission.yaml'}", path)
    examples = pd.read_parquet(run / "examples.parquet")
    assert examples.groupby("patient_id")["split"].nunique().max() == 1
    assert examples["patient_id"].duplicated().any()
    assert 0.05 < examples["y"].mean() < 0.2


def test_chronic_risk_reads_public_dispensing(work, public_data, tmp_path, capsys):
    study = ["study=chronic_risk", "dataset=adherer", f"dataset.path={tmp_path}"]
    file = shutil.copy(public_data / "adherer/durcomp.dispensing.csv", tmp_path)
    assert "labels table" in work.refuse(capsys, "prepare", *study)
    rows = [
        (n, f"{year}-12-31", 5192 if n % 2 else 5424) for n in range(1, 17) for year in (2056, 2057)
    ]
    pd.DataFrame(rows, columns=["patient_id", "index_time", "label"]).to_csv(
        tmp_path / "labels.csv"
    )
    examples, _ = work.examples(*study)
    fills = pd.read_csv(file).query("'2057-10-01' <= `DATE.DISP` < '2058'")
    expected = set(zip(fills["ID"].astype(str), "atc:" + fills["ATC.CODE"] + "@1", strict=True))
    december = examples.droplevel(1).filter(regex="^atc:.*@1$").stack()
    assert set(december[december > 0].index) == expected
