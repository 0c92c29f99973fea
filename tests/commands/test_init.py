import csv
import gzip
import re
from pathlib import Path

import pytest
import yaml
from data.extracts import write

from clinrisk_cli.main import main

EXTRACT = {
    "Roster 2012.txt": "MBR_ID|DOB|GNDR|EFF_DT|TERM_DT|SSN\nA|19700131|F|20120101|20121231|1\n",
    "med.csv": "ClaimNo,MemberID,DOS,BilledAmt,PaidAmt,Diag1,Diag2\n"
    "1,A,1/31/2012,90,40.50,250.00,\n",
    "notes.txt": "Exported on Monday\n",
}

# Tuva's headers, as three other payers might word them.
PAYERS = {
    "abbreviated": {
        "patient_id": "MBR_NBR", "member_id": "SUBSCR_ID", "gender": "GNDR_CD", "birth_date": "DOB",
        "death_date": "DOD", "enrollment_start_date": "ELIG_EFF_DT", "claim_id": "CLM_ID",
        "enrollment_end_date": "ELIG_TERM_DT", "claim_line_number": "CLM_LN_NBR",
        "claim_type": "CLM_TYP_CD", "claim_start_date": "SVC_FROM_DT", "paid_date": "PD_DT",
        "claim_end_date": "SVC_THRU_DT", "paid_amount": "PLAN_PD_AMT", "hcpcs_code": "CPT_CD",
        "allowed_amount": "ALWD_AMT", "diagnosis_code_type": "ICD_VER", "ndc_code": "NDC",
        r"diagnosis_code_(\d+)": r"DIAG\1", r"procedure_code_(\d+)": r"ICD_PRCDR_\1",
        "dispensing_date": "FILL_DT",
    },
    "in words": {
        "patient_id": "Member Number", "gender": "Member Sex", "birth_date": "Date of Birth",
        "enrollment_start_date": "Coverage Begin", "enrollment_end_date": "Coverage End",
        "claim_id": "Claim #", "claim_line_number": "Line #", "claim_type": "Form",
        "claim_start_date": "First Date of Service", "claim_end_date": "Last Date of Service",
        "paid_amount": "Net Payment", "charge_amount": "Billed", "paid_date": "Check Date",
        "diagnosis_code_1": "Principal Diagnosis", r"diagnosis_code_(\d+)": r"Other Diagnosis \1",
        "dispensing_date": "Date Filled", "ndc_code": "Drug Code",
    },
    "run together": {
        "patient_id": "RECIPID", "birth_date": "BIRTHDT", "enrollment_start_date": "ENRLBEGDT",
        "enrollment_end_date": "ENRLENDDT", "claim_id": "ICN", "claim_line_number": "SEQNUM",
        "claim_type": "ClaimCategory", "claim_start_date": "FROMDOS", "claim_end_date": "TODOS",
        "paid_amount": "AmtPaid", r"diagnosis_code_(\d+)": r"DX\1", "dispensing_date": "DispenseDt",
    },
}  # fmt: skip


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLINRISK_CACHE", str(tmp_path / "cache"))


def init_and_check(folder):
    """The draft, and the rows and dollars that `check` reports by it."""
    assert main(["init", str(folder)]) == 0
    (draft,) = Path().glob("my_*.yaml")
    assert main(["check", f"dataset={draft.stem}", "out=run"]) == 0
    with Path("run/data_quality.csv").open() as file:
        found = {
            (table, check): (rows, dollars) for table, check, rows, dollars in csv.reader(file)
        }
    return draft.read_text(encoding="utf-8"), found


def test_a_draft_marks_its_guesses_and_is_accepted(tmp_path, capsys):
    folder = write(tmp_path, EXTRACT).rename(tmp_path / "Q1, [é] a=b")
    draft, found = init_and_check(folder)
    assert found["claims", "used"] == ("1", "40.50")
    assert found["coverage", "used"][0] == found["patients", "used"][0] == "1"
    assert re.search(r'amount: "PaidAmt" +# GUESS', draft)
    assert "notes.txt" in draft
    assert "clinrisk check 'dataset=my_Q1_é_a_b.yaml'" in capsys.readouterr().out
    assert main(["init", str(folder)]) == 2  # an edited draft is never overwritten


def test_a_folder_without_tables_is_refused(tmp_path):
    assert main(["init", str(write(tmp_path, {"notes.txt": "Nothing\n"}))]) == 2
    assert not list(Path().glob("*.yaml"))


def test_a_standard_layout_is_recognised(public_data):
    draft, _ = init_and_check(public_data / "tuva")
    assert yaml.safe_load(draft)["defaults"][0] == "tuva"


@pytest.mark.parametrize("payer", PAYERS)
def test_renamed_tuva_files_need_no_edit(public_data, tmp_path, payer):
    def renamed(header):
        for old, new in PAYERS[payer].items():
            if found := re.fullmatch(old, header):
                return found.expand(new)
        return header

    files = {}
    for number, file in enumerate(sorted((public_data / "tuva").iterdir())):
        header, body = gzip.decompress(file.read_bytes()).decode().split("\n", 1)
        files[f"extract_{number}"] = ",".join(map(renamed, header.split(","))) + "\n" + body
    draft, found = init_and_check(write(tmp_path, files))
    assert found["claims", "read"] == ("6075", "516261.45")
    assert found["pharmacy", "read"] == ("612", "188000.97")
    assert found["claims", "set aside: outside coverage"] == ("758", "43934.49")
    claims = yaml.safe_load(draft)["tables"]["claims"]
    assert claims["columns"]["time"] == renamed("claim_start_date")
    assert claims["codes"]["dx"] == [renamed(f"diagnosis_code_{n}") for n in range(1, 26)]
