"""Codes: one spelling for each, and the groups that it belongs to."""

from typing import Annotated

from clinrisk_cli.data import code_maps
from clinrisk_cli.data.columns import Cell
from clinrisk_cli.data.events import Source
from clinrisk_cli.data.parsing import is_null_word
from clinrisk_cli.data.quality import NOTE, WARNING
from clinrisk_cli.data.sql import identifier, literal, one_row, union
from clinrisk_cli.data.staging import Reading, Staged
from clinrisk_cli.settings import one_of

CUT_OVER = "2015-10-01"  # when the United States went from ICD-9 to ICD-10
_KINDS = {
    "diagnosis": ("icd9", "icd10", "ccs", "condition"),
    "procedure": ("proc", "procedure"),
    "drug": ("ndc", "atc", "drug"),
    "lab": ("lab",),
}
Kind = Annotated[str, one_of([*_KINDS, "other"])]  # of code
_ICD = "('dx', 'icd9', 'icd10')"

# How a code's column and row say to read it. For `dx`, the code's form still has a say.
_DX_READINGS = {"dx": "icd9", "dx after the cut-over": "icd10"}


def code_rows(source: Source, columns: str, where: str) -> list[str]:
    """For each code column, a query for `columns` with `_reading`, `_text` and `position`."""
    return [
        f"""SELECT {columns}, {_reading(source, cell)} AS _reading,
            {identifier(cell.name)} AS _text, {cell.position}::INTEGER AS position
        FROM {source.view} WHERE {where} AND {identifier(cell.name)} IS NOT NULL"""
        for cell in source.codes
    ]


def _reading(source: Source, cell: Cell) -> str:
    if cell.field != "dx":
        return literal(cell.field)
    before, after = map(literal, _DX_READINGS)
    stated = "WHEN _icd_version = 9 THEN 'icd9' WHEN _icd_version = 10 THEN 'icd10'"
    return f"""CASE {stated if source.has_icd_version else ""}
        WHEN time < '{CUT_OVER}' THEN {before} ELSE {after} END"""


def _spelling(system: str, text: str) -> str:
    """SQL for the one spelling of a code in a system."""
    trimmed = f"nfc_normalize(trim({text}, ' ''\t\u00a0' || chr(0)))"
    bare = f"upper(regexp_replace({trimmed}, '[. ]', '', 'g'))"
    part = f"lpad(split_part({bare}, '-', {{}}), {{}}, '0')".format
    return rf"""nullif(CASE
        WHEN {system} = 'ndc' AND regexp_full_match({bare}, '\d{{4,5}}-\d{{3,4}}(-\d\d?)?')
            THEN {part(1, 5)} || {part(2, 4)} || if({bare} LIKE '%-%-%', {part(3, 2)}, '')
        WHEN {system} IN ('icd9', 'icd10', 'proc', 'ndc', 'atc') OR {system} IN {list(_DX_READINGS)}
            THEN if({is_null_word(text, "code")}, '', {bare})
        WHEN {system} = 'ccs' THEN ltrim({bare}, '0')
        ELSE {trimmed} END, '')"""


def _system() -> str:
    """ICD-9 codes start with a digit, but for V and some E codes, which ICD-10 has too."""
    by_date = " ".join(f"WHEN '{reading}' THEN '{icd}'" for reading, icd in _DX_READINGS.items())
    return rf"""CASE WHEN _reading NOT IN {list(_DX_READINGS)} THEN _reading
        WHEN regexp_matches(code, '^\d') THEN 'icd9'
        WHEN regexp_full_match(code, 'V\d{{2,4}}|E(0[0-2]\d|030|[89]\d\d)\d?')
            THEN CASE _reading {by_date} END
        ELSE 'icd10' END"""


def build_codes(
    reading: Reading, sources: list[Source], maps: list[Staged], used: dict[str, str]
) -> None:
    """Create `codes` (from a cell's text to its groups), `code_groups` and `unmapped_codes`."""
    db = reading.db
    parts = ["SELECT '' AS source, '' AS _reading, '' AS _text, 0 AS n LIMIT 0"]
    parts += [
        f"""SELECT {literal(source.name)} AS source, _reading, _text, count(*) AS n
        FROM ({rows}) GROUP BY ALL"""
        for source in sources
        for rows in code_rows(source, "patient", used[source.name])
    ]
    db.execute(
        f"""CREATE TABLE seen AS SELECT *, {_system()} AS system FROM (
            SELECT *, {_spelling("_reading", "_text")} AS code
            FROM (SELECT source, _reading, _text, sum(n)::BIGINT AS n
                FROM ({union(parts)}) GROUP BY ALL))
        WHERE code IS NOT NULL"""
    )
    _load_maps(reading, maps)
    db.execute(f"CREATE TABLE grouped AS {_grouped(reading.dataset.atc_length)}")
    kinds = " ".join(f"WHEN system IN {list(s)} THEN '{kind}'" for kind, s in _KINDS.items())
    db.execute(
        f"""CREATE TABLE code_groups AS
        SELECT (row_number() OVER (ORDER BY name) - 1)::INTEGER AS code_group, name,
            CASE WHEN kind IN ('procedure', 'drug') AND NOT contains(lower(words), kind)
                THEN words || ' (' || kind || ')' ELSE words END AS label, kind
        FROM (SELECT name, coalesce(min(names.label), min(grouped.label)) AS words,
                min(CASE {kinds} ELSE 'other' END) AS kind
            FROM grouped LEFT JOIN names USING (name) GROUP BY name)"""
    )
    db.execute(
        """CREATE TABLE codes AS SELECT DISTINCT _reading, _text, system, code, code_group
        FROM seen JOIN grouped USING (system, code) JOIN code_groups USING (name)"""
    )
    db.execute(
        """CREATE TABLE unmapped_codes AS
        SELECT source AS "table", system, code, sum(n)::BIGINT AS "rows"
        FROM seen SEMI JOIN (FROM grouped WHERE is_unmapped) USING (system, code)
        GROUP BY ALL ORDER BY "rows" DESC, "table", system, code"""
    )
    _count_codes(reading)


def _load_maps(reading: Reading, maps: list[Staged]) -> None:
    """Create `map` (`system, code, last, name, label`) and `names` (`name, label`)."""
    db = reading.db
    parts = ["SELECT '' AS system, '' AS code, '' AS \"group\", '' AS label LIMIT 0"]
    for table in maps:
        cells = [table.get(name, "VARCHAR") for name in ("system", "code", "group", "label")]
        parts.append(f"""FROM (SELECT {", ".join(cells)} FROM {table.rows})
            given(system, code, "group", label)""")
    prefix = f"CASE WHEN system IN {_ICD} THEN 'dx' WHEN system = 'ndc' THEN 'drug' ELSE system END"
    is_range = r"system = 'proc' AND regexp_matches(code, '\w{5}-\w{5}')"
    db.execute(
        f"""CREATE TABLE given AS
        SELECT unnest(if(system = 'dx', ['icd9', 'icd10'], [system])) AS system,
            if({is_range}, spelled[:5], spelled) AS code,
            if({is_range}, spelled[-5:], NULL) AS last,
            if("group" LIKE 'ccs:%', "group", {prefix} || ':' || "group") AS name,
            coalesce(label, "group") AS label
        FROM (SELECT system, code, {_spelling("system", "code")} AS spelled,
            nullif(trim("group", ''' '), '') AS "group", nullif(trim(label, ''' '), '') AS label
            FROM ({union(parts)}))"""
    )
    db.execute("CREATE TABLE map AS FROM given WHERE name IS NOT NULL")
    systems = {system for (system,) in db.execute("SELECT DISTINCT system FROM seen").fetchall()}
    mapped = {system for (system,) in db.execute("SELECT DISTINCT system FROM map").fetchall()}
    if "icd9" in systems - mapped:
        db.execute(f"INSERT INTO map BY NAME {code_maps.icd9_groups()}")
    if "icd10" in systems - mapped:
        wanted = "SELECT code FROM seen WHERE system = 'icd10'"
        db.execute(f"INSERT INTO map BY NAME ({code_maps.icd10_groups(wanted)})")

    labels = [
        f"({literal(f'{system}:{code}')}, {literal(label)})"
        for system, by_code in reading.dataset.code_labels.items()
        for code, label in by_code.items()
    ]
    ranked = [
        "SELECT system || ':' || code AS name, label, 2 AS rank FROM given WHERE name IS NULL"
    ]
    if labels:
        ranked.append(f"SELECT *, 1 AS rank FROM (VALUES {', '.join(labels)}) own(name, label)")
    if "ccs" in systems or mapped & {"icd9", "icd10"}:
        ranked.append(f"SELECT name, label, 3 AS rank FROM {code_maps.ccs_categories()}")
    db.execute(
        f"""CREATE TABLE names AS SELECT name, arg_min(label, (rank, label)) AS label
        FROM ({union(ranked)}) GROUP BY name"""
    )


def _grouped(atc_length: int) -> str:
    """Each code with each of its groups. One that no map has keeps a group of its own."""
    is_full_ndc = "own.system = 'ndc' AND length(own.code) = 11"
    return f"""WITH own AS (SELECT DISTINCT system, code FROM seen),
        found AS (
            SELECT system, code, name, label FROM own JOIN map USING (system, code)
            WHERE last IS NULL AND (system <> 'ndc' OR length(code) > 10 OR length(code) < 9)
            UNION SELECT own.*, name, label FROM own
            JOIN map ON map.system = own.system AND map.code = own.code[:9] WHERE {is_full_ndc}
            UNION SELECT own.*, name, label FROM own JOIN (FROM map WHERE last IS NOT NULL) map
            ON own.code BETWEEN map.code AND last WHERE own.system = 'proc' AND length(own.code) = 5
                AND ltrim(own.code[5], '0123456789') = ltrim(last[5], '0123456789'))
        SELECT *, false AS is_unmapped FROM found UNION ALL
        SELECT system, code, if(system = 'proc', 'proc:code_', system || ':') || kept,
            CASE WHEN system = 'lab' THEN kept WHEN system = 'proc' THEN 'Procedure ' || kept
                WHEN system LIKE 'icd%' THEN 'ICD-' || system[4:] || ' ' || kept
                WHEN system IN ('ndc', 'atc', 'ccs') THEN upper(system) || ' ' || kept
                ELSE upper(system[1]) || system[2:] || ' ' || kept END,
            system IN ('icd9', 'icd10', 'proc', 'ndc') OR system IN (SELECT system FROM map)
        FROM (SELECT *, CASE WHEN system IN ('icd9', 'icd10') THEN code[:3]
                WHEN system = 'atc' THEN code[:{atc_length}]
                WHEN {is_full_ndc} THEN code[:9] ELSE code END AS kept
            FROM own ANTI JOIN found USING (system, code))"""


def _count_codes(reading: Reading) -> None:
    db, ledger = reading.db, reading.ledger
    unmapped = 'SELECT "table", system, sum("rows")::BIGINT FROM unmapped_codes GROUP BY ALL'
    for table, system, number in db.execute(unmapped).fetchall():
        ledger.add(table, f"{NOTE}unmapped {system} codes, kept in groups of their own", number)
    ambiguous = r"""SELECT source, sum(n)::BIGINT FROM seen
        WHERE system = 'ndc' AND regexp_full_match(code, '\d{10}') GROUP BY ALL"""
    for table, number in db.execute(ambiguous).fetchall():
        ledger.add(table, f"{WARNING}ambiguous NDCs of ten bare digits, left unmapped", number)
    if one_row(
        db, "SELECT bool_or(name LIKE 'ccs:%') AND bool_or(name LIKE 'ccsr:%') FROM grouped"
    )[0]:
        check = (
            "ICD-10 codes in other groups than ICD-9; give AHRQ's map in dataset.code_maps.icd10"
        )
        icd10 = "SELECT source, sum(n)::BIGINT FROM seen WHERE system = 'icd10' GROUP BY ALL"
        for table, number in db.execute(icd10).fetchall():
            ledger.add(table, WARNING + check, number)
