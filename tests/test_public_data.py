"""The studies on public data, against answers that were worked out elsewhere."""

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
