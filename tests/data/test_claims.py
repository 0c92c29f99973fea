"""Copies, versions, reversals and header amounts, and the account that results."""

import random
from collections import Counter
from datetime import datetime
from decimal import Decimal

import pytest
from data.extracts import as_csv, column, paid, quality, rows

from clinrisk_cli.errors import UserError

HEADER = [
    "patient_id",
    "claim_id",
    "line",
    "version",
    "service_date",
    "paid_date",
    "paid",
    "setting",
]


REMARKS = "note", "warning"


def line(amount, paid_in=1, version=1, *, number=1, claim="C", patient="A", setting="office"):
    return [patient, claim, number, version, "2012-01-05", f"2012-{paid_in:02}-20", amount, setting]


def table(*lines):
    return as_csv([HEADER, *lines])


def seen(tables, time):
    """The dollars and the count of claims that are inputs at a time."""
    return rows(
        tables,
        f"""SELECT coalesce(sum(amount), 0), coalesce(sum(sign), 0) FROM events
        WHERE known_at < '{time}' AND (superseded_at IS NULL OR superseded_at >= '{time}')""",
    )[0]


NETS = {
    "a copy": ([line(100), line(100)], 100),
    "a later version": ([line(100), line(80, 3, 2)], 80),
    "a version that voids": ([line(100), line(0, 3, 2)], 0),
    "a version in another setting": ([line(100), line(80, 3, 2, setting="inpatient")], 80),
    "paid again": ([line(100), line(80, 3)], 80),
    "a reversal": ([line(100), line(-100)], 0),
    "a copy of a reversal": ([line(100), line(-100, 2), line(-100, 2)], 0),
    "a reversal as a version": ([line(100), line(-100, 2, 2)], 0),
    "reversed and paid again at once": ([line(100), line(-100), line(100)], 100),
    "reversed and corrected at once": ([line(100), line(-100), line(80)], 80),
    "reversed and paid again later": ([line(100), line(-100, 2), line(100, 2)], 100),
    "reversed and replaced": ([line(100), line(-100, 2, 2), line(80, 2, 2)], 80),
    "the replacement reversed": ([line(100), line(100, 2, 2), line(-100, 3, 2)], 0),
    "reversed twice": ([line(100), line(-100, 2), line(100, 2), line(-100, 2)], 0),
    "an adjustment": ([line(100), line(-20, 2)], 80),
    "an adjustment, then a version": ([line(100), line(-20, 2), line(90, 3, 2)], 90),
    "two lines": ([line(100), line(50, number=2)], 150),
    "one id for two patients": ([line(100), line(100, patient="B")], 200),
    "one id in two settings": ([line(100), line(70, setting="dental")], 170),
    "no id": ([line(100, claim=""), line(100, claim="")], 200),
}


@pytest.mark.parametrize("case", NETS)
def test_what_a_claim_nets_to(read_claims, case):
    lines, net = NETS[case]
    tables = read_claims(table(*lines))
    assert paid(tables) == quality(tables)["used"][1] == net


def test_overlapping_files_count_once(read_claims):
    lines = [line(100), line(-100), line(100), line(30, claim="D")]
    tables = read_claims({"claims/1": table(*lines), "claims/2": table(*lines, line(5, claim="E"))})
    assert paid(tables) == 135
    assert quality(tables)["set aside: copy of another row"] == (4, 130)


def test_without_line_numbers_different_rows_are_all_counted_with_a_warning(read_claims):
    claims = "patient_id,claim_id,service_date,paid\nA,C,2012-01-05,100\nA,C,2012-01-05,80\n"
    tables = read_claims({"claims/1": claims, "claims/2": claims})
    (warning,) = (sums for check, sums in quality(tables).items() if "share a claim id" in check)
    assert warning == quality(tables)["used"] == (2, 180)


def test_inputs_see_the_version_known_at_the_time(read_claims):
    tables = read_claims(table(line(100), line(80, 3, 2), line(-80, 5, 2)))
    times = ["2012-01-10", "2012-02-01", "2012-04-01", "2012-06-01"]
    assert [seen(tables, time) for time in times] == [(0, 0), (100, 1), (80, 1), (0, 0)]


def test_a_reversal_flagged_by_a_type_column(read_claims):
    claims = (
        "patient_id,claim_id,service_date,paid,type\nA,1,2012-01-05,90,P\nA,2,2012-01-05,90,R\n"
    )
    flag = {"column": "type", "values": {"R": "yes", "P": "no"}}
    tables = read_claims(claims, tables={"claims": {"columns": {"reversal": flag}}})
    assert rows(tables, "SELECT amount, sign FROM events ORDER BY 1") == [(-90, -1), (90, 1)]


def test_a_claim_is_known_at_the_latest_of_its_dates(read_claims):
    claims = "patient_id,service_date,end_date,paid_date,paid\n"
    claims += "A,2012-03-30,2012-04-02,,1\nA,2012-03-30,2012-04-02,2012-05-01,2\n"
    claims += "A,2012-03-30,,9999-12-31,3\n"
    known = column(read_claims(claims), "SELECT known_at FROM events ORDER BY amount")
    assert known == [datetime(2012, 4, 2), datetime(2012, 5, 1), datetime(2012, 3, 30)]


def test_a_header_amount_needs_the_setting_and_counts_once(read_claims):
    stay = [line(900, number=number, setting="inpatient") for number in (1, 2, 3)]
    visit = [line(20, number=number, claim="D") for number in (1, 2)]
    claims = {"claims/1": table(*stay, *visit), "claims/2": table(*stay[1:])}
    with pytest.raises(UserError, match=r"'inpatient' claims.*dataset\.amounts=header"):
        read_claims(claims)
    tables = read_claims(claims, amounts={"inpatient": "header"})
    assert quality(tables)["read"] == (7, 940)
    assert quality(tables)["used"] == (5, 940)
    assert paid(read_claims(claims, amounts="line")) == 2740


def test_a_new_version_of_a_header_replaces_every_line(read_claims):
    lines = [line(900, number=n) for n in (1, 2)] + [line(700, 2, 2, number=n) for n in (2, 3)]
    assert paid(read_claims(table(*lines), amounts="header")) == 700


def test_lines_with_different_amounts_are_no_header(read_claims):
    lines = [line(amount, number=number) for number, amount in enumerate((10, 10, 50))]
    assert paid(read_claims(table(*lines), amounts="header")) == 70


def test_header_amounts_are_found_among_many_claims_paid_by_line(read_claims):
    stays = [line(900, number=n, claim=f"S{c}") for c in range(10) for n in range(4)]
    visits = [line(20 + n, number=n, claim=f"V{c}") for c in range(50) for n in range(2)]
    with pytest.raises(UserError, match=r"dataset\.amounts"):
        read_claims(table(*stays, *visits))


def tangled_lines(draw):
    return [
        line(
            draw.choice((100, 100, 80, -100, -100, -80, -20, 0)),
            *(draw.randint(1, 4), draw.randint(1, 2)),
            number=draw.randint(1, 2),
            claim=draw.randrange(120),
        )
        for _ in range(900)
    ]


@pytest.mark.parametrize("amounts", ["line", "header"])
def test_neither_row_order_nor_later_rows_change_the_inputs(read_claims, amounts):
    draw = random.Random(amounts)
    lines = tangled_lines(draw)
    visible = """SELECT visit, known_at, amount, sign FROM events WHERE known_at < '2012-03-01'
        AND (superseded_at IS NULL OR superseded_at >= '2012-03-01') ORDER BY ALL"""
    tables = read_claims(table(*lines), amounts=amounts)
    shuffled = read_claims(table(*draw.sample(lines, len(lines))), amounts=amounts)
    assert rows(shuffled, "FROM events ORDER BY ALL") == rows(tables, "FROM events ORDER BY ALL")
    earlier = read_claims(table(*(row for row in lines if row[5] < "2012-03")), amounts=amounts)
    assert rows(earlier, visible) == rows(tables, visible) != []


@pytest.mark.parametrize("seed", range(5))
def test_a_dirty_table_reconciles_rule_by_rule(read_claims, seed):
    draw = random.Random(seed)
    lines, number, dollars = [], Counter(), Counter()

    def add(verdict, row, amount):
        lines.append(row)
        for check in ("read", f"set aside: {verdict}" if verdict else "used"):
            number[check] += 1
            dollars[check] += amount

    for claim in range(400):
        amount = Decimal(draw.randrange(1, 10**7)) / 100
        row = line(draw.choice(("{}", "${:,}")).format(amount), claim=claim)
        fault = draw.randrange(12)
        if fault == 0:
            add("unknown member", ["Z", *row[1:]], amount)
        elif fault == 1:
            add("outside coverage", [*row[:4], "2013-01-05", *row[5:]], amount)
        elif fault == 2:
            add("unreadable service_date", [*row[:4], "soon", *row[5:]], amount)
        elif fault == 3:
            add("unreadable paid", line("about 5", claim=claim), 0)
        elif fault == 4:
            add("replaced by a later version", row, amount)
            add(None, line(amount + 1, 2, 2, claim=claim), amount + 1)
        else:
            add(None, row, amount)
            if fault == 5:
                add("copy of another row", row, amount)
            elif fault == 6:
                add(None, line(f"({amount})", 2, claim=claim), -amount)
    draw.shuffle(lines)
    cut = draw.randrange(len(lines))
    files = {"claims/1": table(*lines[:cut]), "claims/2": table(*lines[cut:])}
    tables = read_claims(files, max_unreadable=1)
    found = {
        check: sums for check, sums in quality(tables).items() if not check.startswith(REMARKS)
    }
    assert found == {check: (number[check], dollars[check]) for check in number}
    assert paid(tables) == dollars["used"]
    is_many = number["set aside: unknown member"] > 0.05 * len(lines)
    assert any("without a member" in check for check in quality(tables)) == is_many


def test_a_rare_claim_type_that_repeats_amounts_is_seen_in_a_sample(read_claims, monkeypatch):
    monkeypatch.setattr("clinrisk_cli.data.claims.PATTERN_LINES", 100)
    head = "patient_id,claim_id,line,setting,service_date,paid\n"
    visits = "".join(f"A,v{n // 2},{n % 2},office,2012-01-31,{n + 1}\n" for n in range(2000))
    stay = "".join(f"A,s,{n},inpatient,2012-01-31,900\n" for n in range(3))
    assert paid(read_claims(head + visits)) == 2000 * 2001 / 2
    with pytest.raises(UserError, match="1 of 1 'inpatient' claims"):
        read_claims(head + visits + stay)
    even = "".join(f"A,v{n // 2},{n % 2},office,2012-01-31,5\n" for n in range(2000))
    with pytest.raises(UserError, match=r"\b(\d\d) of \1 'office' claims"):
        read_claims(head + even)
