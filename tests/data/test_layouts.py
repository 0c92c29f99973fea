"""The built-in layouts: on the public data as it lies, and on what that data lacks."""

import csv
import io
from datetime import date, datetime

import pandas as pd
import pytest
from data.extracts import column, load, money, quality, rows


@pytest.fixture
def public(public_data, tmp_path):
    return lambda layout, folder: load(public_data / folder, tmp_path, layout)


def count(tables, table):
    return column(tables, f"SELECT count(*) FROM {table}")[0]


def test_meps(public, public_data):
    tables = public("meps", "meps")
    read = [quality(tables, table)["read"] for table in ("visits", "other_care")]
    assert [*map(sum, zip(*read, strict=True))] == [830_470, money("391254105.84")]
    assert (tables.data_start, tables.data_end) == (date(2011, 1, 1), date(2014, 12, 31))
    adults = "JOIN patients USING (patient) WHERE age BETWEEN 18 AND 65"
    with (public_data.parent / "expected/meps_years.csv").open() as file:
        for expected in csv.DictReader(file):
            year = expected["year"]
            covered = f"{year} BETWEEN year(start_date) AND year(end_date)"
            assert count(tables, f"coverage {adults} AND {covered}") == int(expected["members"])
            paid = f"SELECT sum(amount) FROM events {adults} AND year(time) = {year}"
            assert column(tables, paid) == [money(expected["paid"])]


def test_desynpuf_as_cms_zips_it(public):
    tables = public("desynpuf", "desynpuf_sample1")
    assert count(tables, "patients") == 116_352
    assert quality(tables, "inpatient")["read"] == (66_773, 639_260_180)
    assert (tables.data_end, tables.claim_types) == (date(2009, 12, 31), ("inpatient",))


@pytest.mark.parametrize(("folder", "people"), [("desynpuf_500", 500), ("desynpuf_headers", 2)])
def test_desynpuf_with_all_five_file_types(public, folder, people):
    tables = public("desynpuf", folder)
    assert count(tables, "patients") == people
    assert tables.claim_types == ("carrier", "inpatient", "outpatient", "pharmacy")


def test_tuva(public):
    tables = public("tuva", "tuva")
    assert count(tables, "patients") == 100
    assert quality(tables)["read"] == (6075, money("516261.45"))


def test_synthea(public):
    tables = public("synthea", "synthea")
    assert (count(tables, "patients"), quality(tables, "encounters")["read"][0]) == (115, 8181)
    assert count(tables, "(SELECT DISTINCT provider[:36] FROM providers)") == 262
    assert count(tables, "(SELECT DISTINCT level FROM providers)") == 4


def test_omop_5_3(public):
    tables = public("omop", "omop_gibleed")
    assert count(tables, "patients") == count(tables, "coverage") == 2694
    bleeds = """SELECT label, count(DISTINCT patient) FROM coded_events NATURAL JOIN code_groups
        WHERE name = 'condition:192671' GROUP BY ALL"""
    assert rows(tables, bleeds) == [("Gastrointestinal hemorrhage", 479)]


def test_omop_5_4(public):
    tables = public("omop", "omop_synthea")
    assert (count(tables, "patients"), count(tables, "patients WHERE death_date NOTNULL")) == (
        28,
        3,
    )


def test_meds(public):
    tables = public("meds", "meds_mimic_demo")
    assert count(tables, "patients") == count(tables, "splits") == 100
    assert quality(tables, "events")["read"][0] == 916_166


def test_adherer(public):
    tables = public("adherer", "adherer")
    assert (count(tables, "patients"), count(tables, "coded_events")) == (16, 1794)


def test_physionet(public):
    tables = public("physionet2012", "physionet2012")
    assert (count(tables, "patients"), count(tables, "labels WHERE label = '1'")) == (12_000, 1707)
    assert quality(tables, "labs")["set aside: no parameter"][0] == 2403
    last = column(tables, "SELECT max(known_at) FROM events")
    assert (
        last == column(tables, "SELECT DISTINCT index_time FROM labels") == [datetime(2000, 1, 3)]
    )
    assert tables.includes_index_time


def test_physionet_unpacked(read):
    stay = "Time,Parameter,Value\n00:00,HR,70\n00:00,Age,54\n00:00,Gender,-1\n30:15,Weight,81\n"
    outcomes = "RecordID,Survival,In-hospital_death\n132539,3,1\n"
    tables = read({"set-a/132539.txt": stay, "Outcomes-a.txt": outcomes}, "physionet2012")
    assert rows(tables, "SELECT patient_id, age, sex, weight FROM patients") == [
        ("132539", 54, None, None)
    ]
    assert rows(tables, "SELECT time, code, value FROM coded_events ORDER BY ALL") == [
        (datetime(2000, 1, 1), "HR", 70),
        (datetime(2000, 1, 2, 6, 15), "Weight", 81),
    ]


def test_an_omop_cost_is_joined_through_its_event(read):
    files = {
        "person": "person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth,"
        "race_concept_id\n1,8507,1950,,,0\n2,8532,1960,2,3,8516\n",
        "observation_period": "person_id,observation_period_start_date,"
        "observation_period_end_date\n1,2012-01-01,2012-12-31\n2,2012-01-01,2012-12-31\n",
        "visit_occurrence": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,"
        "visit_end_date\n5,1,9201,2012-03-30,2012-04-02\n",
        "drug_exposure": "drug_exposure_id,person_id,drug_concept_id,drug_exposure_start_date,"
        "visit_occurrence_id\n5,2,1118084,2012-05-01,9\n",
        "measurement": "measurement_id,person_id,measurement_concept_id,measurement_date\n"
        "5,2,3006322,2012-05-01\n",
        "cost": "cost_event_id,cost_domain_id,total_paid,paid_by_payer\n"
        "5,Visit,900,800\n5,Drug,30,\n",
    }
    tables = read(files, "omop")
    costs = "SELECT patient, known_at::DATE, setting, amount FROM events WHERE amount NOTNULL"
    assert sorted(rows(tables, costs)) == [
        (0, date(2012, 4, 2), "inpatient", 800),
        (1, date(2012, 5, 1), "pharmacy", 30),
    ]


def parquet(**columns):
    file = io.BytesIO()
    pd.DataFrame(columns).to_parquet(file)
    return file.getvalue()


def test_meds_labels_and_splits(read):
    born, noon = datetime(1950, 1, 1), datetime(2020, 1, 1, 12)
    ids = [1234567890123456789, 2]
    files = {
        "data/train/0.parquet": parquet(
            subject_id=ids, time=[born, noon], code=["MEDS_BIRTH", "X"]
        ),
        "labels/0.parquet": parquet(
            subject_id=ids, prediction_time=[noon, noon], boolean_value=[True, False]
        ),
        "metadata/subject_splits.parquet": parquet(subject_id=ids, split=["tuning", "held_out"]),
    }
    tables = read(files, "meds")
    query = """SELECT patient_id, birth_date, index_time, label, split
        FROM patients NATURAL JOIN labels NATURAL JOIN splits ORDER BY ALL"""
    assert rows(tables, query) == [
        (str(ids[0]), born.date(), noon, "1", "validation"),
        ("2", None, noon, "0", "test"),
    ]
    assert tables.includes_index_time
