"""Events: a Parquet file for each source table, and the verdict on each of its rows."""

from dataclasses import dataclass
from pathlib import Path

from clinrisk_cli.data import claims, units
from clinrisk_cli.data.columns import Cell
from clinrisk_cli.data.coverage import month_number
from clinrisk_cli.data.parsing import SQL_TYPES
from clinrisk_cli.data.people import UNKNOWN_MEMBER
from clinrisk_cli.data.quality import WARNING
from clinrisk_cli.data.schema import EVENT_FIELDS
from clinrisk_cli.data.sql import (
    MONEY,
    aliased,
    first_case,
    identifier,
    literal,
    one_row,
    read_parquet,
    write_parquet,
)
from clinrisk_cli.data.staging import Reading, Staged

OUTSIDE_COVERAGE = "outside coverage"

# The columns of `events`, each with what stands for it in a file that does not store it.
COLUMNS = {
    "patient": "patient",
    "time": "time",
    "end_time": "NULL::TIMESTAMP",
    "known_at": "time",
    "superseded_at": "NULL::TIMESTAMP",
    "source": "NULL::VARCHAR",
    "setting": "NULL::VARCHAR",
    "amount": f"NULL::{MONEY}",
    "sign": "1::TINYINT",
    "visit": "NULL::VARCHAR",
    "provider": "NULL::VARCHAR",
    "value": "NULL::DOUBLE",
}


@dataclass(frozen=True)
class Source:
    """A written file of events. `view` has all of its rows, with the reason in `_aside`."""

    name: str
    view: str
    columns: dict[str, str]  # SQL on `view` for those columns of `events` that it has
    fields: dict[str, str]  # the SQL type of each event field
    codes: list[Cell]
    is_claims: bool
    has_icd_version: bool


def write_events(reading: Reading, staged: Staged, file: Path, *, has_coverage: bool) -> Source:
    db, name = reading.db, staged.table.name
    is_claims = staged.has("amount") and _count_unpaid(reading, staged)
    joins = ["LEFT JOIN (SELECT patient_id, patient FROM patients) USING (patient_id)"]
    rules = {UNKNOWN_MEMBER: "patient IS NULL"}
    stored = {"patient": "patient", "time": "time"}
    stored |= {key: key for key in ("end_time", "setting", "value") if staged.has(key)}
    derived = {"source": literal(name)}
    if claims.known_at(staged) != 'greatest("time")':
        stored["known_at"] = claims.known_at(staged)
    if staged.has("provider_id"):
        stored["provider"] = "provider_id"
    if visits := [key for key in ("visit_id", "claim_id") if staged.has(key)]:
        stored["visit"] = f"coalesce({', '.join(visits)})"

    reversals = ["reversal = 1"] if staged.has("reversal") else []
    if is_claims:
        stored["amount"] = "coalesce(amount, 0)"
        derived["setting"] = "coalesce(setting, 'medical')" if "setting" in stored else "'medical'"
        reversals.append(f"amount < 0 AND {staged.get('claim_id', 'VARCHAR')} IS NULL")
    if staged.has("claim_id"):
        joins.append(f"LEFT JOIN {claims.judge(reading, staged)} USING (_id)")
        rules[claims.COPY] = "_copy"
        stored["superseded_at"] = "_superseded_at"
        reversals.append("_reverses")
        if is_claims:
            stored["amount"] = "CASE WHEN _repeat THEN 0 ELSE coalesce(amount, 0) END"
    if reversals:
        stored["sign"] = f"CASE WHEN {' OR '.join(reversals)} THEN -1 ELSE 1 END::TINYINT"
    if is_claims and has_coverage:
        joins.append(
            f"""LEFT JOIN (SELECT patient AS _member, first AS _from, last AS _to FROM month_spans)
            ON _member = patient AND {month_number("time")} BETWEEN _from AND _to"""
        )
        rules[OUTSIDE_COVERAGE] = "_member IS NULL"
    if units.has_units(staged):
        joins.append(f"LEFT JOIN conversions ON _lab = {units.lab_of(staged)} AND _unit = unit")
        rules[units.OTHER_UNIT] = "_unit IS NOT NULL AND _factor IS NULL"
        stored["value"] = "coalesce(value * _factor + _offset, value)"

    fields = {
        cell.name: SQL_TYPES.get(cell.type, "VARCHAR")
        for cell in staged.cells
        if cell.type != "code" and cell.name in (*EVENT_FIELDS, *staged.table.fields)
    }
    stored |= {key: identifier(key) for key in fields}
    if staged.has("value"):
        fields["censored"], stored["censored"] = "DOUBLE", _CENSORED
    codes = [cell for cell in staged.cells if cell.type == "code"]
    hidden = {cell.name: identifier(cell.name) for cell in codes}
    hidden |= {"_icd_version": "icd_version"} if staged.has("icd_version") else {}
    hidden["_aside"] = f"coalesce(_aside, {first_case(rules)})"
    write_parquet(
        db, f"SELECT {aliased(stored | hidden)} FROM {staged.rows} {' '.join(joins)}", file
    )
    view = identifier(file.stem)
    db.execute(f"CREATE VIEW {view} AS FROM {read_parquet(file)}")
    columns = {key: identifier(key) for key in stored} | derived
    return Source(name, view, columns, fields, codes, is_claims, staged.has("icd_version"))


# 1 for a result such as `<0.1`, whose value is only a bound.
_CENSORED = """CASE WHEN value IS NOT NULL THEN
    coalesce(regexp_matches("_text value", '^\\s*[<>\u2264\u2265]'), false)::DOUBLE END"""


def _count_unpaid(reading: Reading, staged: Staged) -> bool:
    """Count the rows without an amount. Returns whether any has one, which makes them claims."""
    paid, unpaid = one_row(
        reading.db,
        f"""SELECT count(amount), count(*) FILTER (amount IS NULL AND _aside IS NULL)
        FROM {staged.rows}""",
    )
    fate = "counted as 0" if paid else "so this table adds no cost"
    reading.ledger.add(staged.table.name, f"{WARNING}no amount, {fate}", unpaid)
    return bool(paid)


def select_events(source: Source, fields: dict[str, str]) -> str:
    """The select list that gives a source's rows every column of `events`."""
    defaults = COLUMNS | {name: f"NULL::{kind}" for name, kind in fields.items()}
    return aliased({name: source.columns.get(name, sql) for name, sql in defaults.items()})
