"""Time `clinrisk prepare` on a clean claims file of 4.7M lines against one bare DuckDB query.

    CLINRISK_DATA=FOLDER python benchmarks/reading.py [--lines N] [--keep DIR]

The lines are those of the adults in MEPS, copied under new ids. Both sides start from the CSV
file in a new process and end with four quarters of code counts and the next quarter's cost.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from clinrisk_cli.data.dataset import Dataset
from clinrisk_cli.data.sql import literal
from clinrisk_cli.groups import CONF
from clinrisk_cli.store.cache import load_tables

BARE = """
import sys, duckdb
duckdb.execute('''SELECT patient_id, date_trunc('quarter', service_date) AS quarter,
        if(service_date < '2014-10-01', dx1, NULL) AS code, count(*), sum(paid)
    FROM read_csv(?, types = {'patient_id': 'VARCHAR', 'dx1': 'VARCHAR'})
    WHERE service_date >= '2013-10-01' GROUP BY ALL''', [sys.argv[1]]).fetchnumpy()
"""
PREPARE = "import sys; from clinrisk_cli.main import main; sys.exit(main())"


def write_extract(meps: Path, folder: Path, lines: int, cache: Path) -> None:
    config = yaml.safe_load((CONF / "dataset/meps.yaml").read_text(encoding="utf-8"))
    del config["defaults"]
    dataset = Dataset.from_config(config | {"path": meps})
    db = load_tables(dataset, cache=cache, memory_limit="4GB", threads=None)[0].db
    db.execute("CREATE TABLE adults AS FROM patients WHERE age BETWEEN 18 AND 65")
    db.execute(
        """CREATE TABLE lines AS SELECT patient_id, time::DATE AS service_date, amount AS paid, dx1
        FROM events JOIN adults USING (patient) LEFT JOIN (SELECT visit, min(code) AS dx1
            FROM coded_events WHERE system = 'ccs' AND position = 1 GROUP BY visit) USING (visit)"""
    )
    copies = round(lines / db.table("lines").shape[0])
    tables = {
        "patients": "SELECT patient_id, age FROM adults",
        "coverage": "SELECT patient_id, start_date, end_date FROM coverage NATURAL JOIN adults",
        # MEPS gives CCS categories; a code for each stands in for the diagnosis.
        "claims": "SELECT * REPLACE (lpad(dx1, 3, '0') || '0' AS dx1) FROM lines",
    }
    folder.mkdir(parents=True)
    for name, query in tables.items():
        db.execute(
            f"""COPY (SELECT rows.* REPLACE (range || '-' || patient_id AS patient_id)
            FROM ({query}) rows, range({copies})) TO {literal(folder / f"{name}.csv")}"""
        )


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds that a Python process takes, on the clock and on the processor."""

    def now() -> tuple[float, float]:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    start = now()
    subprocess.run([sys.executable, "-c", *map(str, arguments)], check=True, capture_output=True)
    end = now()
    return end[0] - start[0], end[1] - start[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=4_700_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="write the extract here, or reuse it"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        data = options.keep or work / "extract"
        if not data.exists():
            write_extract(Path(os.environ["CLINRISK_DATA"], "meps"), data, options.lines, work)
        bare, cold, warm = [], [], []
        for run in range(options.repeats):
            bare.append(timed(BARE, data / "claims.csv"))
            study = ["prepare", "study=medicaid_pmpm", "dataset=tables", f"dataset.path={data}"]
            # One forecast period, as in the bare query.
            study += ["cohort=paper", "split=patient", "dataset.data_start=2013-10-01"]
            study += [f"cache={work}/cache_{run}"]
            cold.append(timed(PREPARE, *study, f"out={work}/cold_{run}"))
            warm.append(timed(PREPARE, *study, f"out={work}/warm_{run}"))
    for name, runs in {"bare query": bare, "prepare": cold, "prepare, cached": warm}.items():
        clock, processor = min(runs)
        print(f"{name:16} {clock:6.1f} s {clock / min(bare)[0]:5.1f}x  ({processor:.1f} s of CPU)")


if __name__ == "__main__":
    main()
