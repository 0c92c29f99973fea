import csv

from data.extracts import COVERAGE, PATIENTS, write
from running import start

from clinrisk_cli.main import main

CLAIMS = """patient_id,service_date,paid,proc1
A,2012-01-31,"1,234.50",99213
B,2012-03-01,10.05,99213
Z,2012-02-01,7.00,
"""


def check(tmp_path, claims):
    folder = write(tmp_path, {"patients": PATIENTS, "coverage": COVERAGE, "claims": claims})
    places = [f"dataset.path={folder}", f"cache={tmp_path}/cache", f"out={tmp_path}/run"]
    return main(["check", "dataset=tables", *places])


def test_check_reconciles_and_marks_the_data_end(tmp_path, capsys):
    assert check(tmp_path, CLAIMS) == 0
    with (tmp_path / "run/data_quality.csv").open() as file:
        header, *lines = csv.reader(file)
    assert header == ["table", "check", "rows", "dollars"]
    assert [line[1:] for line in lines if line[0] == "claims"][:3] == [
        ["read", "3", "1251.55"],
        ["used", "2", "1244.55"],
        ["set aside: unknown member", "1", "7.00"],
    ]
    shown = capsys.readouterr().out.splitlines()
    assert any(line.startswith("2012-03") and "data end" in line for line in shown)
    assert any(line.split() == ["claims", "proc", "99213", "2"] for line in shown)


def test_bad_input_is_one_message_and_leaves_no_run(tmp_path, capsys):
    assert check(tmp_path, CLAIMS.replace("10.05", "ten")) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "claims.csv, line 3: unreadable paid 'ten'" in message
    assert not (tmp_path / "run").exists()


def test_accents_print_on_a_terminal_without_them(work, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    data = work.write(claims="patient_id,service_date,paid,setting\n1,2012-01-31,5,clínica")
    out = work.folder / "clínica"
    process = start("check", *data, f"out={out}", f"cache={work.cache}")
    assert process.wait() == 0, process.stderr.read()
