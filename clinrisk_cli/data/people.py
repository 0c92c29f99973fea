"""The tables about people: patients, providers, labels and splits."""

from clinrisk_cli.data.parsing import ORIGIN, SQL_TYPES
from clinrisk_cli.data.quality import WARNING
from clinrisk_cli.data.sql import aliased, identifier, one_row, union
from clinrisk_cli.data.staging import Reading, Staged

UNKNOWN_MEMBER = "unknown member"
_NOT_STATIC = ("patient_id", "as_of", "birth_date", "age", "death_date")


def with_patient(staged: Staged, rules: str = "NULL") -> str:
    """A table's rows with their `patient`, set aside if there is none, or by further `rules`."""
    return f"""SELECT rows.* REPLACE (coalesce(_aside, CASE WHEN patient IS NULL
            THEN '{UNKNOWN_MEMBER}' END, {rules}) AS _aside), patient
        FROM {staged.rows} rows LEFT JOIN (SELECT patient_id, patient FROM patients)
        USING (patient_id)"""


def settle(reading: Reading, staged: Staged, rows: str) -> None:
    """Enter the verdicts on a table that has no dollars."""
    verdicts = f"SELECT _aside, count(*), NULL FROM ({rows}) GROUP BY ALL"
    reading.ledger.settle(staged.table.name, reading.db.execute(verdicts).fetchall())


def _usable(staged: Staged, columns: list[str]) -> str:
    present = [identifier(name) for name in columns if staged.has(name)]
    return f"SELECT {', '.join(present)} FROM {staged.rows} WHERE _aside IS NULL"


def _typed_nothing(types: dict[str, str]) -> str:
    """No rows, but every column, for a union of tables that may lack some."""
    return f"SELECT {aliased({name: f'NULL::{kind}' for name, kind in types.items()})} LIMIT 0"


def build_patients(reading: Reading, tables: list[Staged], others: list[Staged]) -> tuple[str, ...]:
    """Create `patients`, from the ids in `others` if no table lists them. Returns the inputs."""
    types = {"patient_id": "VARCHAR", "as_of": "TIMESTAMP", "birth_date": "TIMESTAMP"}
    types |= {"age": "DOUBLE", "death_date": "TIMESTAMP"}
    types |= {c.name: SQL_TYPES.get(c.type, "VARCHAR") for table in tables for c in table.cells}
    static = sorted(types.keys() - _NOT_STATIC)
    parts = [_usable(table, list(types)) for table in tables]
    parts = parts or [f"SELECT DISTINCT * FROM ({_usable(t, ['patient_id'])})" for t in others]
    rows = union([_typed_nothing(types), *parts])

    # What a later row says about a patient was not known at first, so it is no input.
    earliest = "as_of IS NULL OR as_of = first_as_of"
    merged = {name: f"min({identifier(name)}) FILTER ({earliest})" for name in ["age", *static]}
    merged["birth_date"] = "arg_min(birth_date, (coalesce(as_of, 'epoch'), birth_date))::DATE"
    merged["death_date"] = "min(death_date)::DATE"
    differ = " OR ".join(f"min({n}) <> max({n})" for n in map(identifier, merged))
    if any(table.has("as_of") for table in tables):
        rows = f"SELECT *, min(as_of) OVER (PARTITION BY patient_id) AS first_as_of FROM ({rows})"
    else:
        rows = f"SELECT *, as_of AS first_as_of FROM ({rows})"
    reading.db.execute(
        f"""CREATE TABLE patients AS
        SELECT (row_number() OVER (ORDER BY patient_id) - 1)::INTEGER AS patient, *
        FROM (SELECT patient_id, {aliased(merged)}, {differ} AS _differ FROM ({rows})
            GROUP BY patient_id)"""
    )
    for table in tables:
        settle(reading, table, f"FROM {table.rows}")
    if tables:
        counts = ", ".join(f"count({identifier(name)})" for name in static)
        conflicts, *filled = one_row(
            reading.db, f"SELECT count(*) FILTER (_differ), {counts} FROM patients"
        )
        check = f"{WARNING}patients whose rows disagree; the earliest, then least, value is used"
        reading.ledger.add(tables[0].table.name, check, conflicts)
        static = [name for name, number in zip(static, filled, strict=True) if number]
    reading.db.execute("ALTER TABLE patients DROP COLUMN _differ")
    return tuple(static)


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
        settle(reading, table, f"FROM {table.rows}")
    (conflicts,) = one_row(reading.db, "SELECT count(*) FROM providers WHERE _differ")
    check = f"{WARNING}providers with several levels, taken to have none"
    reading.ledger.add("providers", check, conflicts)
    reading.db.execute("ALTER TABLE providers DROP COLUMN _differ")


def build_labels(reading: Reading, tables: list[Staged]) -> None:
    types = {"patient": "INTEGER", "index_time": "TIMESTAMP", "label": "VARCHAR"}
    parts = []
    for table in tables:
        # A table without dates has one time for all.
        time = "index_time" if table.has("index_time") else ORIGIN
        label = table.get("label", "VARCHAR")
        rules = f"""CASE WHEN {label} IS NULL THEN 'no label' WHEN {time} IS NULL
            THEN 'no index_time' END"""
        settle(reading, table, with_patient(table, rules))
        parts.append(
            f"""SELECT patient, {time} AS index_time, {label} AS label
            FROM ({with_patient(table, rules)}) WHERE _aside IS NULL"""
        )
    rows = union([_typed_nothing(types), *parts])
    reading.db.execute(f"CREATE TABLE labels AS FROM ({rows}) ORDER BY ALL")


def build_splits(reading: Reading, tables: list[Staged]) -> None:
    parts = [_typed_nothing({"patient": "INTEGER", "split": "VARCHAR"})]
    for table in tables:
        settle(reading, table, with_patient(table))
        parts.append(f"SELECT patient, split FROM ({with_patient(table)}) WHERE _aside IS NULL")
    reading.db.execute(
        f"CREATE TABLE splits AS SELECT DISTINCT * FROM ({union(parts)}) ORDER BY ALL"
    )
