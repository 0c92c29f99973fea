"""Small files in users' own shapes train with a YAML map alone."""

import numpy as np
import pandas as pd
from running import manifest, metric, predictions

TRAIN = ["train", "study=outcome", "shap.examples=3", "report.resamples=0"]


def own(folder, text):
    (folder / "map.yaml").write_text(f"path: {folder}\n{text}")
    return f"dataset={folder / 'map.yaml'}"


def test_one_row_a_patient_without_a_header(work, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.integers(30, 80, 400), "chol": rng.normal(240, 40, 400).round()}
    )
    table["pain"] = rng.choice(["typical", "atypical", "absent"], 400)
    risk = (table["chol"] - 240) / 20 + 2 * (table["pain"] == "typical") + rng.logistic(size=400)
    table["sick"] = np.where(risk > 1, "yes", "no")
    table.loc[::9, "chol"] = np.nan
    table.to_csv(tmp_path / "heart.data", header=False, index=False, na_rep="?")
    dataset = own(
        tmp_path,
        """missing: ["?"]
tables:
  patients:
    files: heart.data
    header: &names [age, chol, pain, sick]
    columns: {patient_id: {sql: file_row}, age: age}
    fields: [chol, pain]
  labels:
    files: heart.data
    header: *names
    columns: {patient_id: {sql: file_row}, label: sick}
""",
    )
    run = work.run(*TRAIN, dataset, "model.learning_rates=[0.1]", "model.depths=[3]")
    assert predictions(run)["y_true"].sum() == (risk > 1).sum()
    assert metric(run, "auroc", "gbm")["value"] > 0.75
    assert manifest(run)["leaks"] == []
    assert len(pd.read_csv(work.run("predict", f"run={run}") / "scores.csv")) == 400


def test_a_spreadsheet_of_wide_labs_with_the_id_on_first_rows(work, tmp_path):
    rng = np.random.default_rng(1)
    level = rng.normal(50, 15, 120)
    days = np.tile(pd.date_range("2020-02-01 08:00", periods=3), 120)
    sheet = pd.DataFrame({"ID": np.repeat(np.arange(120), 3), "Taken": days})
    sheet["CRP"] = (level.repeat(3) + rng.normal(0, 3, 360)).round(1)
    sheet["Sodium"] = pd.Series(rng.normal(140, 3, 360).round()).where(rng.random(360) < 0.6)
    sheet["Days"] = (level / 5 + rng.normal(0, 1, 120)).round(1).repeat(3)
    sheet[["ID", "Days"]] = sheet[["ID", "Days"]].mask(sheet["ID"].duplicated())
    sheet.to_excel(tmp_path / "labs.xlsx", index=False)
    dataset = own(
        tmp_path,
        """tables:
  labs:
    files: labs.xlsx
    columns: {patient_id: {column: ID, fill_down: true}, time: Taken}
    wide: {lab: [CRP, Sodium]}
  labels:
    files: labs.xlsx
    columns: {patient_id: ID, index_time: {value: "2020-02-04"}, label: Days}
    where: id IS NOT NULL
""",
    )
    run = work.run(*TRAIN, dataset, "period=day", "history=3", "model=lasso")
    assert predictions(run)["y_true"].sum().round(1) == sheet["Days"].sum().round(1)
    assert metric(run, "r2", "lasso")["value"] > 0.7


def test_the_first_1_in_a_column_of_hourly_files(work, tmp_path):
    rng = np.random.default_rng(0)
    for stay in range(60):
        hours = np.arange(1, [4, 30, 30][stay % 3] + 1)
        onset = {0: 99, 1: 99, 2: 5 if stay < 10 else 20}[stay % 3]
        rate = rng.normal(80 + 30 * (onset == 20), 5, len(hours)).round()
        table = pd.DataFrame(
            {"HR": rate, "Age": 60, "ICULOS": hours, "Sepsis": (hours >= onset) * 1}
        )
        table.to_csv(tmp_path / f"p{stay:03}.psv", sep="|", index=False)
    (tmp_path / "icu.yaml").write_text(
        f"""
defaults: [_settings]
path: {tmp_path}
elapsed: hours
includes_index_time: true
tables:
  labs:
    files: "p*.psv"
    columns: {{patient_id: {{from_file: 'p\\d+'}}, time: ICULOS}}
    wide: {{lab: HR, outcome: Sepsis}}
"""
    )
    rule = [
        "target.index.hour=6",
        "target.outcome={codes:[outcome:Sepsis],value:1}",
        "target.horizon=stay",
    ]
    design = ["period=hour", "history=6", "model=lr", "shap.examples=2"]
    found = predictions(
        work.run("train", "study=outcome", f"dataset={tmp_path / 'icu.yaml'}", *rule, *design)
    )
    # Gone by hour 6: the 20 short stays. Septic by then: stays 2, 5 and 8.
    assert found["y_true"].value_counts().to_dict() == {0: 20, 1: 17}
    assert (found["y_true"] == found["y_pred"]).all()
