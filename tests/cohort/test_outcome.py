"""Outcome rules and labels, on cases worked by hand."""

from itertools import pairwise

import numpy as np
import pytest
from running import manifest

from clinrisk_cli.cohort.labels import encode_labels
from clinrisk_cli.errors import UserError

SPAN = ["dataset.data_start=2012-01-01", "dataset.data_end=2012-12-31"]
NAMES = ["case", "late", "gap", "earlier", "lost", "lost_case", "died", "new", "end", "end_case"]
EXPOSED = {
    "patients": "patient_id,age,death_date\n"
    + "\n".join(f"{name},60,{'2012-06-20' if name == 'died' else ''}" for name in NAMES),
    "coverage": "patient_id,start_date,end_date\n"
    + "\n".join(
        f"{name},2012-0{5 if name == 'new' else 1}-01,{'2012-06-20' * ('lost' in name)}"
        for name in NAMES
    ),
    "pharmacy": "patient_id,fill_date,atc\ncase,2012-08-01,M01AH01\n"
    + "\n".join(
        f"{name},{'2012-12-10' if 'end' in name else '2012-06-01'},M01AH01" for name in NAMES
    ),
    "claims": """patient_id,service_date,paid,dx1
        case,2012-07-02,10,578.9
        late,2012-07-03,10,5789
        gap,2012-06-02,10,5780
        earlier,2012-02-01,10,5781
        lost_case,2012-06-10,10,5789
        end_case,2012-12-20,10,5789
        died,2012-06-10,10,4280""",
}
BLEED = [
    "study=outcome",
    "target.index.first={codes:[atc:M01A]}",
    "target.gap=2days",
    "target.horizon=30days",
    "target.coverage_before=3months",
]
STAYS = {
    "patients": "patient_id,age\nA,70\nB,70\nC,70",
    "claims": """patient_id,service_date,end_date,paid_date,paid,setting,dx1,discharge_status
        A,2012-01-01,2012-01-10,2012-03-01,1,inpatient,4280,30
        A,2012-01-03,2012-01-04,2012-03-01,2,inpatient,4019,30
        A,2012-01-08,2012-01-12,2012-03-01,3,inpatient,486,02
        A,2012-01-12,2012-01-15,2012-03-01,4,inpatient,496,01
        A,2012-01-14,2012-01-14,2012-03-01,4,office,25000,
        A,2012-02-14,2012-02-16,2012-04-01,5,inpatient,4280,01
        B,2012-01-01,2012-01-05,2012-02-01,6,inpatient,4280,01
        B,2012-02-05,2012-02-06,2012-03-01,7,inpatient,4280,20
        C,2012-05-01,2012-05-02,2012-06-01,8,office,4019,""",
}


def labels(frame):
    return {(patient, f"{time:%m-%d}"): y for (patient, time), y in frame["y"].items()}


def test_who_is_a_case_a_negative_or_unknown(work):
    examples, flow = work.examples(
        *BLEED, "target.outcome={codes:[icd9:578]}", *work.write(**EXPOSED), *SPAN
    )
    assert examples["y"].droplevel(1).to_dict() == {
        "case": "1",
        "died": "0",
        "late": "0",
        "lost_case": "1",
    }
    dropped = {now.rule: before.patients - now.patients for before, now in pairwise(flow)}
    assert {rule: count for rule, count in dropped.items() if count} == {
        "covered for the 3months before": 1,
        "no earlier outcome": 2,
        "horizon ends by the data end": 2,
        "covered until the outcome, death or the horizon's end": 1,
    }


def test_the_first_outcome_gives_the_class(work):
    classes = "target.classes={bleed:{codes:[icd9:5780-5789]},failure:{codes:[ccs:108]}}"
    examples, _ = work.examples(*BLEED, classes, *work.write(**EXPOSED), *SPAN)
    expected = {"case": "bleed", "died": "failure", "late": "none", "lost_case": "bleed"}
    assert examples["y"].droplevel(1).to_dict() == expected


def test_stays_merge_and_every_live_discharge_counts(work):
    rule = ["target.index.discharge={setting:inpatient}", "target.outcome={setting:inpatient}"]
    rule += ["target.horizon=30days", "target.exclude_earlier=false"]
    examples, _ = work.examples("study=outcome", *rule, *work.write(**STAYS), *SPAN)
    # A returns on the 30th day, and B on the 31st, to die in hospital.
    assert labels(examples) == {("A", "01-16"): "1", ("A", "02-17"): "0", ("B", "01-06"): "0"}
    first = examples.iloc[0]
    assert (first["days_since_admission"], first["stays"], first["had:Pneumonia"]) == (15, 1, 1)
    assert first["had:Diabetes without chronic complication"] == 0  # another's claim, not yet paid


@pytest.mark.parametrize(
    ("texts", "kind", "y", "classes"),
    [
        ("yes No YES 0", "auto", [1, 0, 1, 0], ("0", "1")),
        ("none AHE none ahe HRS none", "auto", [0, 1, 0, 1, 2, 0], ("none", "AHE", "HRS")),
        ("10 2 2.0", "auto", [1, 0, 0], ("2", "10")),
        ("10 2 2.5", "auto", [10, 2, 2.5], ()),
        ("10 2 2", "number", [10, 2, 2], ()),
    ],
)
def test_labels_become_numbers_or_classes(texts, kind, y, classes):
    found, names = encode_labels(np.array(texts.split()), kind)
    assert (found.tolist(), names) == (y, classes)


@pytest.mark.parametrize(
    ("texts", "message"), [("1 1.0 yes", "nothing to learn"), ("1.5 2.5 high", "'high'")]
)
def test_unusable_labels_are_named(texts, message):
    with pytest.raises(UserError, match=message):
        encode_labels(np.array(texts.split()), "auto")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("target.outcome={code:[icd9:578]}", "Did you mean 'codes'?"),
        ("target.outcome={codes:[578]}", "with its system"),
        ("target.outcome={codes:[icd9:999]}", "nothing to learn"),
        ("target.window=3days", "needs one target.index"),
    ],
)
def test_a_bad_rule_is_named(work, capsys, setting, message):
    assert message in work.refuse(capsys, "prepare", *BLEED, setting, *work.write(**EXPOSED), *SPAN)


def test_interim_bills_reversals_and_open_stays(work):
    claims = """patient_id,claim_id,service_date,end_date,paid,setting,discharge_status
        interim,1,2012-01-10,2012-01-31,100,inpatient,30
        interim,2,2012-02-01,2012-02-10,110,inpatient,01
        reversed,3,2012-01-10,2012-01-12,120,inpatient,01
        reversed,4,2012-01-20,2012-01-22,200,inpatient,01
        reversed,4,2012-01-20,2012-01-22,-200,inpatient,01
        open,5,2012-03-01,,130,inpatient,30
        back,6,2012-01-10,2012-01-31,140,inpatient,01
        back,7,2012-02-01,2012-02-10,150,inpatient,20"""
    rule = ["target.index.discharge={setting:inpatient}", "target.outcome={setting:inpatient}"]
    rule += ["target.horizon=30days", "target.exclude_earlier=false"]
    examples, _ = work.examples("study=outcome", *rule, *work.write(claims=claims), *SPAN)
    expected = {("back", "02-01"): "1", ("interim", "02-11"): "0", ("reversed", "01-13"): "0"}
    assert labels(examples) == expected


@pytest.mark.parametrize("negative", ["none", "not readmitted", "No_event", "alive"])
def test_the_negative_class_comes_first_even_when_it_is_rare(negative):
    assert encode_labels(np.array(["case", "case", negative]))[1] == (negative, "case")


def test_a_mistyped_year_does_not_move_the_end_of_labs(work):
    labs = "patient_id,time,code,value\nA,2012-01-01,k,1\nA,2012-02-01,k,1\nB,2099-01-01,k,1"
    assert manifest(work.run("check", *work.write(labs=labs)))["data_end"] == "2012-02-01"
