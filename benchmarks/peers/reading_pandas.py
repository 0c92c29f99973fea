"""The reading job in pandas, with no checks. See ../reading.py."""

import sys

import pandas as pd


def prepare(data: str, out: str) -> None:
    members = pd.read_csv(f"{data}/patients.csv").merge(pd.read_csv(f"{data}/coverage.csv"))
    covered = (members["start_date"] <= "2013-10-01") & (members["end_date"] >= "2014-12-31")
    cohort = pd.Index(members.loc[covered & members["age"].between(18, 65), "patient_id"])

    claims = pd.read_csv(f"{data}/claims.csv", dtype={"dx1": str}, parse_dates=["service_date"])
    claims = claims[claims["patient_id"].isin(cohort)]
    day = claims["service_date"].dt
    claims["quarter"] = 4 * (day.year - 2014) + day.quarter

    past = claims[claims["quarter"].between(0, 3)]
    counts = past.groupby(["patient_id", "quarter", "dx1"]).size().astype("float32")
    inputs = counts.unstack(["quarter", "dx1"], fill_value=0).reindex(cohort, fill_value=0)
    inputs.columns = [f"{quarter} {code}" for quarter, code in inputs.columns]
    paid = claims[claims["quarter"] == 4].groupby("patient_id")["paid"].sum()
    inputs["y"] = paid.reindex(cohort, fill_value=0) / 3
    inputs.to_parquet(f"{out}/inputs.parquet")


def export(data: str, out: str) -> None:
    inputs = pd.read_parquet(f"{out}/inputs.parquet")
    inputs.pop("y").to_csv(f"{out}/labels.csv")
    rows, columns = (counts := inputs.to_numpy()).nonzero()
    found = pd.Series(inputs.columns).str.split(expand=True).iloc[columns]
    found = found.set_axis(["quarter", "code"], axis=1).set_axis(inputs.index[rows])
    found.assign(n=counts[rows, columns]).to_csv(f"{out}/counts.csv")


if __name__ == "__main__":
    {"prepare": prepare, "export": export}[sys.argv[1]](*sys.argv[2:])
