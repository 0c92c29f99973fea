import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from clinrisk_cli.simulation import writing
from clinrisk_cli.simulation.acute import write_stays


@pytest.fixture(scope="module")
def files(simulate):
    return simulate(write_stays, 6_545)


@pytest.fixture(scope="module")
def labels(files):
    return files["labels"].set_index("patient_id")


def test_the_cases_are_the_papers(labels):
    assert labels.label.value_counts().to_dict() == {"none": 6_330, "HRS": 174, "AHE": 41}


def test_cases_scale_with_the_size_across_chunks(simulate, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK", 70)  # too small to hold half a case of AHE
    counts = simulate(write_stays, 1_309)["labels"].label.value_counts()
    assert (counts["AHE"], counts["HRS"]) == (8, 35)


def test_labs_are_gappy_and_lie_in_the_window(files, labels):
    labs = files["labs"].join(labels, on="patient_id")
    assert (labs.index_time - labs.time).dt.total_seconds().between(1, 3 * 86_400).all()
    assert labs.code.nunique() == len(labs[["code", "unit"]].drop_duplicates()) == 18
    recorded = labs.time.dt.normalize().groupby(labs.patient_id).nunique().value_counts()
    assert recorded.to_dict() == pytest.approx({1: 3_665, 2: 1_951, 3: 929}, rel=0.07)
    bilirubin = labs.value[labs.code == "bilirubin"]
    assert (bilirubin == "<0.1").any() and labs.value.str.startswith(">").any()
    assert bilirubin.str.lstrip("<>").astype(float).between(0.1, 56.54).all()


def test_stays_follow_the_papers_description(files, labels):
    claims = files["claims"].join(labels, on="patient_id")
    stays = claims[claims.setting == "inpatient"]
    index = stays[stays.end_date > stays.index_time]
    assert sorted(index.patient_id) == sorted(labels.index)
    assert (len(stays) - len(index)) / len(labels) == pytest.approx(2.7, abs=0.2)
    length = (index.end_date - index.service_date).dt.days.groupby(index.label != "none").mean()
    assert length.tolist() == pytest.approx([17, 25], abs=2)
    assert files["patients"].operation.nunique() == 7


def test_a_complication_is_coded_only_after_the_window(files, labels, ccs):
    patients = files["patients"].set_index("patient_id")
    claims = files["claims"].join(labels, on="patient_id").join(patients, on="patient_id")
    assert (claims.service_date >= claims.birth_date).all()
    assert not (claims.death_date <= claims.index_time).any()
    codes = claims.filter(like="dx")
    assert ccs(codes.stack().dropna()).notna().all()
    for label, code in (("AHE", "5722"), ("HRS", "5724")):
        coded = claims[(codes == code).any(axis=1)]
        assert sorted(coded.patient_id) == sorted(labels.index[labels.label == label])
        assert (coded.end_date > coded.index_time).all()


@pytest.mark.parametrize(("label", "code"), [("AHE", "bilirubin"), ("HRS", "creatinine")])
def test_labs_hint_at_a_complication_without_giving_it_away(files, labels, label, code):
    labs = files["labs"][files["labs"].code == code]
    value = pd.to_numeric(labs.value.str.lstrip("<>")).groupby(labs.patient_id).max()
    assert 0.6 < roc_auc_score(labels.label[value.index] == label, value) < 0.92
