"""The data's first and last day, and the account of the events inside and outside of them."""

from calendar import monthrange
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from clinrisk_cli.data import completeness
from clinrisk_cli.data.claims import SUPERSEDED
from clinrisk_cli.data.completeness import Month
from clinrisk_cli.data.coverage import members_by_month, month_number
from clinrisk_cli.data.events import COLUMNS, OUTSIDE_COVERAGE, Source
from clinrisk_cli.data.people import UNKNOWN_MEMBER
from clinrisk_cli.data.quality import WARNING
from clinrisk_cli.data.sql import MONEY, literal, one_row, union
from clinrisk_cli.data.staging import Reading
from clinrisk_cli.errors import UserError

MAJOR_SHARE = Decimal("0.1")  # of dollars; a table this large must be complete too
SUSPICIOUS_SHARE = 0.05  # of a table's rows
_SUSPICIOUS = {
    UNKNOWN_MEMBER: "many rows without a member; are members missing, or ids written differently?",
    OUTSIDE_COVERAGE: "many claims outside coverage; is the coverage table complete?",
}


class Window(NamedTuple):
    start: date | None
    end: date | None

    def verdict(self, day: str) -> str:
        """SQL for the rule that sets aside a claim of this day, if one does."""
        return f"""CASE WHEN {day} < {literal(self.start)}::DATE THEN 'before the data start'
            WHEN {day} > {literal(self.end)}::DATE THEN 'after the data end' END"""

    def keeps(self, source: Source) -> str:
        """SQL for whether a row of a source's file is one of the events."""
        if not source.is_claims:
            return "_aside IS NULL"
        start = f" AND time >= '{self.start}'" if self.start else ""
        end = f" AND time <= '{self.end} 23:59:59.999999'" if self.end else ""
        return f"_aside IS NULL{start}{end}"


def count_days(reading: Reading, sources: list[Source]) -> None:
    """Create `days`, from which all that follows is counted without another look at the events."""
    parts = [
        f"""SELECT NULL::VARCHAR AS source, NULL::BOOLEAN AS is_claim, NULL::VARCHAR AS setting,
        NULL::DATE AS day, NULL::VARCHAR AS aside, 0 AS n, NULL::{MONEY} AS dollars LIMIT 0"""
    ]
    for source in sources:
        sql = COLUMNS | source.columns
        parts.append(
            f"""SELECT {sql["source"]} AS source, {source.is_claims} AS is_claim, setting, day, n,
                dollars, coalesce(_aside, CASE WHEN replaced THEN '{SUPERSEDED}' END) AS aside
            FROM (SELECT {sql["setting"]} AS setting, time::DATE AS day, _aside,
                {sql["superseded_at"]} IS NOT NULL AS replaced, count(*) AS n,
                sum({sql["amount"]}) AS dollars FROM {source.view} GROUP BY ALL)"""
        )
    reading.db.execute(f"CREATE TABLE days AS {union(parts)}")


def _first_day(month: int) -> date:
    return date(month // 12, month % 12 + 1, 1)


def _last_day(month: int) -> date:
    return _first_day(month).replace(day=monthrange(month // 12, month % 12 + 1)[1])


def find_window(reading: Reading, *, has_coverage: bool) -> Window:
    dataset, db = reading.dataset, reading.db
    volume = db.execute(
        f"""SELECT source, {month_number("day")}, sum(n)::BIGINT, max(day), sum(abs(dollars))
        FROM days WHERE is_claim AND aside IS NULL GROUP BY ALL ORDER BY ALL"""
    ).fetchall()
    if dataset.elapsed:
        start, end = None, None
    elif volume:
        start, end = _complete_months(reading, volume, has_coverage)
    else:  # nothing says how many there should be of events that are not claims
        start, end = None, _last_event(reading)
    start, end = dataset.data_start or start, dataset.data_end or end
    if start and end and start > end:
        raise UserError(
            f"The data would start on {start} and end on {end}. Check dataset.data_start and "
            "dataset.data_end."
        )
    return Window(start, end)


def _last_event(reading: Reading) -> date | None:
    months = reading.db.execute(
        f"""SELECT {month_number("day")}, sum(n)::BIGINT, max(day) FROM days
        WHERE aside IS NULL GROUP BY ALL"""
    ).fetchall()
    if not months:
        return None
    _, last = completeness.main_run({month: number for month, number, _ in months})
    return next(day for month, _, day in months if month == last)


def _complete_months(
    reading: Reading, volume: list[tuple[str, int, int, date, Decimal]], has_coverage: bool
) -> tuple[date, date]:
    claims: Counter[int] = Counter()
    dollars: dict[str, Decimal] = {}
    for source, month, number, _, paid in volume:
        claims[month] += number
        dollars[source] = dollars.get(source, Decimal(0)) + paid
    first, last = completeness.main_run(claims)
    if has_coverage:
        (covered,) = one_row(reading.db, "SELECT min(first) FROM month_spans")
        first = max(covered, first - completeness.STRAY_GAP)
    members = members_by_month(reading.db, first, last) if has_coverage else None

    def series(sources: list[str]) -> list[Month]:
        months = {}
        for i, month in enumerate(range(first, last + 1)):
            days = _last_day(month).day
            months[month] = Month(month, 0, days * (members[i] if members else 1), days)
        for source, month, number, latest, _ in volume:
            if source in sources and (seen := months.get(month)):
                quiet = min(seen.quiet_days, (_last_day(month) - latest).days)
                months[month] = seen._replace(claims=seen.claims + number, quiet_days=quiet)
        return list(months.values())

    total = series(list(dollars))
    major = [name for name in dollars if dollars[name] >= MAJOR_SHARE * sum(dollars.values())]
    start = completeness.first_complete(total)
    by_source = {name: series([name]) for name in major}
    for name, months in by_source.items():
        if _starts_late(months, start):
            check = f"{WARNING}starts later than the other claims; earlier costs are too low"
            reading.ledger.add(name, check, sum(month.claims for month in months))
    end = completeness.last_complete([total, *by_source.values()])
    return _first_day(min(start, end)), _last_day(end)


def _starts_late(months: list[Month], start: int) -> bool:
    return any(month.claims for month in months) and completeness.first_complete(months) > start


def settle_events(reading: Reading, sources: list[Source], window: Window) -> tuple[str, ...]:
    """Enter every event's verdict, and create `volume`. Returns the claim types."""
    db = reading.db
    verdict = f"coalesce(aside, CASE WHEN is_claim THEN {window.verdict('day')} END)"
    for source in sources:
        verdicts = f"""SELECT {verdict}, sum(n)::BIGINT, sum(dollars) FROM days
            WHERE source = {literal(source.name)} GROUP BY ALL"""
        found = db.execute(verdicts).fetchall()
        reading.ledger.settle(source.name, found)
        for rule, rows, dollars in found:
            if rule in _SUSPICIOUS and rows > SUSPICIOUS_SHARE * sum(row[1] for row in found):
                reading.ledger.add(source.name, WARNING + _SUSPICIOUS[rule], rows, dollars)
    db.execute(
        f"""CREATE TABLE volume AS
        SELECT date_trunc('month', day)::DATE AS month, sum(n)::BIGINT AS claims,
            sum(dollars)::{MONEY} AS dollars
        FROM days WHERE is_claim AND aside IS NULL GROUP BY ALL ORDER BY ALL"""
    )
    types = f"SELECT DISTINCT setting FROM days WHERE is_claim AND {verdict} IS NULL ORDER BY ALL"
    return tuple(setting for (setting,) in db.execute(types).fetchall())
