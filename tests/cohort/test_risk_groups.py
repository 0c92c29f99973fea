import numpy as np
import pandas as pd
import pytest

SPAN = ["dataset.data_start=2011-01-01", "dataset.data_end=2014-12-31"]
CRGS = {
    "worsens": [10000, 51921, 63132, 71401],
    "improves": [51921, 63132, 51922, 51922],
    "other": [51921, 51921, 53001, 54241],
    "child": [54241] * 4,
}
PEOPLE = {
    "patients": "patient_id,age\nworsens,60\nimproves,60\nother,60\nchild,8",
    "coverage": "patient_id,start_date,end_date\n"
    + "\n".join(f"{name},2011-01-01," for name in CRGS),
    "pharmacy": """patient_id,fill_date,atc
        worsens,2010-12-20,N02BE01
        worsens,2011-11-30,C09AA02
        worsens,2012-01-10,C09AA02
        worsens,2012-11-01,A10BA02""",
    "claims": """patient_id,service_date,paid,dx1
        worsens,2011-05-01,1,4019
        worsens,2013-05-01,1,25000
        worsens,2014-05-01,1,5853
        other,2012-05-01,1,496
        other,2013-05-01,1,4280
        other,2014-05-01,1,25000""",
}
LABELS = pd.DataFrame(
    [
        (name, f"{2012 + n}-01-01", crg)
        for name, years in CRGS.items()
        for n, crg in enumerate(years)
    ],
    columns=["patient_id", "index_time", "label"],
)


@pytest.fixture(scope="module")
def study(work):
    return ["study=chronic_risk", *work.write(**PEOPLE, labels=LABELS), *SPAN]


def groups(work, *words):
    return [(patient, time.year, y) for (patient, time), y in work.examples(*words)[0]["y"].items()]


def test_crg_labels_of_the_later_of_two_years(work, study):
    assert groups(work, *study) == [
        ("other", 2013, "5192"),
        ("other", 2015, "5424"),
        ("worsens", 2013, "5192"),
        ("worsens", 2014, "6313"),
        ("worsens", 2015, "7140"),
    ]


def test_next_years_group(work, study):
    expected = [("other", 2014, "5424"), ("worsens", 2013, "6313"), ("worsens", 2014, "7140")]
    assert groups(work, *study, "target.horizon=1") == expected


def test_the_open_rule_carries_diagnoses_forward(work, study):
    assert groups(work, *study, "target.labels=open_rule") == [
        ("other", 2014, "HF+COPD"),
        ("other", 2015, "HF+DM+COPD"),
        ("worsens", 2013, "HT"),
        ("worsens", 2014, "HT+DM"),
        ("worsens", 2015, "HT+DM+other"),
    ]


def months(work, code, *words):
    """The 24 months before 2014 of one drug, oldest first."""
    row = work.examples(*words)[0].loc[("worsens", pd.Timestamp("2014-01-01"))]
    return [row[f"atc:{code}@{ago}"] for ago in range(24, 0, -1)]


def test_a_drug_stays_on_for_three_months(work, study):
    assert months(work, "C09AA02", *study) == [1, 1, 1] + [0] * 21
    assert months(work, "A10BA02", *study) == [0] * 10 + [1, 1, 1] + [0] * 11


def test_a_drug_decays_at_its_groups_rate(work, study):
    decay = "inputs.blocks.drugs.decay={C09:0.5,other:2}"
    np.testing.assert_allclose(
        months(work, "C09AA02", *study, decay)[:7], [*np.exp(-0.5 * np.arange(6)), 0], 1e-6
    )
    np.testing.assert_allclose(
        months(work, "A10BA02", *study, decay)[9:13], [0, 1, np.exp(-2), 0], 1e-6
    )


def test_years_outside_the_data_are_no_examples(work, study):
    shorter = ["dataset.data_start=2011-01-01", "dataset.data_end=2013-12-31"]
    assert {year for _, year, _ in groups(work, *study, *shorter)} == {2013, 2014}
