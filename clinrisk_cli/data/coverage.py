"""Coverage: disjoint spans of days, and the calendar months that they touch."""

from datetime import date

from duckdb import DuckDBPyConnection

from clinrisk_cli.data.people import settle, with_patient
from clinrisk_cli.data.sql import literal, union
from clinrisk_cli.data.staging import Reading, Staged


def month_number(time: str) -> str:
    return f"(12 * year({time}) + month({time}) - 1)::INTEGER"


def _merged(spans: str) -> str:
    """Join the spans (`patient, first, last`) that overlap or touch."""
    before = """max(last) OVER (PARTITION BY patient ORDER BY first, last
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"""
    return f"""SELECT patient, min(first) AS first, max(last) AS last FROM (
            SELECT *, count(*) FILTER (is_new) OVER (PARTITION BY patient ORDER BY first, last) AS run
            FROM (SELECT *, first > {before} + 1 AS is_new FROM {spans}))
        GROUP BY patient, run"""


def build_spans(reading: Reading, tables: list[Staged]) -> None:
    """Create `spans` and `month_spans` (`patient, first, last`), up to each patient's death."""
    parts = ["SELECT NULL::INTEGER AS patient, NULL::DATE AS first, NULL::DATE AS last LIMIT 0"]
    for table in tables:
        end = f"coalesce({table.get('end_date', 'DATE')}::DATE, DATE '9999-12-31')"
        rows = with_patient(
            table, f"CASE WHEN {end} < start_date::DATE THEN 'ends before it starts' END"
        )
        settle(reading, table, rows)
        parts.append(
            f"""SELECT patient, start_date::DATE AS first, least({end}, death_date) AS last
            FROM ({rows}) JOIN (SELECT patient, death_date FROM patients) USING (patient)
            WHERE _aside IS NULL"""
        )
    reading.db.execute(
        f"CREATE TABLE spans AS {_merged(f'(FROM ({union(parts)}) WHERE first <= last)')}"
    )
    months = f"(SELECT patient, {month_number('first')} AS first, {month_number('last')} AS last FROM spans)"
    reading.db.execute(f"CREATE TABLE month_spans AS {_merged(months)}")


def members_by_month(db: DuckDBPyConnection, first: int, last: int) -> list[int]:
    """How many are covered in each month from `first` to `last`."""
    query = f"""SELECT coalesce(sum(members), 0)::BIGINT FROM range({first}, {last + 1}) months(month)
        LEFT JOIN (SELECT first, last, count(*) AS members FROM month_spans GROUP BY ALL)
        ON month BETWEEN first AND last GROUP BY month ORDER BY month"""
    return [members for (members,) in db.execute(query).fetchall()]


def build_coverage(db: DuckDBPyConnection, start: date | None, end: date | None) -> None:
    db.execute(
        f"""CREATE TABLE coverage AS
        SELECT patient, greatest(first, {literal(start)}::DATE) AS start_date,
            least(last, {literal(end)}::DATE) AS end_date
        FROM spans WHERE start_date <= end_date ORDER BY ALL"""
    )
