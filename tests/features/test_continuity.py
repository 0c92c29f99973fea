"""The inputs of hospital choice, by hand and against a plain loop over patients."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from random_plan import END, SPAN, random_plan

VISITS = {
    "patients": """patient_id,birth_date,sex,region
        P,1970-01-01,F,N
        Q,1980-01-01,M,S
        R,2012-06-01,,N""",
    "providers": """provider_id,level,region,physician_density
        A,clinic,N,20
        B,hospital,S,35""",
    "claims": """patient_id,service_date,paid,provider_id,dx1,setting
        P,2012-01-02,1,A,4019,office
        P,2012-02-01,1,A,4659,office
        P,2012-03-01,1,B,4011,office
        P,2012-04-02,1,A,25000,office
        P,2012-07-04,1,B,4019,emergency
        Q,2012-01-05,1,A,4659,office
        Q,2012-03-05,1,B,4659,office
        Q,2012-08-01,1,B,4659,office
        Q,2012-08-02,1,Z,4659,office
        Q,2012-08-03,1,B,,office
        R,2012-01-01,1,A,4659,office
        R,2012-07-05,1,A,4659,office""",
}


@pytest.fixture(scope="module")
def study(work):
    return ["study=hospital_choice", *work.write(**VISITS), "dataset.data_end=2012-12-31"]


def test_indices_and_votes_by_hand(work, study):
    examples, flow = work.examples(*study)
    fifth = examples.loc["P"].iloc[4]  # after A, A, B, A
    expected = {"visits": 4, "upc": 0.75, "lupc": 0.25, "secoc": 1 / 3, "coci": 0.5, "dir": 0.5}
    # P and R use A most. Q's tie goes to the later B. Only R, who has no other, uses A least.
    expected |= {"mfpc": 2, "lfpc": 1, "physician_density": 20, "share:clinic": 0.75}
    expected |= {"diseases": 3, "chronic_diseases": 2, "emergency": 1, "workday": 0, "ccs:98@1": 1}
    assert fifth[list(expected)].to_dict() == pytest.approx(expected)
    first = examples.loc["P"].iloc[1]
    assert (first["upc"], first["workday"]) == (1, 1)
    assert first[["secoc", "coci"]].isna().all()
    assert [step.examples for step in flow] == [12, 11, 11, 10, 10, 9, 8]


def test_the_published_set_up_sees_the_future_and_the_chosen_provider(work, study):
    examples, _ = work.examples(*study, "protocol=paper")
    assert len(examples.columns) - 2 == 18  # sex takes two columns, and low income is lacking
    own = examples.loc["P"]
    assert own["upc"].tolist() == pytest.approx([0.6] * 5)
    assert own["physician_density"].tolist() == [20, 20, 35, 20, 35]


def test_indices_match_a_plain_loop_when_claims_are_paid_out_of_order(work):
    plan = random_plan(5, size=20)
    claims = (
        plan["claims"].drop_duplicates("claim_id").drop_duplicates(["patient_id", "service_date"])
    )
    tables = {"claims": claims, "providers": plan["providers"]}
    examples, _ = work.examples("study=hospital_choice", *work.write(**tables), *SPAN)
    claims = claims[claims["service_date"] <= END].sort_values("service_date")

    def favourite(providers, sign):
        tally = Counter(providers)
        return max(reversed(providers), key=lambda provider: sign * tally[provider])

    checked = examples[examples["visits"] > 1].iloc[::5]
    assert len(checked) > 50
    for (patient, time), row in checked.iterrows():
        known = claims[claims["paid_date"] < time].groupby("patient_id")["provider_id"].agg(list)
        own = known[patient]
        n, tally, usual = len(own), np.array(list(Counter(own).values())), favourite(own, 1)
        expected = {
            "upc": tally.max() / n,
            "lupc": tally.min() / n,
            "secoc": np.mean([a == b for a, b in pairwise(own)]),
            "coci": ((tally**2).sum() - n) / (n * (n - 1)),
            "mfpc": sum(favourite(other, 1) == usual for other in known),
            "lfpc": sum(favourite(other, -1) == usual for other in known),
        }
        assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-6)


def test_predict_refuses_the_published_set_up(work, capsys):
    data = [*work.write(**random_plan(4)), *SPAN]
    run = work.run(
        "train", "study=hospital_choice", "protocol=paper", "model=lr", "shap.examples=2", *data
    )
    assert "protocol=paper" in work.refuse(capsys, "predict", f"run={run}")


def test_shards_of_patients_give_the_same_inputs(work, monkeypatch):
    study = ["study=hospital_choice", *work.write(**random_plan(4)), *SPAN]
    whole, _ = work.examples(*study)
    monkeypatch.setattr("clinrisk_cli.cohort.shards.EVENTS", 1500)
    assert work.examples(*study)[0].equals(whole)
