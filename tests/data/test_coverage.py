"""Patients, coverage spans, and the first and last complete month."""

import random
from datetime import date, timedelta

import pytest
from data.extracts import PATIENTS, as_csv, quality, rows

SPANS = ["patient_id", "start_date", "end_date"]
CLAIMS = ["patient_id", "service_date", "paid"]


def test_spans_cover_the_same_days_once(read):
    draw, first = random.Random(0), date(2012, 1, 1)
    spans = [(draw.randrange(40), draw.randrange(300), draw.randrange(60)) for _ in range(150)]
    spans += spans[:20]
    lines = [[f"{p:02}", first + timedelta(a), first + timedelta(a + n)] for p, a, n in spans]
    tables = read({"coverage": as_csv([SPANS, *lines])})
    found = rows(
        tables, "SELECT patient_id, start_date, end_date FROM coverage NATURAL JOIN patients"
    )
    days = [(int(p), d) for p, a, b in found for d in range((a - first).days, (b - first).days + 1)]
    assert sorted(days) == sorted({(p, d) for p, a, n in spans for d in range(a, a + n + 1)})


def test_an_open_span_runs_to_the_data_end_or_death(read):
    files = {
        "patients": "patient_id,death_date\nA,\nB,2012-03-10\nC,9999-12-31\n",
        "coverage": as_csv(
            [SPANS, ["A", "2012-01", ""], *([p, "2012-01-01", "9999-12-31"] for p in "BC")]
        ),
        "claims": as_csv(
            [CLAIMS, ["A", "2012-06-05", 1], ["B", "2012-04-01", 2], ["A", "2099-01-01", 4]]
        ),
    }
    tables = read(files)
    assert rows(tables, "SELECT end_date FROM coverage ORDER BY patient") == [
        (date(2012, 6, 30),),
        (date(2012, 3, 10),),
        (date(2012, 6, 30),),
    ]
    assert (tables.data_start, tables.data_end) == (date(2012, 1, 1), date(2012, 6, 30))
    assert quality(tables)["set aside: outside coverage"] == (1, 2)
    assert quality(tables)["set aside: after the data end"] == (1, 4)
    assert read(files, data_end="2012-12-31").data_end == date(2012, 12, 31)


def test_a_claim_counts_if_any_day_of_its_month_is_covered(read):
    claims = [
        ["A", "2012-01-05", 1],
        ["A", "2012-03-25", 2],
        ["A", "2012-02-05", 4],
        ["Z", "2012-01-05", 8],
    ]
    spans = [
        ["A", "2012-01-15", "2012-01-20"],
        ["A", "2012-01-25", "2012-01-26"],
        ["A", "2012-03-01", "2012-03-02"],
    ]
    tables = read(
        {
            "patients": PATIENTS,
            "coverage": as_csv([SPANS, *spans]),
            "claims": as_csv([CLAIMS, *claims]),
        }
    )
    assert quality(tables)["used"] == (2, 3)
    assert quality(tables)["set aside: outside coverage"] == (1, 4)
    assert quality(tables)["set aside: unknown member"] == (1, 8)


def test_a_patient_is_described_by_the_earliest_row(read):
    people = "patient_id,year,region,race,death_date\nA,2013-01-01,a,white,2013-05-01\n"
    people += "A,2012-01-01,z,,\n"
    tables = read({"patients": people}, tables={"patients": {"columns": {"as_of": "year"}}})
    assert rows(tables, "SELECT region, race, death_date FROM patients") == [
        ("z", None, date(2013, 5, 1))
    ]
    assert any("disagree" in check for check in quality(tables, "patients"))


def plan(rate, members=lambda month: range(200), start="2012-01-01", last_day=None):
    """Two years of claims: `rate(month)` a member and month, for the members of that month."""
    draw, spans, claims = random.Random(1), [], []
    for month in range(24):
        first = date(2012 + month // 12, month % 12 + 1, 1)
        spans += [[member, first, first + timedelta(27)] for member in members(month)]
        for member in members(month):
            for _ in range(4):
                day = first + timedelta(draw.randrange(28))
                if draw.random() < rate(month) / 4 and day <= (last_day or day):
                    claims.append([member, day, 10])
    spans += [[member, start, "2012-01-01"] for member in members(0)]
    spans += [[member, "2014-01-01", ""] for member in members(23)]
    return {"coverage": as_csv([SPANS, *spans]), "claims": as_csv([CLAIMS, *claims])}


def steady(month):
    return 2


WINDOWS = {
    "steady": (plan(steady), "2012-01-01", "2013-12-31"),
    "filling up": (plan(lambda m: {22: 1.2, 23: 0.3}.get(m, 2)), "2012-01-01", "2013-10-31"),
    "stragglers": (plan(lambda m: 2 if m < 17 else 0.02), "2012-01-01", "2013-05-31"),
    "thinning out": (plan(lambda m: min(2, 2 - 0.17 * (m - 13))), "2012-01-01", "2013-03-31"),
    "drawn on the 23rd": (plan(steady, last_day=date(2013, 12, 23)), "2012-01-01", "2013-11-30"),
    "growing": (plan(steady, lambda m: range(20 + 20 * m)), "2012-01-01", "2013-12-31"),
    "shrinking": (plan(steady, lambda m: range(500 - 20 * m)), "2012-01-01", "2013-12-31"),
    "a dip on the way": (plan(lambda m: 0.8 if m == 15 else 2), "2012-01-01", "2013-12-31"),
    "covered for years before": (plan(steady, start="2005-01-01"), "2012-01-01", "2013-12-31"),
    "a few early claims": (plan(lambda m: 2 if m > 2 else 0.03), "2012-04-01", "2013-12-31"),
    "a handful": (plan(lambda m: 0.01 * (m in (4, 9, 20))), "2012-01-01", "2013-09-30"),
}


@pytest.mark.parametrize("case", WINDOWS)
def test_the_complete_months_are_found_from_the_volume(read, case):
    files, start, end = WINDOWS[case]
    tables = read(files)
    assert (str(tables.data_start), str(tables.data_end)) == (start, end)
    spans = rows(
        tables, "SELECT min(start_date)::VARCHAR, max(end_date) <= '" + end + "' FROM coverage"
    )
    assert spans == [(start, True)]


def test_pharmacy_that_ends_early_ends_the_data(read):
    fills = plan(lambda month: 1 if month < 18 else 0)["claims"].replace(
        "service_date", "fill_date"
    )
    assert read(plan(steady) | {"pharmacy": fills}).data_end == date(2013, 6, 30)


def test_pharmacy_that_starts_late_is_a_warning(read):
    fills = plan(lambda month: 1 if month > 5 else 0)["claims"].replace("service_date", "fill_date")
    tables = read(plan(steady) | {"pharmacy": fills})
    assert any("starts later" in check for check in quality(tables, "pharmacy"))
    assert tables.claim_types == ("medical", "pharmacy")
