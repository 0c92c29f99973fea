"""Dates, amounts and keywords survive every spelling, and an ambiguous one stops the read."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from data.extracts import as_csv, column, money, quality, rows

from clinrisk_cli.errors import UserError

DATES = [
    "%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d%b%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%m/%d/%Y",
    "%-m/%-d/%Y", "%-m/%-d/%y", "%d/%m/%Y", "%d.%m.%Y", "%m%d%Y", "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S-05:00", "%-m/%-d/%Y %-I:%M:%S %p", "%d%b%Y:%H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
]  # fmt: skip
COMMA = str.maketrans(",.", ".,")
AMOUNTS = {
    "plain": "{:.2f}".format,
    "short": lambda paid: f"{paid.normalize():f}",
    "exponent": "{:e}".format,
    "thousands": "{:,.2f}".format,
    "dollars": "${:,.2f}".format,
    "minus first": lambda paid: f"{'-' * (paid < 0)}${abs(paid):,.2f}",
    "brackets": lambda paid: f"({-paid:,.2f})" if paid < 0 else f" {paid:,.2f} ",
    "minus last": lambda paid: f"{abs(paid):.2f}{'-' * (paid < 0)}",
    "typographic minus": lambda paid: f"{paid:.2f}".replace("-", "\u2212"),
    "decimal comma": lambda paid: f"{paid:.2f}".translate(COMMA),
    "thousands points": lambda paid: f"{paid.normalize():,f}".translate(COMMA),
    "euros": lambda paid: f"{paid:,.2f} €".translate(COMMA).replace(".", "\u00a0"),
}


def claims(dates=("2012-01-31",), amounts=("1.00",), delimiter=","):
    lines = [["A", day, paid] for day in dates for paid in amounts]
    return {"claims": as_csv([["patient_id", "service_date", "paid"], *lines], delimiter=delimiter)}


@pytest.mark.parametrize("form", DATES)
def test_dates_survive_their_spelling(read, form):
    draw = random.Random(form)
    times = [datetime(2011, 1, 1) + timedelta(seconds=draw.randrange(10**8)) for _ in range(200)]
    times.append(datetime(2012, 2, 29, 0, 5))
    if "%S" not in form:
        times = [time.replace(hour=0, minute=0, second=0) for time in times]
    window = {"data_start": "2011-01-01", "data_end": "2020-01-01"}
    tables = read(claims([time.strftime(form) for time in times]), **window)
    assert column(tables, "SELECT time FROM events ORDER BY time") == sorted(times)


@pytest.mark.parametrize("form", AMOUNTS)
def test_amounts_survive_their_spelling(read, form):
    draw = random.Random(form)
    amounts = [
        Decimal(draw.randrange(-(10**n), 10**n)) / 100 for n in range(1, 11) for _ in range(20)
    ]
    amounts += [Decimal(1234), Decimal(0)]
    tables = read(claims(amounts=[*map(AMOUNTS[form], amounts)], delimiter=draw.choice(",;")))
    assert column(tables, "SELECT amount FROM events ORDER BY amount") == sorted(amounts)


def test_ambiguous_dates_need_the_setting(read):
    files = claims(["01/02/2012", "03/02/2012"])
    with pytest.raises(UserError, match=r"service_date: '01/02/2012'.*dataset\.dates=day_first"):
        read(files)
    first = "SELECT min(time)::DATE FROM events"
    assert column(read(files, dates="day_first"), first) == [date(2012, 2, 1)]
    assert column(read(files, dates="month_first"), first) == [date(2012, 1, 2)]


def test_an_end_date_settles_the_start_date_beside_it(read):
    tables = read({"coverage": "patient_id,start_date,end_date\nA,01/02/2012,31/03/2012\n"})
    assert rows(tables, "FROM coverage") == [(0, date(2012, 2, 1), date(2012, 3, 31))]


def test_a_column_of_both_date_orders_stops(read):
    with pytest.raises(UserError, match="unreadable service_date"):
        read(claims(["01/20/2012", "01/21/2012", "22/01/2012", "02/01/2012"]))


@pytest.mark.parametrize("text", ["1,234", "1.234"])
def test_ambiguous_amounts_need_the_setting(read, text):
    with pytest.raises(UserError, match=r"dataset\.decimal=comma"):
        read(claims(amounts=[text, "80"]))
    setting = "point" if "," in text else "comma"
    assert quality(read(claims(amounts=[text, "80"]), decimal=setting))["used"] == (2, 1314)


def test_spreadsheet_day_numbers_need_the_setting(read):
    with pytest.raises(UserError, match=r"dataset\.dates=excel"):
        read(claims(["40939"]))
    tables = read(claims(["40939.5"]), dates="excel")
    assert column(tables, "SELECT time FROM events") == [datetime(2012, 1, 31, 12)]


def test_two_digit_birth_years_need_the_setting(read):
    files = {"patients": "patient_id,birth_date\nA,1/31/20\nB,1/31/10\n"}
    with pytest.raises(UserError, match="latest_birth_year"):
        read(files)
    born = column(read(files, latest_birth_year=2012), "SELECT birth_date FROM patients")
    assert born == [date(1920, 1, 31), date(2010, 1, 31)]


def test_sex_and_flags(read):
    people = "patient_id,sex,disabled\n1,M,Y\n2,male,no\n3, Female,TRUE\n4,f,0\n5,U,\n"
    tables = read({"patients": people})
    found = rows(tables, "SELECT sex, disabled FROM patients")
    assert found == [("M", 1), ("M", 0), ("F", 1), ("F", 0), (None, None)]
    assert quality(tables, "patients")["warning: sex not understood, taken as missing"][0] == 1
    with pytest.raises(UserError, match="`values`"):
        read({"patients": "patient_id,sex\n1,1\n2,2\n"})


def test_unreadable_rows_are_set_aside_with_file_line_and_cause(read):
    header, good = "patient_id,service_date,paid,note\n", "A,2012-01-31,1.00,\n"
    faulty = 'A,2012-01-31,2.00,"two\nlines"\n\nA,2012-02-30,5.00,\nA,2012-01-31,n/a,\n'
    faulty += "A,2012-01-31,1,234.50,\n,2012-01-31,7.00,\n"
    files = {"claims/1": header + good * 500, "claims/2": "Title\n" + header + faulty}
    tables = read(files)
    assert rows(tables, "SELECT file, line, cause, text FROM unreadable") == [
        ("claims/2.csv", 6, "unreadable service_date", "2012-02-30"),
        ("claims/2.csv", 7, "unreadable paid", "n/a"),
        ("claims/2.csv", 8, "more cells than the header", None),
        ("claims/2.csv", 9, "no patient_id", None),
    ]
    assert quality(tables)["used"] == (501, money("502.00"))
    assert quality(tables)["set aside: unreadable service_date"] == (1, 5)
    with pytest.raises(UserError, match=r"4 of the 505 .* claims/2.csv, line 6.*max_unreadable"):
        read(files, max_unreadable=0.005)


def labs(*results):
    lines = [["A", f"2012-01-{day:02}", *result] for day, result in enumerate(results, 1)]
    return {"labs": as_csv([["patient_id", "time", "code", "value", "unit"], *lines])}


def test_a_bound_keeps_its_value_and_gets_a_flag(read):
    values = ["<0.1", "> 500", "1.020", "0", "hemolyzed"]
    tables = read(labs(*(("NA", value, "") for value in values)))
    found = rows(tables, "SELECT value, censored FROM coded_events ORDER BY time")
    assert found == [(0.1, 1), (500, 1), (1.02, 0), (0, 0), (None, None)]


def test_a_second_unit_is_converted_or_set_aside(read):
    files = labs(("GLU", 90, "mg/dL"), ("GLU", 99, "MG/DL"), ("GLU", 5, "mmol/L"), ("T", 212, "F"))
    values = "SELECT value FROM events ORDER BY time"
    tables = read(files)
    assert column(tables, values) == [90, 99, 212]
    assert quality(tables, "labs")["set aside: a lab's rarer unit"][0] == 1
    units = {"GLU": {"mg/dL": 1, "mmol/L": 18}, "T": {"C": 1, "F": [5 / 9, -160 / 9]}}
    assert column(read(files, units=units), values) == pytest.approx([90, 99, 90, 100])
