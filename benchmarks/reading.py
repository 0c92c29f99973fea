"""Time `clinrisk prepare` from raw CSV to model inputs, beside its peers on the same job.

    CLINRISK_DATA=FOLDER python benchmarks/reading.py [--lines N] [--without PEER...]

The claims are those of the adults in MEPS, copied under new ids. The job: for each member covered
from October 2013 to the end of 2014, count each diagnosis in each of the first four quarters, and
take the monthly cost of the fifth as the label. Each contestant starts in a new process with a cold
cache, and ends with its result on disk. Only clinrisk checks the data and builds past cost too.

A peer's script has two commands: `prepare`, which is timed, and `export`, which writes its result
as counts.csv and labels.csv for the comparison.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml
from harness import CLINRISK, PEERS, Cost, Goal, Rival, best, measure, peer_python, show
from scipy import sparse

from clinrisk_cli.data.dataset import Dataset
from clinrisk_cli.data.sql import literal
from clinrisk_cli.groups import CONF
from clinrisk_cli.store.cache import load_tables

STUDY = "study=medicaid_pmpm cohort=paper features=paper split=patient dataset=tables"
FIVE_QUARTERS = "dataset.data_start=2013-10-01"


class Peer(NamedTuple):
    name: str
    goal: Goal
    environment: str | None = None  # None for ours; the slow ones have their own, and run once


RIVALS = {
    "duckdb": Peer("One bare DuckDB query", Goal(1 / 3)),
    "pandas": Peer("pandas", Goal(3, "megabytes")),
    "pyhealth": Peer("PyHealth", Goal(30), "pyhealth"),
    "meds_tab": Peer("MEDS-Tab", Goal(10), "meds-tab"),
}


class Result(NamedTuple):
    counts: pd.Series  # by patient_id, quarter and code
    labels: pd.Series  # by patient_id


def write_extract(meps: Path, folder: Path, lines: int, cache: Path) -> int:
    """Write about `lines` claim lines in the plain layout, and return their exact number."""
    config = yaml.safe_load((CONF / "dataset/meps.yaml").read_text(encoding="utf-8"))
    del config["defaults"]
    dataset = Dataset.from_config(config | {"path": meps})
    db = load_tables(dataset, cache=cache, memory_limit="4GB", threads=None)[0].db
    db.execute("CREATE TABLE adults AS FROM patients WHERE age BETWEEN 18 AND 65")
    # MEPS gives CCS categories; a code for each stands in for the diagnosis.
    db.execute(
        """CREATE TABLE lines AS SELECT patient, time::DATE AS service_date, amount AS paid, dx1
        FROM events SEMI JOIN adults USING (patient)
        LEFT JOIN (SELECT visit, lpad(min(code), 3, '0') || '0' AS dx1 FROM coded_events
            WHERE system = 'ccs' AND position = 1 GROUP BY visit) USING (visit)"""
    )
    copies = lines / db.table("lines").shape[0]
    db.execute(
        f"""CREATE TABLE members AS SELECT patient, range || '-' || patient_id AS patient_id, age
        FROM adults, range({int(copies) + 1})
        WHERE range + hash(patient) % 1000 / 1000 < {copies}"""
    )
    files = {
        "patients": "SELECT patient_id, age FROM members",
        "coverage": "SELECT patient_id, start_date, end_date FROM coverage NATURAL JOIN members",
        "claims": "SELECT patient_id, service_date, paid, dx1 FROM lines NATURAL JOIN members",
        "code_maps/icd9": 'SELECT DISTINCT dx1 AS code, dx1 AS "group" FROM lines',
    }
    (folder / "code_maps").mkdir(parents=True)
    written = {}
    for name, query in files.items():
        copy = f"COPY ({query} ORDER BY 1, 2) TO {literal(folder / f'{name}.csv')}"
        [(written[name],)] = db.execute(copy).fetchall()
    return written["claims"]


def run_clinrisk(data: Path, repeats: int) -> tuple[Cost, Result, pd.Series]:
    """Also returns the ids of the training members."""
    costs = []
    for _ in range(repeats):
        work = Path(tempfile.mkdtemp(dir=data.parent))
        places = f"dataset.path={data}", f"cache={work / 'cache'}", f"out={work / 'run'}"
        costs.append(measure(*CLINRISK, "prepare", *STUDY.split(), FIVE_QUARTERS, *places))
    examples = pd.read_parquet(work / "run/examples.parquet", columns=["patient_id", "split", "y"])
    features = pd.read_csv(work / "run/features.csv").query("file == 'sequence.npz'")
    found = sparse.load_npz(work / "run/sequence.npz").tocoo()
    meaning = features["name"].str.extract(r"dx:(?P<code>\d+)\D+(?P<ago>\d+)").iloc[found.col]
    counts = meaning.assign(patient_id=examples["patient_id"].to_numpy()[found.row], n=found.data)
    counts = counts.dropna()  # past cost
    counts["quarter"] = 4 - counts["ago"].astype(int)
    return best(costs), _result(counts, examples), examples.query("split == 'train'")["patient_id"]


def run_peer(key: str, data: Path, repeats: int, ours: Result, training: pd.Series) -> Rival:
    name, goal, environment = RIVALS[key]
    python = peer_python(environment) if environment else sys.executable
    if python is None:
        return Rival(name, None)
    script, costs = PEERS / f"reading_{key}.py", []
    for _ in range(1 if environment else repeats):
        out = Path(tempfile.mkdtemp(dir=data.parent))
        costs.append(measure(python, script, "prepare", data, out))
    measure(python, script, "export", data, out)
    text = {"patient_id": str, "code": str}
    counts, labels = (pd.read_csv(out / f"{n}.csv", dtype=text) for n in ("counts", "labels"))
    # A code that no training member has is no input.
    learned = counts.loc[counts["patient_id"].isin(training), "code"].unique()
    theirs = _result(counts[counts["code"].isin(learned)], labels)
    agrees = all(
        mine.index.equals(other.index) and np.allclose(mine, other, rtol=1e-6, atol=0.001)
        for mine, other in zip(ours, theirs, strict=True)
    )
    check = f"the same {len(ours.labels):,} labels and {len(ours.counts):,} counts"
    return Rival(name, best(costs), goal, check, agrees)


def _result(counts: pd.DataFrame, labels: pd.DataFrame) -> Result:
    return Result(
        counts.set_index(["patient_id", "quarter", "code"])["n"].sort_index(),
        labels.set_index("patient_id")["y"].sort_index(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=4_700_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--without", nargs="+", default=[], choices=RIVALS, metavar="PEER")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="reuse the tables of MEPS")
    options = parser.parse_args()
    if not (meps := Path(os.environ.get("CLINRISK_DATA", ""), "meps")).is_dir():
        print("Reading is skipped: CLINRISK_DATA names no folder that holds meps/.\n")
        return
    with tempfile.TemporaryDirectory() as work:
        data = Path(work, "extract")
        lines = write_extract(meps, data, options.lines, options.cache or Path(work, "cache"))
        cost, result, training = run_clinrisk(data, options.repeats)
        chosen = [key for key in RIVALS if key not in options.without]
        rivals = [run_peer(key, data, options.repeats, result, training) for key in chosen]
    show(f"Raw CSV to model inputs, {lines:,} claim lines", cost, rivals)


if __name__ == "__main__":
    main()
