"""The reading job as one bare DuckDB query, with no checks. See ../reading.py."""

import sys

import duckdb

QUERY = """
WITH cohort AS (
    SELECT patient_id FROM read_csv($data || '/coverage.csv') coverage
    JOIN read_csv($data || '/patients.csv') patients USING (patient_id)
    WHERE age BETWEEN 18 AND 65 AND start_date <= '2013-10-01' AND end_date >= '2014-12-31'),
claims AS (
    SELECT *, date_diff('quarter', DATE '2013-10-01', service_date) AS quarter
    FROM read_csv($data || '/claims.csv', types = {'dx1': 'VARCHAR'})
    WHERE service_date BETWEEN '2013-10-01' AND '2014-12-31')
SELECT patient_id, quarter, if(quarter < 4, dx1, NULL) AS code, count(*) AS n, sum(paid) AS paid
FROM cohort LEFT JOIN claims USING (patient_id) GROUP BY ALL"""


def prepare(data: str, out: str) -> None:
    duckdb.execute(f"COPY ({QUERY}) TO $file", {"data": data, "file": f"{out}/inputs.parquet"})


def export(data: str, out: str) -> None:
    rows = duckdb.read_parquet(f"{out}/inputs.parquet")
    counts = rows.filter("code IS NOT NULL").select("patient_id, quarter, code, n")
    counts.write_csv(f"{out}/counts.csv")
    cost = "coalesce(sum(paid) FILTER (quarter = 4), 0) / 3"
    rows.aggregate(f"patient_id, {cost} AS y").write_csv(f"{out}/labels.csv")


if __name__ == "__main__":
    {"prepare": prepare, "export": export}[sys.argv[1]](*sys.argv[2:])
