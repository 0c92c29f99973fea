"""One unit for each lab."""

from clinrisk_cli.data.sql import identifier, literal
from clinrisk_cli.data.staging import Reading, Staged

OTHER_UNIT = "a lab's rarer unit"


def unit_conversions(reading: Reading, tables: list[Staged]) -> None:
    """Create `conversions` (`_lab, _unit, _factor, _offset`): no factor for a unit set aside."""
    given = [
        f"({literal(code.lower())}, {literal(unit)}, {factor}, {offset})"
        for code, units in reading.dataset.units.items()
        for unit, (factor, offset) in units.items()
    ]
    results = " UNION ALL ".join(
        f"""SELECT {lab_of(table)} AS lab, unit FROM {table.rows}
        WHERE _aside IS NULL AND unit IS NOT NULL"""
        for table in tables
    )
    reading.db.execute(
        f"""CREATE TABLE conversions AS
        SELECT lab AS _lab, unit AS _unit, coalesce(shift, 0)::DOUBLE AS _offset,
            CASE WHEN count(factor) OVER (PARTITION BY lab) > 0 THEN factor
                WHEN row_number() OVER (PARTITION BY lab ORDER BY n DESC, unit) = 1 THEN 1
            END::DOUBLE AS _factor
        FROM (SELECT lab, unit, count(*) AS n FROM ({results}) GROUP BY ALL)
        FULL JOIN (VALUES {", ".join(given) or "('', '', NULL, NULL)"})
            given(lab, unit, factor, shift) USING (lab, unit)"""
    )


def has_units(staged: Staged) -> bool:
    has_code = any(cell.type == "code" for cell in staged.cells)
    return has_code and staged.has("unit") and staged.has("value")


def lab_of(staged: Staged) -> str:
    code = next(cell for cell in staged.cells if cell.type == "code")
    return f"lower(trim({identifier(code.name)}))"
