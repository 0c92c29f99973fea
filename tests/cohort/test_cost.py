"""The cost study's examples and inputs, against a plan worked by hand."""

import numpy as np
import pandas as pd
import pytest

PLAN = {
    "patients": """patient_id,birth_date,sex,death_date
        007,1980-04-02,F,
        7,1950-01-01,M,2012-05-10
        child,2005-01-01,F,
        joiner,1990-01-01,M,
        leaver,1970-01-01,F,
        refund,1960-01-01,M,""",
    "coverage": """patient_id,start_date,end_date
        007,2011-06-01,2012-02-10
        007,2012-02-20,
        7,2012-01-01,9999-12-31
        child,2012-01-01,
        joiner,2012-03-31,
        leaver,2012-01-01,2012-03-31
        refund,2012-01-01,""",
    "claims": """patient_id,service_date,end_date,paid,dx1,setting
        007,2012-01-15,,300.00,250.00,office
        007,2012-03-31,,60.00,25000,office
        007,2012-03-28,2012-04-01,9000.00,4280,inpatient
        007,2012-04-01,,90.00,4019,office
        7,2012-02-01,,30.00,4019,office
        7,2012-05-09,,5000.00,4280,inpatient
        joiner,2012-03-31,,40.00,4019,office
        leaver,2012-02-01,,6000.00,4019,office
        refund,2012-06-30,,-25.00,4019,office""",
    "pharmacy": """patient_id,fill_date,atc,paid
        007,2012-05-05,A10BA02,30.00""",
}
APRIL = pd.Timestamp("2012-04-01")


@pytest.fixture(scope="module")
def study(work):
    span = ["dataset.data_start=2012-01-01", "dataset.data_end=2012-06-30"]
    return ["study=medicaid_pmpm", *work.write(**PLAN), *span]


def at_april(work, *words):
    examples, flow = work.examples(*words)
    return examples.xs(APRIL, level="index_time"), flow


def test_labels_are_cost_per_covered_month(work, study):
    examples, _ = at_april(work, *study)
    assert examples["y"].to_dict() == {"007": 40, "7": 2500, "child": 0, "joiner": 0, "refund": 0}
    assert examples["weight"].to_dict() == {"007": 3, "7": 2, "child": 3, "joiner": 3, "refund": 3}


def test_inputs_hold_only_what_was_known(work, study):
    examples, _ = at_april(work, *study)
    member = examples.loc["007"]
    assert member["past_target@1"] == 120  # the stay that ends on 1 April is not yet known
    assert (member["ccs:49@1"], member["ccs:108@1"], member["ccs:98@1"]) == (2, 0, 0)
    assert (member["age"], member["sex=F"], member["setting:office@1"]) == (31, 1, 2)
    assert member["months_with_cost@1"] == pytest.approx(2 / 3)
    assert examples.loc["joiner", "past_target@1"] == 40
    assert examples["past_target@2"].isna().all()  # before the data start: unknown, not free


def test_a_past_percentile_ranks_leavers_too(work, study):
    examples, _ = at_april(work, *study, "target=pctl_pmpm")
    # Past PMPM: child 0, refund 0, "7" 10, joiner 40, "007" 120, leaver 2,000.
    np.testing.assert_allclose(examples["past_target@1"], np.array([5, 3, 1.5, 4, 1.5]) / 6)
    np.testing.assert_allclose(examples["y"], np.array([4, 5, 2, 2, 2]) / 5)


def test_log_and_high_cost_targets(work, study):
    assert at_april(work, *study, "target=log_pmpm")[0]["y"]["007"] == pytest.approx(np.log10(41))
    assert at_april(work, *study, "target=high_cost")[0]["y"].tolist() == list("01000")


def test_the_papers_cohort_counts_what_each_rule_drops(work, study):
    examples, flow = at_april(work, *study, "cohort=paper", "history=1")
    assert examples["y"].to_dict() == {"007": 30, "refund": 0}
    # Pharmacy; the child; the joiner; nobody is dead yet; then "7", covered for just 2/3.
    left = [
        (5, "5095.00"),
        (5, "5065.00"),
        (4, "5065.00"),
        (3, "5065.00"),
        (3, "5065.00"),
        (2, "65.00"),
    ]
    assert [(step.patients, str(step.dollars)) for step in flow] == left


def test_describe_counts_a_stay_where_it_started(work, study):
    periods = pd.read_parquet(work.run("describe", *study) / "member_periods.parquet")
    rows = periods.set_index(["patient_id", "period_start"]).loc["007"]
    assert rows.to_numpy().tolist() == [[3, 9360, 3120], [3, 120, 40]]
    assert periods["paid"].sum() == 20525


def test_periods_of_two_months_follow_the_calendar(work, study):
    examples, _ = work.examples(*study, "period=month", "period.length=2")
    assert examples.loc["007", "y"].to_dict() == {
        pd.Timestamp("2012-03-01"): (60 + 9000 + 90) / 2,
        pd.Timestamp("2012-05-01"): 15,
    }
