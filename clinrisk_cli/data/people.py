"""The tables about people: patients, providers, labels and splits."""

from clinrisk_cli.data.faults import refuse_rounded_ids
from clinrisk_cli.data.parsing import ORIGIN, SQL_TYPES
from clinrisk_cli.data.quality import WARNING
from clinrisk_cli.data.sql import aliased, first_case, identifier, one_row, union
from clinrisk_cli.data.staging import Reading, Staged

UNKNOWN_MEMBER = "unknown member"
_ALWAYS = {"birth_date": "NULL::DATE", "age": "NULL::DOUBLE", "death_date": "NULL::DATE"}


def of_patients(reading: Reading, staged: Staged, columns: str, rules: dict[str, str]) -> str:
    """The query for `patient` and `columns` of the rows that no rule sets aside."""
    verdict = first_case({UNKNOWN_MEMBER: "patient IS NULL"} | rules)
    rows = identifier(f"matched {staged.table.name}")
    reading.db.execute(
        f"""CREATE TABLE {rows} AS SELECT patient, {columns}, coalesce(_aside, {verdict}) AS _aside
        FROM {staged.rows} LEFT JOIN (SELECT patient_id, patient, death_date AS died FROM patients)
        USING (patient_id)"""
    )
    _settle(reading, staged, rows)
    return f"SELECT * EXCLUDE (_aside) FROM {rows} WHERE _aside IS NULL"


def _settle(reading: Reading, staged: Staged, rows: str) -> None:
    verdicts = f"SELECT _aside, count(*), NULL FROM {rows} GROUP BY ALL"
    reading.ledger.settle(staged.table.name, reading.db.execute(verdicts).fetchall())


def _usable(staged: Staged, columns: list[str]) -> str:
    present = [identifier(name) for name in columns if staged.has(name)]
    return f"SELECT {', '.join(present)} FROM {staged.rows} WHERE _aside IS NULL"


def _typed_nothing(types: dict[str, str]) -> str:
    """No rows, but every column, for a union of tables that may lack some."""
    return f"SELECT {aliased({name: f'NULL::{kind}' for name, kind in types.items()})} LIMIT 0"


def build_patients(reading: Reading, tables: list[Staged], others: list[Staged]) -> tuple[str, ...]:
    """Create `patients`, from the ids in `others` if no table lists them. Returns the inputs."""
    types = {c.name: SQL_TYPES.get(c.type, "VARCHAR") for table in tables for c in table.cells}
    parts = [_usable(table, list(types)) for table in tables]
    parts = parts or [f"SELECT DISTINCT * FROM ({_usable(t, ['patient_id'])})" for t in others]
    rows, earliest, since = union(parts), "", "1"
    if "as_of" in types:  # What a later row says was not known at first, so it is no input.
        rows = f"SELECT *, min(as_of) OVER (PARTITION BY patient_id) AS first_as_of FROM ({rows})"
        earliest, since = "FILTER (as_of IS NULL OR as_of = first_as_of)", "as_of"
    given = sorted(types.keys() - {"patient_id", "as_of"})
    merged = {name: f"min({identifier(name)}) {earliest}" for name in given}
    dates = {
        "birth_date": f"arg_min(birth_date, ({since}, birth_date))::DATE",
        "death_date": "min(death_date)::DATE",
    }
    merged = _ALWAYS | merged | {name: sql for name, sql in dates.items() if name in types}
    differ = " OR ".join(f"min({name}) <> max({name})" for name in map(identifier, given))
    reading.db.execute(
        f"""CREATE TABLE patients AS
        SELECT (row_number() OVER (ORDER BY patient_id) - 1)::INTEGER AS patient, *
        FROM (SELECT patient_id, {aliased(merged)}, {differ or "false"} AS _differ FROM ({rows})
            GROUP BY patient_id)"""
    )
    refuse_rounded_ids(reading.db, "patients", "patient_id")
    static = [name for name in given if name not in _ALWAYS]
    counts = ["count(*) FILTER (_differ)", *(f"count({identifier(name)})" for name in static)]
    conflicts, *filled = one_row(reading.db, f"SELECT {', '.join(counts)} FROM patients")
    reading.db.execute("ALTER TABLE patients DROP COLUMN _differ")
    for table in tables:
        _settle(reading, table, table.rows)
    if conflicts:
        check = f"{WARNING}patients whose rows disagree; the earliest, then least, value is used"
        reading.ledger.add(tables[0].table.name, check, conflicts)
    return tuple(name for name, number in zip(static, filled, strict=True) if number)


def build_providers(reading: Reading, tables: list[Staged], events: list[Staged]) -> None:
    types = {"provider_id": "VARCHAR", "level": "VARCHAR", "region": "VARCHAR"}
    types["physician_density"] = "DOUBLE"
    parts = [_usable(table, list(types)) for table in tables]
    parts += [
        f"""SELECT DISTINCT provider_id, provider_level AS level FROM {table.rows}
        WHERE _aside IS NULL AND provider_id IS NOT NULL AND provider_level IS NOT NULL"""
        for table in events
        if table.has("provider_id") and table.has("provider_level")
    ]
    rows = union([_typed_nothing(types), *parts])
    reading.db.execute(
        f"""CREATE TABLE providers AS
        SELECT provider_id AS provider, CASE WHEN min(level) = max(level) THEN min(level) END
            AS level, min(region) AS region, min(physician_density) AS physician_density,
            min(level) <> max(level) AS _differ
        FROM ({rows}) GROUP BY provider_id ORDER BY provider_id"""
    )
    for table in tables:
        _settle(reading, table, table.rows)
    (conflicts,) = one_row(reading.db, "SELECT count(*) FROM providers WHERE _differ")
    check = f"{WARNING}providers with several levels, taken to have none"
    reading.ledger.add("providers", check, conflicts)
    reading.db.execute("ALTER TABLE providers DROP COLUMN _differ")


def build_labels(reading: Reading, tables: list[Staged]) -> None:
    parts = [_typed_nothing({"patient": "INTEGER", "index_time": "TIMESTAMP", "label": "VARCHAR"})]
    for table in tables:
        time = "index_time" if table.has("index_time") else ORIGIN  # without dates, one for all
        label = table.get("label", "VARCHAR")
        rules = {"no index_time": f"{time} IS NULL"}  # a row without a label is one to score
        parts.append(of_patients(reading, table, f"{time} AS index_time, {label} AS label", rules))
    reading.db.execute(f"CREATE TABLE labels AS FROM ({union(parts)}) ORDER BY ALL")


def build_splits(reading: Reading, tables: list[Staged]) -> None:
    parts = [_typed_nothing({"patient": "INTEGER", "split": "VARCHAR"})]
    parts += [of_patients(reading, table, "split", {}) for table in tables]
    reading.db.execute(f"CREATE TABLE splits AS FROM ({union(parts)}) ORDER BY ALL")
