"""The reading job as a PyHealth dataset and task, on every core. See ../reading.py."""

import csv
import os
import sys
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import ClassVar

import polars as pl
from pyhealth.datasets import BaseDataset
from pyhealth.tasks import BaseTask

TABLES = """
version: "1"
tables:
  patients: {file_path: patients.csv, patient_id: patient_id, timestamp: null, attributes: [age]}
  coverage:
    file_path: coverage.csv
    patient_id: patient_id
    timestamp: null
    attributes: [start_date, end_date]
  claims:
    file_path: claims.csv
    patient_id: patient_id
    timestamp: service_date
    timestamp_format: "%Y-%m-%d"
    attributes: [paid, dx1]
"""


class NextQuartersCost(BaseTask):
    task_name = "next_quarters_cost"
    input_schema: ClassVar = {"codes": "nested_sequence"}
    output_schema: ClassVar = {"y": "regression"}

    def pre_filter(self, df: pl.LazyFrame) -> pl.LazyFrame:
        adults = df.filter(pl.col("patients/age").cast(float, strict=False).is_between(18, 65))
        covered = df.filter(
            pl.col("coverage/start_date") <= "2013-10-01",
            pl.col("coverage/end_date") >= "2014-12-31",
        )
        cohort = adults.join(covered, on="patient_id", how="semi").select("patient_id").collect()
        return df.filter(pl.col("patient_id").is_in(cohort.to_series().implode()))

    def __call__(self, patient) -> list[dict]:
        codes, paid = [[], [], [], []], 0.0
        for claim in patient.get_events("claims", datetime(2013, 10, 1), datetime(2014, 12, 31)):
            quarter = 4 * (claim.timestamp.year - 2014) + (claim.timestamp.month + 2) // 3
            if quarter == 4:
                paid += float(claim.paid or 0)
            elif claim.dx1:
                codes[quarter].append(claim.dx1)
        return [{"patient_id": patient.patient_id, "codes": codes, "y": paid / 3}]


def prepare(data: str, out: str):
    config = Path(out, "tables.yaml")
    config.write_text(TABLES)
    tables = ["patients", "coverage", "claims"]
    dataset = BaseDataset(data, tables, "claims", str(config), out, num_workers=os.cpu_count())
    return dataset.set_task(NextQuartersCost())


def export(data: str, out: str) -> None:
    samples = prepare(data, out)  # from its cache
    codes = {number: code for code, number in samples.input_processors["codes"].code_vocab.items()}
    counts, labels = [("patient_id", "quarter", "code", "n")], [("patient_id", "y")]
    for sample in samples:
        labels.append((sample["patient_id"], sample["y"].item()))
        for quarter, numbers in enumerate(sample["codes"].tolist()):
            found = Counter(filter(None, numbers))  # 0 pads
            counts += [(sample["patient_id"], quarter, codes[k], n) for k, n in found.items()]
    for name, rows in {"counts": counts, "labels": labels}.items():
        with Path(out, f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    {"prepare": prepare, "export": export}[sys.argv[1]](*sys.argv[2:])
