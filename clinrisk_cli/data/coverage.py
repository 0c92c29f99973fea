"""Coverage: disjoint spans of days, and the calendar months that they touch."""

from datetime import date

from duckdb import DuckDBPyConnection

from clinrisk_cli.data.people import of_patients
from clinrisk_cli.data.sql import literal
from clinrisk_cli.data.staging import Reading, Staged


def month_number(time: str) -> str:
    return f"(12 * year({time}) + month({time}) - 1)::INTEGER"


def _merged(spans: str) -> str:
    """Join the spans (`patient, first, last`) that overlap or touch. Most patients have one."""
    order = "PARTITION BY patient ORDER BY first, last"
    before = f"max(last) OVER ({order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
    return f"""WITH several AS (SELECT patient FROM {spans} GROUP BY ALL HAVING count(*) > 1)
        SELECT patient, first, last FROM {spans} ANTI JOIN several USING (patient)
        UNION ALL
        SELECT patient, min(first), max(last) FROM (
            SELECT *, count(*) FILTER (is_new) OVER ({order}) AS run FROM (
                SELECT *, first > {before} + 1 AS is_new
                FROM {spans} SEMI JOIN several USING (patient)))
        GROUP BY patient, run"""


def build_spans(reading: Reading, tables: list[Staged]) -> None:
    """Create `spans` and `month_spans` (`patient, first, last`), up to each patient's death."""
    db = reading.db
    db.execute("CREATE TABLE given_spans (patient INTEGER, first DATE, last DATE)")
    for table in tables:
        end = f"coalesce({table.get('end_date', 'DATE')}::DATE, DATE '9999-12-31')"
        rules = {"ends before it starts": f"{end} < start_date::DATE"}
        rules["starts after death"] = "died < start_date::DATE"
        columns = f"start_date::DATE AS first, least({end}, died) AS last"
        db.execute(f"INSERT INTO given_spans {of_patients(reading, table, columns, rules)}")
    db.execute(f"CREATE TABLE spans AS {_merged('given_spans')}")
    first, last = month_number("first"), month_number("last")
    months = f"(SELECT patient, {first} AS first, {last} AS last FROM spans)"
    db.execute(f"CREATE TABLE month_spans AS {_merged(months)}")


def members_by_month(db: DuckDBPyConnection, first: int, last: int) -> list[int]:
    """How many are covered in each month from `first` to `last`."""
    query = f"""SELECT coalesce(sum(members), 0)::BIGINT
        FROM range({first}, {last + 1}) months(month)
        LEFT JOIN (SELECT first, last, count(*) AS members FROM month_spans GROUP BY ALL)
        ON month BETWEEN first AND last GROUP BY month ORDER BY month"""
    return [members for (members,) in db.execute(query).fetchall()]


def build_coverage(db: DuckDBPyConnection, start: date | None, end: date | None) -> None:
    db.execute(
        f"""CREATE TABLE coverage AS
        SELECT patient, greatest(first, {literal(start)}::DATE) AS start_date,
            least(last, {literal(end)}::DATE) AS end_date
        FROM spans WHERE start_date <= end_date"""
    )
