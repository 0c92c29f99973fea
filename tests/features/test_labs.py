import numpy as np
import pytest

TABLES = {
    "patients": "patient_id,age\nA,50\nB,60",
    "labels": "patient_id,index_time,label\nA,2012-01-04,1\nB,2012-01-04,0",
    "labs": """patient_id,time,code,value
        A,2011-12-31 23:59,k,99
        A,2012-01-01 00:00,k,4
        A,2012-01-01 12:00,k,2
        A,2012-01-03 12:00,k,9
        A,2012-01-04 00:00,k,50
        B,2012-01-02 06:00,na,140""",
    "claims": """patient_id,service_date,paid,dx1
        A,2009-03-01,1,425.4
        B,2011-03-01,1,425.3
        B,2012-01-04,1,428.0""",
}


def inputs(work, *more):
    span = ["dataset.data_start=2009-01-01", "dataset.data_end=2012-12-31"]
    study = ["study=acute_complications", "features=standard", *work.write(**TABLES), *span]
    return work.examples(*study, *more)[0].droplevel(1)


def test_daily_values_and_summaries_by_hand(work):
    a, b = (row for _, row in inputs(work).iterrows())
    np.testing.assert_array_equal([a[f"lab:k@{ago}"] for ago in (3, 2, 1)], [3, np.nan, 9])
    expected = {
        "first": 4,
        "last": 9,
        "lowest": 2,
        "highest": 9,
        "mean": 5,
        "count": 3,
        "change": 5,
    }
    expected |= {"hours_since_the_last": 12, "count_in_part_1_of_3": 2}
    expected["slope_an_hour"] = np.polyfit([0, 12, 60], [4, 2, 9], 1)[0]
    assert {name: a[f"lab:k:{name}"] for name in expected} == pytest.approx(expected)
    assert b["lab:k:count"] == 0
    assert b[["lab:k:last", "lab:na:slope_an_hour"]].isna().all()


def test_a_window_that_includes_its_end(work):
    a = inputs(work, "dataset.includes_index_time=true").loc["A"]
    np.testing.assert_array_equal([a[f"lab:k@{ago}"] for ago in (3, 2, 1)], [3, np.nan, 29.5])


def test_charlson_conditions_count_if_known_by_then(work):
    assert inputs(work)["had:Congestive heart failure"].to_dict() == {"A": 1, "B": 0}
