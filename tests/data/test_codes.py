"""Spellings of codes, their versions, and their groups by each kind of map."""

import random

import pytest
from data.extracts import as_csv, groups, quality, rows, write

from clinrisk_cli.errors import UserError

WINDOW = {"data_start": "2010-01-01", "data_end": "2020-01-01"}


def claims(*lines, header=("service_date", "dx1")):
    return {"claims": as_csv([["patient_id", "paid", *header], *(["A", 1, *row] for row in lines)])}


def fills(*codes, system="ndc"):
    lines = [["A", "2012-01-01", code] for code in codes]
    return {"pharmacy": as_csv([["patient_id", "fill_date", system], *lines])}


def test_spellings_of_a_diagnosis_are_one_code(read):
    draw = random.Random(0)
    known = {"25000": "ccs:49", "4280": "ccs:108", "0117": "icd9:011", "117": "icd9:117"}
    known |= {"E119": "ccsr:END002", "J45909": "ccsr:RSP009", "V4501": "ccs:105"}

    def spelled(code):
        text = draw.choice((code, f"{code[:3]}.{code[3:]}"))
        return draw.choice((str.lower, str.upper))(text).center(draw.randrange(10))

    codes = draw.choices(list(known), k=200)
    tables = read(claims(*(["2012-01-01", spelled(code)] for code in codes)))
    assert groups(tables) == sorted((code, known[code]) for code in codes)
    unmapped = quality(tables)["note: unmapped icd9 codes, kept in groups of their own"]
    assert unmapped[0] == codes.count("0117") + codes.count("117")


def test_the_version_is_the_rows_then_the_forms_then_the_dates(read):
    lines = [
        ["2016-01-01", "V700", "9"],
        ["2012-01-01", "E8889", "10"],
        ["2016-01-02", "4280", ""],
        ["2012-01-02", "I509", ""],
        ["2015-09-30", "E8889", ""],
        ["2015-10-01", "E8889", ""],
    ]
    tables = read(claims(*lines, header=("service_date", "dx1", "icd_version")), **WINDOW)
    found = dict(rows(tables, "SELECT time::DATE::VARCHAR, system FROM coded_events"))
    assert [found[row[0]] for row in lines] == ["icd9", "icd10", "icd9", "icd10", "icd9", "icd10"]
    assert any("code_maps.icd10" in check for check in quality(tables))


def test_a_diagnosis_and_a_procedure_with_the_same_digits_differ(read):
    header = ("service_date", "dx10", "dx2", "dx1", "proc1")
    tables = read(claims(["2012-01-01", "4280", "NULL", "25000", "4280"], header=header))
    query = "SELECT position, label, kind FROM coded_events NATURAL JOIN code_groups ORDER BY ALL"
    assert rows(tables, query) == [
        (1, "Diabetes mellitus without complication", "diagnosis"),
        (1, "Procedure 4280", "procedure"),
        (3, "Congestive heart failure; nonhypertensive", "diagnosis"),
    ]


def test_ndc_spellings_with_the_fdas_map(read, tmp_path):
    product = as_csv(
        [
            ["PRODUCTID", "PRODUCTNDC", "PROPRIETARYNAME", "PHARM_CLASSES"],
            ["1", "0002-1433", "Trülicity", "GLP-1 Agonist [EPC], Peptides, Cyclic [CS]"],
            ["2", "12345-678", "Other", "Insulin [EPC]"],
            ["3", "0002-9999", "None", ""],
        ],
        delimiter="\t",
        lineterminator="\r\n",
    )
    folder = write(tmp_path, {"product.txt": product.encode("cp1252")})
    codes = "0002-1433-80", "00002143380", "12345-678-90", "12345-0678-9", "0002143380"
    tables = read(fills(*codes), code_maps={"ndc": str(folder / "product.txt")})
    assert groups(tables) == [
        *[("00002143380", "drug:GLP-1 Agonist [EPC]")] * 2,
        *[("00002143380", "drug:Peptides, Cyclic [CS]")] * 2,
        ("0002143380", "ndc:0002143380"),
        ("12345067809", "drug:Insulin [EPC]"),
        ("12345067890", "drug:Insulin [EPC]"),
    ]
    ambiguous = "warning: ambiguous NDCs of ten bare digits, left unmapped"
    assert quality(tables, "pharmacy")[ambiguous][0] == 1


def test_atc_rolls_up_by_prefix(read):
    files = fills("A10BA02", "a10bb01", system="atc")
    assert groups(read(files)) == [("A10BA02", "atc:A10B"), ("A10BB01", "atc:A10B")]
    assert groups(read(files, atc_length=5))[0] == ("A10BA02", "atc:A10BA")


MAPS = {
    "named columns": "label,code,group\nVisits,99213,227\n",
    "any two columns": "cpt;category\n99213;227\n",
    "no header": "99213,227\n99214,227\n",
    "AHRQ's ranges": "A notice\nCode Range,CCS,CCS Label\n"
    "'99211-99215',227,Visits\n'0001T-9999T',1,No\n",
}


@pytest.mark.parametrize("form", MAPS)
def test_a_map_beside_the_data_is_used(read, form):
    files = claims(["2012-01-01", "99213", "227"], header=("service_date", "proc1", "proc2"))
    tables = read(files | {"code_maps/proc.csv": MAPS[form]})
    assert groups(tables) == [("227", "proc:code_227"), ("99213", "proc:227")]


def test_a_missing_map_is_named(read):
    with pytest.raises(UserError, match=r"dataset\.code_maps\.ndc"):
        read(fills("1"), code_maps={"ndc": "nowhere.txt"})


def test_ahrqs_files_put_both_versions_in_one_set_of_groups(read, public_data):
    ahrq = public_data / "ahrq_ccs"
    maps = {
        "dx": [str(ahrq / "$dxref 2015.csv"), str(ahrq / "ccs_dx_icd10cm_2019_1.csv.gz")],
        "proc": [str(ahrq / "$prref 2015.csv"), str(ahrq / "ccs_pr_icd10pcs_2019_1.csv.gz")],
    }
    lines = ["2012-01-01", "250.00", "01.01"], ["2016-01-01", "E11.9", "00800ZZ"]
    tables = read(claims(*lines, header=("service_date", "dx1", "proc1")), code_maps=maps, **WINDOW)
    assert groups(tables) == [
        ("00800ZZ", "proc:1"),
        ("0101", "proc:1"),
        ("25000", "ccs:49"),
        ("E119", "ccs:49"),
    ]


def test_the_built_in_groups_are_ahrqs(read, public_data):
    lines = (public_data / "ahrq_ccs/$dxref 2015.csv").read_text().splitlines()[3:]
    published = [[cell.strip("' ") for cell in line.split(",")[:2]] for line in lines]
    files = claims(*(["2012-01-01", code] for code, _ in published))
    assert groups(read(files)) == sorted((code, f"ccs:{group}") for code, group in published)
