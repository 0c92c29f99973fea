"""What a user's own YAML can describe, and what it says of a mistake in one."""

import io
from datetime import date, datetime

import pandas as pd
import pytest
from data.extracts import column, dataset, quality, rows

from clinrisk_cli.errors import UserError

RESULTS = """SELECT patient_id, time, code, value
    FROM coded_events JOIN patients USING (patient) ORDER BY ALL"""


def test_one_row_a_patient_without_a_header(read):
    table = {"files": "heart.data", "header": ["age", "chol", "pain", "zip", "sick"]}
    row = {"patient_id": {"sql": "file_row"}}
    tables = read(
        {"heart.data": "63,233,typical,02134,0\n67,?,none,10001,1\n"},
        None,
        missing="?",
        tables={
            "patients": table
            | {"columns": row | {"age": "age"}, "fields": ["chol", "pain", "zip"]},
            "labels": table | {"columns": row | {"label": "sick"}},
        },
    )
    assert tables.static_fields == ("chol", "pain", "zip")
    query = "SELECT patient_id, age, chol, pain, zip, label FROM patients NATURAL JOIN labels"
    assert sorted(rows(tables, query)) == [
        ("1", 63, 233, "typical", "02134", "0"),
        ("2", 67, None, "none", "10001", "1"),
    ]


def test_wide_labs_with_the_id_on_the_first_row_only(read):
    sheet = io.BytesIO()
    lines = [[7, "2020-01-31", 1.5, None], [None, "2020-02-01", "<1", 140], [None] * 4]
    frame = pd.DataFrame([*lines, [8, "2020-02-02", None, 135]], columns=["ID", "At", "CRP", "Na+"])
    frame.to_excel(sheet, index=False, engine="openpyxl")
    columns = {"patient_id": {"column": "ID", "fill_down": True}, "time": "At"}
    labs = {"columns": columns, "wide": {"lab": ["CRP", "Na+"]}}
    assert rows(read({"labs.xlsx": sheet.getvalue()}, None, tables={"labs": labs}), RESULTS) == [
        ("7", datetime(2020, 1, 31), "CRP", 1.5),
        ("7", datetime(2020, 2, 1), "CRP", 1),
        ("7", datetime(2020, 2, 1), "Na+", 140),
        ("8", datetime(2020, 2, 2), "Na+", 135),
    ]


@pytest.mark.parametrize("stays", [2, 120])  # many files are read as one
def test_a_file_for_each_stay_in_elapsed_hours(read, stays):
    text = "HR|Age|Hour|Sepsis\n{}|60|1|0\n\nNaN|60|2.5|1\n"
    files = {f"stays/p{number:03}.psv": text.format(70 + number) for number in range(stays)}
    files["stays/p001.psv"] += "80|60|later|1"
    who = {"patient_id": {"from_file": r"p(\d+)"}}
    when = who | {"time": "Hour"}
    outcome = {"columns": when, "codes": {"outcome": {"column": "Sepsis", "when": 1}}}
    tables = read(
        files,
        None,
        elapsed="hours",
        missing="NaN",
        max_unreadable=0.5,
        tables={
            "patients": {"files": "stays", "columns": who | {"age": "Age"}},
            "labs": {"files": "stays", "columns": when, "wide": {"lab": "HR"}},
            "hours": {"files": "stays", **outcome},
        },
    )
    assert column(tables, "SELECT age FROM patients") == [60] * stays
    assert rows(tables, RESULTS)[2:4] == [
        ("001", datetime(2000, 1, 1, 1), "HR", 71),
        ("001", datetime(2000, 1, 1, 2, 30), "Sepsis", None),
    ]
    assert set(rows(tables, "SELECT file, line FROM unreadable")) == {("stays/p001.psv", 5)}


def test_composite_keys_stamped_columns_sums_and_rules(read):
    files = {
        "y12": "plan,member,yr,mo,paid12_1,paid12_2,status\n"
        "1,7,2012,3,10,5,paid\n1,7,2012,4,9,,denied\n",
        "y13": "plan,member,yr,mo,paid13_1,status\n2,7,2013,1,20,paid\n",
    }
    columns = {"patient_id": ["plan", "member"], "time": ["yr", "mo"]}
    columns["amount"] = {"match": r"paid\d\d_\d"}
    claims = {"files": "y*", "columns": columns, "set_aside": {"denied": "status = 'denied'"}}
    tables = read(files, None, tables={"claims": claims})
    query = "SELECT patient_id, time::DATE, amount FROM events NATURAL JOIN patients ORDER BY ALL"
    assert rows(tables, query) == [("1-7", date(2012, 3, 1), 15), ("2-7", date(2013, 1, 1), 20)]
    assert quality(tables)["set aside: denied"] == (1, 9)


def test_lines_take_their_patient_from_a_header_file(read):
    files = {
        "headers": "claim,member,day\n1,A,2012-01-05\n1,A,2012-01-05\n",
        "claims": "claim,paid\n1,10\n1,20\n2,40\n",
    }
    columns = {"patient_id": "headers_member", "time": "headers_day", "amount": "paid"}
    tables = {
        "headers": {"kind": "lookup", "columns": {"key": "claim"}, "fields": ["member", "day"]},
        "claims": {"join": {"headers": "claim"}, "columns": columns},
    }
    found = quality(read(files, None, tables=tables, max_unreadable=0.5))
    assert (found["read"], found["used"]) == ((3, 70), (2, 30))


def test_other_columns_are_listed_and_left_out(read):
    tables = read({"patients": "patient_id,sex,ssn,next_year_cost\nA,F,123,9\n", "claims_2": ""})
    assert "note: files left out: claims_2.csv" in quality(tables, "folder")
    assert tables.static_fields == ("sex",)
    assert "note: columns left out: next_year_cost, ssn" in quality(tables, "patients")


MISTAKES = {
    "Did you mean 'data_end'": {"dataend": "2012-01-01"},
    "dataset.data_end cannot be 'soon'": {"data_end": "soon"},
    "Did you mean 'day_first'": {"dates": "dayfirst"},
    "Did you mean 'header'": {"amounts": "headers"},
    "try utf-8": {"encoding": "klingon"},
    "with the factor 1": {"units": {"GLU": {"mmol/L": 18}}},
    "Did you mean 'paid_date'": {"tables": {"claims": {"columns": {"paiddate": "x"}}}},
    "not a regular expression": {"tables": {"claims": {"codes": {"dx": {"match": "("}}}}},
    "Give it another name": {"tables": {"claims": {"fields": ["sign"]}}},
    "join cannot be 'other'": {"tables": {"claims": {"join": {"other": "id"}}}},
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistaken_setting_is_named(tmp_path, message):
    with pytest.raises(UserError, match=message):
        dataset(tmp_path, **MISTAKES[message])


def test_a_mistake_in_sql_is_named(read):
    with pytest.raises(UserError, match=r"yaer.*dataset\.tables\.patients"):
        read(
            {"patients": "patient_id,year\nA,1970\n"},
            tables={"patients": {"columns": {"age": {"sql": "2012 - yaer::INTEGER"}}}},
        )


def test_a_marked_folder_is_simulated(tmp_path):
    assert not dataset(tmp_path).simulated
    (tmp_path / "SIMULATED.txt").touch()
    assert dataset(tmp_path).simulated
