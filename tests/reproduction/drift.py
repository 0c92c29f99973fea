"""`make reproduce`: each paper's quick profile, against our own recorded figures.

A paper runs on its public data if the folder CLINRISK_DATA has them, and else on simulated data.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

HERE = Path(__file__).parent
PAPERS = yaml.safe_load((HERE / "tolerances.yaml").read_text())
RUNS = Path("runs/reproduce")
NUMBERS = ["value", "ci_low", "ci_high"]
ROUNDING = 1e-6  # of a recorded figure, as a share of it


def figures_of(run, summarised):
    """Every number of a reproduction, under a name such as `table_1 / 12 / 1 period later`."""
    figures = {}
    for file in sorted([*run.glob("tables/*.csv"), *run.glob("figures/*.csv")]):
        rows = pd.read_csv(file, dtype=str, keep_default_na=False).query("value != ''")
        if file.stem in summarised:
            squares = rows["value"].astype(float) ** 2
            figures[f"{file.stem} / root mean square"] = squares.mean() ** 0.5
            continue
        keys = rows.columns.difference([*NUMBERS, "sd", "published", "data"], sort=False)
        for row in rows.to_dict("records"):
            name = " / ".join([file.stem, *(row[key] for key in keys)])
            for number in filter(row.get, NUMBERS):
                figures[f"{name} / {number}".removesuffix(" / value")] = float(row[number])
    return figures


def drifts(recorded, found, tolerances):
    """A line for each figure that is missing, new, or further from its record than it may be."""
    for name in recorded | found:
        if name not in found or name not in recorded:
            yield f"{name}: {'not recorded' if name in found else 'missing'}"
            continue
        before, now = recorded[name], found[name]
        tolerance = next((t for pattern, t in tolerances.items() if re.search(pattern, name)), 0)
        if not abs(now - before) <= _reach(tolerance, before):
            yield f"{name}: {now:.7g}, recorded as {before:.7g} with a tolerance of {tolerance}"


def _reach(tolerance, figure):
    if isinstance(tolerance, str):
        return abs(figure) * float(tolerance.removesuffix("%")) / 100
    return tolerance + abs(figure) * ROUNDING


def reproduce(study, dataset, words):
    """The folder of a new run, or None if it or any of its jobs failed."""
    # An old run would be resumed, and an old cache trusted, though the code has changed since.
    shutil.rmtree(out := RUNS / f"{study}_{dataset}", ignore_errors=True)
    command = [sys.executable, "-m", "clinrisk_cli", "reproduce", "profile=quick", "device=cpu"]
    command += [f"study={study}", f"dataset={dataset}", f"out={out}", *words]
    return None if subprocess.run(command).returncode else out


def check(study, simulated, record, words):
    paper, data = PAPERS[study], os.environ.get("CLINRISK_DATA")
    dataset, source = "simulated", f"dataset.size={paper['simulated']}"
    if data and not simulated and (path := Path(data, paper["public"])).is_dir():
        dataset, source = paper["public"], f"dataset.path={path}"
    if not (run := reproduce(study, dataset, [source, *words])):
        return [f"{study} failed on {dataset} data."]
    found, file = figures_of(run, paper["summarised"]), HERE / "recorded" / f"{run.name}.csv"
    if record:
        pd.Series(found, name="value").rename_axis("figure").to_csv(file, float_format="%.7g")
    recorded = pd.read_csv(file, index_col="figure")["value"].to_dict()
    return [f"{run.name}: {line}" for line in drifts(recorded, found, paper["tolerances"])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", action="append", choices=PAPERS, help="this paper alone")
    parser.add_argument("--simulated", action="store_true", help="even if there are public data")
    parser.add_argument("--record", action="store_true", help="replace the recorded figures")
    # With no more cores than jobs, each job has one thread, so it adds up in one order anywhere.
    parser.add_argument("--threads", default=2, type=int, choices=[1, 2])
    options = parser.parse_args()
    with TemporaryDirectory() as cache:
        words = [f"cache={cache}", f"threads={options.threads}"]
        faults = [
            fault
            for study in options.study or PAPERS
            for fault in check(study, options.simulated, options.record, words)
        ]
    if faults:
        sys.exit("\n".join([*faults, "If these changes are meant, run `make record`."]))
    print("Recorded." if options.record else "Every figure is within its tolerance.")


if __name__ == "__main__":
    main()
