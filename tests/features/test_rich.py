"""The inputs that `features=rich` adds, by hand."""

import numpy as np
import pytest

from clinrisk_cli.commands.config import compose_config

SPAN = ["dataset.data_start=2011-01-01", "dataset.data_end=2012-12-31", "dataset.amounts=line"]
PLAN = {
    "patients": "patient_id,age\nA,50\nB,60\nC,40",
    "coverage": "patient_id,start_date,end_date\nA,2011-01-01,\nB,2011-12-01,\nC,2011-01-01,",
    "claims": """patient_id,service_date,paid_date,paid,setting,dx1
        A,2011-02-01,2011-02-01,1200,inpatient,4280
        A,2011-03-01,2011-03-01,30,office,4019
        A,2011-11-02,2011-11-02,60,office,4019
        A,2011-11-02,2011-11-02,30,office,25000
        A,2011-12-10,2011-12-10,500,emergency,486
        A,2011-12-10,2011-12-20,-500,emergency,486
        A,2011-12-15,2012-01-05,7000,inpatient,486
        B,2011-12-31,2011-12-31,80,office,4019
        C,2012-12-31,2012-12-31,5,office,4019""",
}


@pytest.fixture(scope="module")
def members(work):
    study = ["study=medicaid_pmpm", "features=rich", "period=year", "history=1"]
    return work.examples(*study, *work.write(**PLAN), *SPAN)[0].droplevel(1)


def assert_has(row, expected, prefix=""):
    assert {name: row[prefix + name] for name in expected} == pytest.approx(expected, nan_ok=True)


def test_the_pattern_of_cost(members):
    logs = np.log10(1 + np.array([0, 1200, 30, 0, 0, 0, 0, 0, 0, 0, 90, 0]))
    expected = {"last_1": 0, "last_2": 45, "last_3": 30, "last_6": 15, "last_12": 110}
    expected |= {"highest": 1200, "second": 90, "median": 0, "others": 120 / 11}
    expected |= {"mean_log": logs.mean(), "spread": logs.std()}
    assert_has(members.loc["A"], expected | {"trend": np.polyfit(range(12), logs, 1)[0]}, "cost:")


def test_months_without_coverage_are_unknown(members):
    expected = dict.fromkeys(["last_1", "last_12", "highest", "median"], 80)
    unknown = dict.fromkeys(["second", "others", "spread", "trend"], np.nan)
    assert_has(members.loc["B"], expected | unknown, "cost:")


def test_use_by_setting_leaves_out_the_reversed_and_the_unpaid(members):
    office = {"cost_all": 120, "cost_recent": 90, "costliest": 90, "days_all": 2, "days_recent": 1}
    assert_has(members.loc["A"], office | {"since_last": 60, "since_first": 306}, "use:office:")
    assert_has(members.loc["A"], {"cost_all": 1200, "since_last": 334}, "use:inpatient:")
    assert_has(members.loc["A"], {"cost_all": 1320, "days_all": 3, "since_last": 60}, "use::")
    nothing = {"cost_all": 0, "days_all": 0, "since_last": np.nan}
    assert_has(members.loc["A"], nothing, "use:emergency:")
    assert_has(members.loc["C"], nothing, "use::")


def test_distinct_groups(members):
    expected = {"all": 3, "recent": 2, "codes": 4, "lasting": 1, "new": 1}
    assert_has(members.loc["A"], expected, "groups:diagnosis:")
    assert_has(members.loc["C"], dict.fromkeys(expected, 0), "groups:diagnosis:")


def test_recent_codes(members):
    assert_has(members.loc["A"], {"ccs:98@1": 1, "ccs:108@1": 0, "ccs:122@1": 0}, "recent:")
    assert_has(members.loc["A"], {"ccs:98@1": 2, "ccs:108@1": 1})


def test_the_course_of_a_lab(work):
    tables = work.write(
        patients="patient_id,age\nA,50\nB,60",
        labels="patient_id,index_time,label\nA,2012-01-03,1\nB,2012-01-03,0",
        labs="""patient_id,time,code,value
            A,2012-01-01 00:00,k,4
            A,2012-01-01 12:00,k,2
            A,2012-01-02 06:00,k,9
            A,2012-01-02 18:00,k,5
            A,2012-01-03 00:00,k,50
            B,2012-01-01 06:00,k,7""",
    )
    study = ["study=acute_complications", "features=rich", "history=2", *tables]
    a, b = (row for _, row in work.examples(*study, *SPAN[:2])[0].iterrows())
    values, ago = [4, 2, 9, 5], np.array([48, 36, 18, 6])
    expected = {f"{p}th_percentile": np.percentile(values, p) for p in (10, 25, 50, 75, 90)}
    expected["mean_favouring_the_recent"] = np.average(values, weights=0.5 ** (ago / 6))
    expected |= {"last_less_the_median": 0.5, "mean_jump_between_results": 13 / 3, "total": 20}
    expected |= {"later_half_less_the_earlier": 4, "total_in_the_last_24_hours": 14}
    expected |= {"highest_in_the_last_24_hours": 9, "highest_in_the_last_12_hours": 5}
    assert_has(a, expected, "lab:k:")
    unknown = ["mean_jump_between_results", "lowest_in_the_last_24_hours"]
    assert_has(b, {"90th_percentile": 7} | dict.fromkeys(unknown, np.nan), "lab:k:")


def test_earlier_visits_by_level_and_diagnosis(work):
    tables = work.write(
        patients="patient_id,age\nP,50",
        providers="provider_id,level\nA,clinic\nB,hospital",
        claims="""patient_id,service_date,paid,provider_id,dx1
            P,2012-01-01,1,A,4019
            P,2012-01-11,1,B,4019
            P,2012-01-21,1,A,4659
            P,2012-01-31,1,B,4019""",
    )
    visits = work.examples("study=hospital_choice", "features=rich", *tables, *SPAN)[0]
    expected = {"since:any:clinic": 10, "since:any:hospital": 20, "since:same:clinic": 30}
    assert_has(visits.iloc[3], expected | {"share:same:hospital": 0.5})
    assert_has(visits.iloc[2], {"since:same:clinic": np.nan, "share:same:clinic": np.nan})
    assert_has(visits.iloc[1], {"since:any:hospital": np.nan, "share:same:hospital": 0})


@pytest.mark.parametrize(
    ("more", "features"),
    [
        ([], "rich"),
        (["dataset=physionet2012", "dataset.path=."], "rich"),
        (["features=standard"], "standard"),
        (["protocol=paper"], "paper"),
    ],
)
def test_auto_takes_rich_inputs_unless_told_otherwise(more, features):
    cfg = compose_config("train", ["study=acute_complications", "model=auto", *more])
    assert cfg.features.set == features
