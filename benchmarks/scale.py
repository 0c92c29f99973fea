"""Time and peak memory on a large simulated health plan, against a tenth of it.

    python benchmarks/scale.py FOLDER [--members N] [--models lr,gbm] [--threads N] [KEY=VALUE ...]

FOLDER keeps the simulated files between runs: 8.5 GB at full size. Each size is read once, into a
new cache there. Then each model is trained, and the last of them scores every member. Settings are
the defaults, unless given as KEY=VALUE.
"""

import argparse
import csv
import json
import math
import shutil
import sys
import tempfile
from pathlib import Path

import duckdb
from harness import CLINRISK, Cost, measure

MOST_MEGABYTES, MOST_RATIO = 8000, 12
STUDY = "study=medicaid_pmpm"
# The simulated plan ends with 2014. So a model is tested on its last quarter.
TESTED, SCORED = ("2014-09-30", "2014-10-01"), ("2014-12-31", "2014-12-31")


class Plan:
    """One size of simulated data. Each step returns its cost and what its check found."""

    def __init__(self, folder: Path, members: int, work: Path, settings: list[str]) -> None:
        self.data, self.work = folder / str(members), work / str(members)
        self.settings = [f"cache={self.work / 'cache'}", *settings]
        if manifest(self.data).get("status") != "done":
            if (self.data / "SIMULATED.txt").exists():  # of an interrupted run
                shutil.rmtree(self.data)
            print(f"Simulating {members:,} members.", file=sys.stderr)
            measure(*CLINRISK, "simulate", STUDY, f"dataset.size={members}", f"out={self.data}")

    def run(self, name: str, *words: str) -> tuple[Cost, Path]:
        out = self.work / name
        return measure(*CLINRISK, *words, *self.settings, f"out={out}"), out

    def read(self) -> tuple[Cost, str]:
        cost, out = self.run("read", "check", f"dataset.path={self.data}")
        quality = {(row["table"], row["check"]): row for row in rows(out / "data_quality.csv")}
        lines = {table: count_lines(self.data / f"{table}.csv") for table in ("claims", "pharmacy")}
        for table, count in lines.items():
            require(int(quality[table, "read"]["rows"]) == count, f"every line of {table} is read")
        return cost, f"{sum(lines.values()):,} lines"

    def train(self, model: str) -> tuple[Cost, str]:
        cost, out = self.run(model, "train", STUDY, f"dataset.path={self.data}", f"model={model}")
        reported = {
            row["model"]: float(row["value"])
            for row in rows(out / "metrics.csv")
            if (row["split"], row["group"], row["metric"]) == ("test", "all", "r2")
        }
        tested, r2 = query(
            """WITH test AS (FROM read_parquet(?) WHERE split = 'test')
            SELECT count(*), 1 - sum(weight * (y_true - y_pred)^2) / sum(weight * (y_true - mean)^2)
            FROM test, (SELECT weighted_avg(y_true, weight) AS mean FROM test)""",
            out / "predictions.parquet",
        )
        require(tested == self.enrolled(*TESTED), f"{model} is tested on every enrolled member")
        require(math.isclose(r2, reported[model]), f"{model}'s R2 is that of its predictions")
        require(r2 > reported["baseline"], f"{model} beats the baseline")
        found = f"R2 {r2:.3f} (baseline {reported['baseline']:.3f}) on {tested:,}"
        if cap := manifest(out).get("max_examples"):
            found += f"; learned from a sample of {cap['learned_from']:,} of {cap['of']:,} examples"
        return cost, found

    def predict(self, model: str) -> tuple[Cost, str]:
        cost, out = self.run(f"scores_{model}", "predict", f"run={self.work / model}")
        listed, members, in_order, explained, mean = query(
            """SELECT count(*), count(DISTINCT patient_id), bool_and(isfinite(score) AND falls),
                count(reason_1), avg(y_pred)
            FROM (SELECT *, score <= lag(score, 1, score) OVER (ORDER BY rank) AS falls
                FROM read_csv(?))""",
            out / "scores.csv",
        )
        [actual] = query(
            "SELECT avg(y_true) FROM read_parquet(?) WHERE split = 'test'",
            self.work / model / "predictions.parquet",
        )
        require(listed == members == self.enrolled(*SCORED), "each enrolled member is listed once")
        require(in_order, "the list is ranked by score")
        require(abs(mean / actual - 1) < 0.25, "the mean forecast is near the last quarter's cost")
        return cost, f"{listed:,} ranked, the first {explained:,} with reasons"

    def enrolled(self, first: str, last: str) -> int:
        """From the raw files: the members covered on both days, and alive after the first."""
        covers = "bool_or({0}::DATE BETWEEN start_date AND coalesce(end_date, 'infinity'))"
        [count] = query(
            f"""SELECT count(*) FROM (
                SELECT patient_id FROM read_csv($1) c JOIN read_csv($2) p USING (patient_id)
                WHERE coalesce(death_date::DATE > $3::DATE, true)
                GROUP BY patient_id HAVING {covers.format("$3")} AND {covers.format("$4")})""",
            *(self.data / "coverage.csv", self.data / "patients.csv", first, last),
        )
        return count


def manifest(run: Path) -> dict:
    file = run / "manifest.json"
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def rows(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))


def count_lines(file: Path) -> int:
    with file.open("rb") as stream:
        return sum(block.count(b"\n") for block in iter(lambda: stream.read(2**24), b"")) - 1


def query(sql: str, *parameters: object) -> tuple:
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")  # it would break up the table
        return db.execute(sql, list(map(str, parameters))).fetchall()[0]


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"The result check failed: {claim}.")


def show_step(name: str, tenth: Cost, whole: Cost, found: str) -> None:
    ratio = whole.seconds / tenth.seconds
    missed = ["memory"] * (whole.megabytes > MOST_MEGABYTES) + ["time"] * (ratio > MOST_RATIO)
    cells = [f"{n:,.0f}" for cost in (tenth, whole) for n in (cost.seconds, cost.megabytes)]
    verdict = f"missed: {', '.join(missed)}" if missed else "met"
    print(f"| {name} | {' | '.join(cells)} | {ratio:.1f} | {verdict} | {found} |", flush=True)


def total(costs: tuple[Cost, ...]) -> Cost:
    seconds, cpu_seconds, megabytes, _ = zip(*costs, strict=True)
    return Cost(sum(seconds), sum(cpu_seconds), max(megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="as memory_limit=2GB")
    parser.add_argument("--members", type=int, default=1_700_000)
    parser.add_argument("--models", default="lr,lasso,gbm,retain")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_intermixed_args()
    folder, settings = options.folder.absolute(), [f"threads={options.threads}", *options.settings]
    folder.mkdir(parents=True, exist_ok=True)
    models = options.models.split(",")
    steps = [
        ("read", Plan.read, ()),
        *((f"train {model}", Plan.train, (model,)) for model in models),
        (f"predict with {models[-1]}", Plan.predict, models[-1:]),
    ]
    with tempfile.TemporaryDirectory(dir=folder) as work:
        sizes = options.members // 10, options.members
        plans = [Plan(folder, members, Path(work), settings) for members in sizes]
        print(f"### {options.members:,} simulated members, 48 months, `{' '.join(settings)}`\n")
        print(f"Goal: at most {MOST_MEGABYTES:,} MB, and {MOST_RATIO}x the time of a tenth.\n")
        print("| | Tenth: seconds | Tenth: MB | Seconds | Peak MB | Ratio | Goal | Result |")
        print("|---|--:|--:|--:|--:|--:|---|---|", flush=True)
        costs = []
        for name, step, arguments in steps:
            (tenth, _), (whole, found) = (step(plan, *arguments) for plan in plans)
            show_step(name, tenth, whole, found)
            costs.append((tenth, whole))
        tenth, whole = map(total, zip(*costs, strict=True))
        show_step("all", tenth, whole, "")


if __name__ == "__main__":
    main()
