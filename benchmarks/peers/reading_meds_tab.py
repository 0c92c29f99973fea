"""The reading job in MEDS-Tab, after Polars has turned the cohort's claims into MEDS.

See ../reading.py. The windows all end on the last day of the history, so quarters are differences.
"""

import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import polars as pl

WINDOWS = ["365d", "273d", "183d", "92d"]
START, LAST_DAY, END = datetime(2013, 10, 1), datetime(2014, 9, 30), datetime(2014, 12, 31)
NOON = LAST_DAY.replace(hour=12)
SHARDS = os.cpu_count()


def write_meds(data: str, out: str) -> None:
    members = pl.read_csv(f"{data}/patients.csv").join(
        pl.read_csv(f"{data}/coverage.csv", try_parse_dates=True), on="patient_id"
    )
    covered = (pl.col("start_date") <= START) & (pl.col("end_date") >= END)
    cohort = members.filter(covered, pl.col("age").is_between(18, 65)).select("patient_id")
    cohort = cohort.with_columns(subject_id=pl.int_range(pl.len()))
    types = {"dx1": pl.String, "paid": pl.Float64, "service_date": pl.Datetime}
    claims = pl.read_csv(f"{data}/claims.csv", schema_overrides=types)
    claims = claims.join(cohort, on="patient_id").rename({"service_date": "time", "dx1": "code"})

    future = claims.filter(pl.col("time").is_between(LAST_DAY, END, closed="right"))
    cost = future.group_by("subject_id").agg(y=pl.col("paid").sum() / 3)
    labels = cohort.join(cost, on="subject_id", how="left").fill_null(0).sort("subject_id")
    labels = labels.with_columns(prediction_time=NOON)
    past = claims.filter(pl.col("time").is_between(START, LAST_DAY), pl.col("code").is_not_null())
    # MEDS-Tab 0.2.0 counts a code once a moment, and drops each moment's last event. So repeats
    # get moments of their own, and a filler ends each. A window ends at a subject's last moment.
    repeat = pl.int_range(pl.len()).over("subject_id", "time", "code")
    past = past.select("subject_id", pl.col("time") + pl.duration(seconds=repeat), "code")
    moments = pl.concat([past.drop("code").unique(), cohort.select("subject_id", time=NOON)])
    events = pl.concat([past, moments.with_columns(code=pl.lit("FILLER"))])
    events = events.sort("subject_id", "time", maintain_order=True)
    events = events.with_columns(numeric_value=pl.lit(None, pl.Float32))
    for name, rows in {"data": events, "labels": labels}.items():
        Path(out, name, "train").mkdir(parents=True)
        for shard in range(SHARDS):
            own = rows.filter(pl.col("subject_id") % SHARDS == shard)
            own.write_parquet(f"{out}/{name}/train/{shard}.parquet")


def prepare(data: str, out: str) -> None:
    write_meds(data, out)
    tools, places = Path(sys.executable).parent, [f"input_dir={out}/data", f"output_dir={out}"]
    subprocess.run([tools / "meds-tab-describe", *places], check=True)
    command = [tools / "meds-tab-tabularize-time-series", *places, f"input_label_dir={out}/labels"]
    command += [
        "tabularization.min_code_inclusion_count=1",
        "tabularization.aggs=[code/count]",
        f"tabularization.window_sizes=[{','.join(WINDOWS)}]",
    ]
    workers = [subprocess.Popen([*command, f"worker={n}"]) for n in range(SHARDS)]
    sys.exit(max(abs(worker.wait()) for worker in workers))


def export(data: str, out: str) -> None:
    from MEDS_tabular_automl.describe_codes import get_feature_columns
    from MEDS_tabular_automl.utils import get_feature_names, load_matrix

    names = get_feature_names("code/count", get_feature_columns(f"{out}/metadata/codes.parquet"))
    codes = pl.Series(names).str.strip_suffix("/code")
    labels = [pl.read_parquet(f"{out}/labels/train/{shard}.parquet") for shard in range(SHARDS)]
    counts = []
    for shard, members in enumerate(labels):
        files = [f"{out}/tabularize/train/{shard}/{window}/code/count.npz" for window in WINDOWS]
        since = [load_matrix(file).astype(int) for file in files]
        for quarter, (longer, shorter) in enumerate(zip(since, [*since[1:], 0], strict=True)):
            found = (longer - shorter).tocoo()
            columns = {"patient_id": members["patient_id"][found.row], "quarter": quarter}
            counts.append(pl.DataFrame(columns | {"code": codes[found.col], "n": found.data}))
    pl.concat(counts).filter(pl.col("code") != "FILLER").write_csv(f"{out}/counts.csv")
    pl.concat(labels).select("patient_id", "y").write_csv(f"{out}/labels.csv")


if __name__ == "__main__":
    {"prepare": prepare, "export": export}[sys.argv[1]](*sys.argv[2:])
