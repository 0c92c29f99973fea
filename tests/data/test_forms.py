"""The same table, saved in each way that people and programs save it, reads the same."""

import bz2
import gzip
import io
import struct
import tarfile
import zipfile
from datetime import date, datetime

import pandas as pd
import pytest
from data.extracts import COVERAGE, PATIENTS, as_csv, column, money, paid, quality, rows

from clinrisk_cli.data import files, scans
from clinrisk_cli.errors import UserError

HEADER = ["patient_id", "service_date", "paid", "dx1", "setting"]
ROWS = [
    ["A", "2012-01-31", "1234.50", "250.00", "médecin"],
    ["B", "2012-02-01", "-12.00", "E11.9", "office, urgent"],
    ["B", "2012-03-05", "3.00", "0117", "office"],
]
EXPECTED = [
    ("A", datetime(2012, 1, 31), money("1234.50"), "25000", "médecin"),
    ("B", datetime(2012, 2, 1), money("-12.00"), "E119", "office, urgent"),
    ("B", datetime(2012, 3, 5), money("3.00"), "0117", "office"),
]
TABLE = [HEADER, *ROWS]
CLEAN = as_csv(TABLE)
EVENTS = """SELECT patient_id, time, amount, code, setting
    FROM coded_events JOIN patients USING (patient) ORDER BY ALL"""


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def saved(method, **options):
    """The table with real dates and numbers, as pandas saves it."""
    frame = pd.DataFrame(ROWS, columns=HEADER).astype({"paid": float})
    frame["service_date"] = pd.to_datetime(frame["service_date"])
    target = io.BytesIO()
    getattr(frame, method)(target, **options)
    return target.getvalue()


FORMS = {
    "semicolons": {"claims": as_csv(TABLE, delimiter=";")},
    "pipes": {"claims.txt": as_csv(TABLE, delimiter="|")},
    "tabs": {"claims.tsv": as_csv(TABLE, delimiter="\t")},
    "all quoted": {"claims": as_csv(TABLE, quoting=1)},
    "BOM and CRLF": {"claims": CLEAN.replace("\n", "\r\n").encode("utf-8-sig")},
    "mixed line ends": {"claims": CLEAN.replace("\n", "\r", 2)},
    "UTF-16": {"claims": as_csv(TABLE, delimiter="\t", lineterminator="\r\n").encode("utf-16")},
    "Windows-1252": {"claims": CLEAN.encode("cp1252")},
    "Windows-1252 late in the file": {
        "claims": as_csv([HEADER, *[[""] * 5] * 30_000, *ROWS]).encode("cp1252")
    },
    "title, blanks and total": {
        "Claims.CSV": f"Paid claims, 2012\n\n{CLEAN}  \n,,,,\nTotal,,1225.50,,\n(3 rows)\n"
    },
    "total without a word": {"claims": f"{CLEAN},,1225.5,,\n"},
    "underlined header": {"claims": as_csv([HEADER, ["-----"] * 5, *ROWS])},
    "sep line": {"claims": "sep=;\n" + as_csv(TABLE, delimiter=";")},
    "headers as words": {
        "claims": as_csv([["Patient ID", " Service Date", "PAID", "Dx 1", "Setting"], *ROWS])
    },
    "other order": {"claims": as_csv([row[::-1] for row in (HEADER, *ROWS[::-1])])},
    "padded cells": {"claims": as_csv([[f" {cell} " for cell in row] for row in TABLE])},
    "delimiter ends each row": {"claims": as_csv([HEADER, *([*row, ""] for row in ROWS)])},
    "line break in a cell": {"claims": as_csv([[*row, "one\ntwo"] for row in TABLE])},
    "gzip": {"claims.csv.gz": gzip.compress(CLEAN.encode())},
    "bzip2": {"claims.csv.bz2": bz2.compress(CLEAN.encode())},
    "zip": {"claims.zip": zipped({"export.csv": CLEAN, "__MACOSX/._export.csv": "\0"})},
    "tar": {"all.tar.gz": tarred({"extract/claims.csv": CLEAN})},
    "packed and unpacked": {"claims.zip": zipped({"claims.csv": CLEAN}), "claims": CLEAN},
    "folder": {
        "claims/[1].csv": as_csv(TABLE[:2]),
        "claims/year=2012/2.csv": as_csv([row[::-1] for row in (HEADER, *ROWS[1:])], delimiter=";"),
        "claims/README.md": "Not a table",
        "old/claims.csv": CLEAN,
    },
    "Parquet": {"claims.parquet": saved("to_parquet")},
    "Excel": {"claims.xlsx": saved("to_excel", index=False, startrow=2, engine="openpyxl")},
    "Stata": {"claims.dta": saved("to_stata", write_index=False, version=118)},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_like_the_clean_file(read_claims, form):
    tables = read_claims(FORMS[form])
    assert rows(tables, EVENTS) == EXPECTED
    assert quality(tables)["read"] == quality(tables)["used"] == (3, money("1225.50"))


def sas_transport(columns, records):
    """A version 5 transport file, of text eight characters wide and whole numbers below 65,536."""

    def card(text):
        return text.ljust(80).encode()

    def banner(kind, digits="0" * 30):
        return card(f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{digits}")

    def cell(value):
        if isinstance(value, str):
            return value.ljust(8).encode()
        digits = len(f"{value:x}")  # IBM's floats have a hexadecimal exponent
        return struct.pack(">BH5x", 0x40 + digits, value << 4 * (4 - digits)) if value else bytes(8)

    def padded(data):
        return data + b" " * (-len(data) % 80)

    when = "01JAN12:00:00:00"
    names = b"".join(
        struct.pack(">4h8s40s8s3h2x8s2hl52x", 1 + isinstance(value, str), 0, 8, i + 1,
                    name.ljust(8).encode(), b" " * 40, b" " * 8, 0, 0, 0, b" " * 8, 0, 0, 8 * i)
        for i, (name, value) in enumerate(zip(columns, records[0], strict=True))
    )  # fmt: skip
    return b"".join([
        banner("LIBRARY"), card(f"{'SAS':8}{'SAS':8}{'SASLIB':48}{when}"), card(when),
        banner("MEMBER", "000000000000000001600000000140"), banner("DSCRPTR"),
        card(f"{'SAS':8}{'CLAIMS':8}{'SASDATA':48}{when}"), card(when),
        banner("NAMESTR", f"000000{len(columns):04}{'0' * 20}"), padded(names), banner("OBS"),
        padded(b"".join(cell(value) for record in records for value in record)),
    ])  # fmt: skip


def test_a_sas_transport_file_with_day_numbers(read_claims):
    day = (date(2012, 1, 31) - date(1960, 1, 1)).days
    claims = {"claims.xpt": sas_transport(["ID", "DAY", "PAID"], [["A", day, 250], ["B", day, 0]])}
    columns = {"claims": {"columns": {"patient_id": "ID", "time": "DAY"}}}
    with pytest.raises(UserError, match=r"dataset\.dates=sas"):
        read_claims(claims, tables=columns)
    tables = read_claims(claims, tables=columns, dates="sas")
    assert rows(tables, "SELECT time, amount FROM events ORDER BY patient") == [
        (datetime(2012, 1, 31), 250),
        (datetime(2012, 1, 31), 0),
    ]


def test_ids_stay_as_they_are(read):
    ids = ["007", "7", "7.0", "1234567890123456789", "1234567890123456788", 'O\'Neil, "J"', "=SUM("]
    tables = read({"patients": as_csv([["patient_id", "age"], *([id_, 40] for id_ in ids)])})
    assert column(tables, "SELECT patient_id FROM patients ORDER BY patient") == sorted(ids)


def test_odd_column_names_and_codes_stay_text(read):
    name, code = 'x\'); DROP TABLE "patients"; --', "<script>'\""
    tables = read(
        {
            "patients": as_csv([["patient_id", name], ["A", "=SUM(A1)"]]),
            "labs": as_csv([["patient_id", "time", "code", "value"], ["A", "2012-01-01", code, 1]]),
        },
        tables={"patients": {"fields": [name]}},
    )
    assert tables.static_fields == (name,)
    assert "=SUM(A1)" in rows(tables, "FROM patients")[0]
    assert column(tables, "SELECT name FROM code_groups") == [f"lab:{code}"]


def workbook(*sheets):
    target = io.BytesIO()
    with pd.ExcelWriter(target, engine="openpyxl") as book:
        for number, name in enumerate(sheets, 1):
            pd.DataFrame(ROWS[:number], columns=HEADER).to_excel(book, sheet_name=name, index=False)
    return target.getvalue()


def test_a_sheet_is_chosen_by_name(read_claims):
    claims = {"claims.xlsx": workbook("January", "February")}
    with pytest.raises(UserError, match=r"several sheets \(January, February\)"):
        read_claims(claims)
    assert quality(read_claims(claims, tables={"claims": {"sheet": "February"}}))["read"][0] == 2


LONGER = CLEAN + "A,2012-04-01,1,,\n" * 300
REFUSALS = {
    "no column 'paid'. Did you mean 'Payd'": {"claims": CLEAN.replace("paid", "Payd")},
    "two columns named 'paid'": {"claims": CLEAN.replace("setting", "paid")},
    "a spreadsheet has rounded": {
        "claims": "patient_id,claim_id,service_date,paid\n" + "A,1.23457E+18,2012-01-31,1\n" * 2
    },
    "claims.csv is empty": {"claims": ""},
    "saved twice": {"claims": CLEAN, "claims.parquet": saved("to_parquet")},
    "Cannot read claims.csv.gz": {"claims.csv.gz": gzip.compress(CLEAN.encode())[:-20]},
    "Cannot read claims.zip": {"claims.zip": CLEAN},
    "Cannot read claims.xlsx": {"claims.xlsx": CLEAN},
    "Cannot read claims.dta": {"claims.dta": CLEAN},
    "Cannot read claims.parquet": {"claims.parquet": CLEAN},
    "claims.csv.* unclosed quote": {"claims": LONGER + 'A,2012-04-01,1.00,,"office\n' * 3},
    "over 1,000,000 characters": {"claims": "x" * (scans.MAX_LINE + 1)},
    "line 305 has over 1,000,000": {"claims": LONGER + "x" * 10**6 * 3},
    "line 305 has over": {"claims": LONGER + "x" * 2 * scans.BUFFER + "\n"},
    "over 10,000 columns": {"claims": as_csv([HEADER + list(range(scans.MAX_COLUMNS))])},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_broken_file_is_refused_by_name(read_claims, message):
    with pytest.raises(UserError, match=message):
        read_claims(REFUSALS[message])


@pytest.mark.parametrize("name", ["claims.zip", "claims.csv.gz"])
def test_an_archive_may_only_expand_so_far(read_claims, monkeypatch, name):
    monkeypatch.setattr(files, "FREE_EXPANSION", 1000)
    content = b"0" * 5_000_000
    packed = zipped({"claims.csv": content}) if name.endswith("zip") else gzip.compress(content)
    with pytest.raises(UserError, match="expands to over 200 times"):
        read_claims({name: packed})


def test_a_missing_file_is_named_with_the_nearest_one(read):
    with pytest.raises(UserError, match=r"table 'claims'.*Did you mean 'claim.csv'"):
        read(
            {"patients": PATIENTS, "coverage": COVERAGE, "claim": CLEAN},
            tables={"claims": {"optional": False}},
        )


@pytest.mark.parametrize("note", ["one two", "one\ntwo"])
def test_a_file_of_several_buffers_loses_no_row(read_claims, note):
    row = ["A", "2012-03-01", "1.00", note + "." * 997]
    count = 2 * scans.BUFFER // 1000
    claims = as_csv([["patient_id", "service_date", "paid", "note"], *[row] * count])
    assert paid(read_claims(claims)) == count


@pytest.mark.parametrize("below", [0.2, 5])
def test_an_unclosed_quote_across_buffers_is_refused(read_claims, below):
    row = f"A,2012-03-01,1.00,{'.' * 981}\n"
    above = scans.BUFFER // len(row) - 100
    claims = f'patient_id,service_date,paid,note\n{row * above}A,2012-03-01,1.00,"open\n'
    with pytest.raises(UserError, match=f"line {above + 2} has .*unclosed quote"):
        read_claims(claims + row * int(1000 * below))
