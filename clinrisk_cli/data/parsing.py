"""Dates, numbers and keywords from text, in the form that the whole column shows.

A cell in the usual form is cast as it is scanned. Only the distinct texts that are left are parsed
here, each in both of the ways that it could be meant, and the column's rows then vote.
"""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from clinrisk_cli.data.columns import Cell
from clinrisk_cli.data.dataset import Dataset
from clinrisk_cli.data.sql import MONEY, literal, literals, one_row
from clinrisk_cli.errors import UserError

ORIGIN = "TIMESTAMP '2000-01-01'"  # where elapsed time starts
NULL_WORDS = ("", "null", "na", ".", "\\n")  # how databases, R and SAS write an empty cell
OTHER_NULL_WORDS = ("n/a", "#n/a", "nan", "nat", "<na>", "none")  # for money, a sign of a fault
SHORT_YEAR = r"(\d\d?-\d\d?-|\d\d?-?[A-Z]+-?|[A-Z]+-\d\d?-)\d\d"
NUMBERS = ("money", "number", "result")
SQL_TYPES = {"date": "TIMESTAMP", "money": MONEY, "number": "DOUBLE", "result": "DOUBLE"}
SQL_TYPES |= {"flag": "DOUBLE", "sex": "VARCHAR", "icd_version": "TINYINT"}
_WORDS: dict[str, dict[object, tuple[str, ...]]] = {
    "flag": {1: ("1", "1.0", "y", "yes", "t", "true"), 0: ("0", "0.0", "n", "no", "f", "false")},
    "sex": {"F": ("f", "female", "woman", "w"), "M": ("m", "male", "man")},
    "icd_version": {
        9: ("9", "09", "9.0", "icd9", "icd-9", "icd 9", "icd9cm", "icd-9-cm"),
        10: ("0", "10", "10.0", "icd10", "icd-10", "icd 10", "icd10cm", "icd-10-cm"),  # CMS: 0
    },
}
_EPOCHS = {"excel": "1899-12-30", "sas": "1960-01-01"}
_SECONDS = {"minutes": 60, "hours": 3600, "days": 86400}
_PLAIN_DATES = ["%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d%b%Y", "%Y-%b-%d"]


def is_null_word(text: str, cell_type: str) -> str:
    words = NULL_WORDS if cell_type == "money" else NULL_WORDS + OTHER_NULL_WORDS
    return f"list_contains({literals(words)}, lower(trim({text})))"


def _is_elapsed(cell: Cell, dataset: Dataset) -> bool:
    return bool(dataset.elapsed) and cell.field != "birth_date"


def usual_value(cell: Cell, text: str, cast: str, dataset: Dataset) -> str:
    """SQL for `cast`, DuckDB's own reading of `text`, where that can be trusted, or else NULL."""
    if cell.type == "date" and not cell.format and not _is_elapsed(cell, dataset):
        return _plausible(cast)
    if cell.type in NUMBERS and dataset.decimal != "comma":
        # 1.234 may be a thousand and more.
        finite = "" if cell.type == "money" else f"AND isfinite({cast})"
        return f"CASE WHEN {text} NOT LIKE '%.___' {finite} THEN {cast} END"
    return f"NULL::{SQL_TYPES[cell.type]}"


def _plausible(time: str) -> str:
    """DuckDB reads 12-01-31 as a day in the year 12, and `infinity` as a date."""
    return f"CASE WHEN {time} BETWEEN '1753-01-01' AND '9999-12-31 23:59:59.999999' THEN {time} END"


@dataclass(frozen=True)
class Spellings:
    """A column's distinct odd texts, in a table with their `first` and `second` readings."""

    cell: Cell
    table: str
    votes: int  # rows that can only be read the first way, less those only the second
    ambiguous: str | None  # a text whose two readings differ


def read_spellings(
    db: DuckDBPyConnection, name: str, texts: str, cell: Cell, dataset: Dataset, usual_rows: int
) -> Spellings:
    """Parse `texts` (`text, n`). `usual_rows` were cast already and have a decimal point."""
    if cell.type == "date":
        readings = _date_readings(texts, cell, dataset)
    elif cell.type in NUMBERS:
        readings = _number_readings(texts, cell)
    else:
        cases = " ".join(
            f"WHEN list_contains({literals(words)}, lower(trim(text))) THEN {literal(value)}"
            for value, words in _WORDS[cell.type].items()
        )
        word = f"(CASE {cases} END)::{SQL_TYPES[cell.type]}"
        readings = f"SELECT text, n, {word} AS first, first AS second FROM {texts}"
    db.execute(f"CREATE OR REPLACE TABLE {name} AS {readings}")
    votes, ambiguous = one_row(
        db,
        f"""SELECT sum(n * ((second IS NULL OR first <> second AND text LIKE '%$%')::INTEGER
            - (first IS NULL)::INTEGER)), min(text) FILTER (first <> second) FROM {name}""",
    )
    return Spellings(cell, name, int(votes or 0) + usual_rows, ambiguous)


def choose_reading(own: Spellings, siblings: list[Spellings], dataset: Dataset, where: str) -> str:
    """Which reading holds: by the setting, the column's votes, or else those of its table."""
    is_date = own.cell.type == "date"
    setting = dataset.dates if is_date else dataset.decimal
    if setting in ("month_first", "point", "day_first", "comma"):
        return "first" if setting in ("month_first", "point") else "second"
    alike = [other.votes for other in siblings if (other.cell.type == "date") == is_date]
    agreed = sum(alike) if min(alike) >= 0 or max(alike) <= 0 else 0
    if votes := own.votes or agreed:
        return "first" if votes > 0 else "second"
    # Money hardly ever has three decimals, but a measurement such as 1.020 does.
    if own.ambiguous is None or (own.cell.type in ("number", "result") and "." in own.ambiguous):
        return "first"
    choices = (
        "dataset.dates=month_first or dataset.dates=day_first"
        if is_date
        else "dataset.decimal=point or dataset.decimal=comma"
    )
    raise UserError(f"{where}: '{own.ambiguous}' can be read in two ways. Set {choices}.")


def _number_readings(texts: str, cell: Cell) -> str:
    """With a decimal point first, and with a decimal comma second."""

    def reading(group: str, point: str) -> str:
        whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '']\d{{3}})+)"
        form = rf"[-+]?({whole}([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?"
        digits = f"replace(regexp_replace(signed, '[{group} '']', '', 'g'), '{point}', '.')"
        cast = f"try_cast({digits} AS {SQL_TYPES[cell.type]})"
        return f"CASE WHEN regexp_full_match(signed, '{form}') AND isfinite({cast}) THEN {cast} END"

    text = "translate(text, '\u2212\u2013\u00a0\u202f\u2019\t', '--  '' ')"
    if cell.type == "result":
        text = f"regexp_replace({text}, '^ *[<>\u2264\u2265]=?', '')"
    bare = f"trim(regexp_replace({text}, ' *([$\u20ac\u00a3]|USD|EUR) *', '', 'g'))"
    signed = rf"regexp_replace({bare}, '^\( *(.*?) *\)$|^(.*\d)-$', '-\1\2')"
    if cell.type == "money":
        signed = f"regexp_replace({signed}, '^-$', '0')"  # an accountant's zero
    return f"""SELECT text, n, {reading(",", ".")} AS first, {reading(".", ",")} AS second
        FROM (SELECT *, {signed} AS signed FROM {texts})"""


def _date_readings(texts: str, cell: Cell, dataset: Dataset) -> str:
    """With the month first, and with the day first."""
    number = "try_cast(replace(text, ',', '.') AS DECIMAL(18, 9))"
    if cell.format:
        only = f"try_strptime(trim(text), {literal(cell.format)})::TIMESTAMP"
    elif _is_elapsed(cell, dataset):
        clock = r"regexp_full_match(trim(text), '\d+:\d\d(:\d\d)?')"
        seconds = f"round({number}::DOUBLE * {_SECONDS[str(dataset.elapsed)]})"
        only = f"""{ORIGIN} + CASE WHEN {clock} THEN try_cast(trim(text) AS INTERVAL)
            ELSE try(to_seconds({seconds})) END"""
    else:
        return _calendar_readings(texts, cell, dataset, number)
    return f"SELECT text, n, {only} AS first, first AS second FROM {texts}"


def _calendar_readings(texts: str, cell: Cell, dataset: Dataset, number: str) -> str:
    clock = r"(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? *([AP]M)? *(?:Z|UTC|[+-]\d\d:?\d\d)?"
    parts = f"""regexp_extract(upper(trim(text)), '^(.*?)(?:[ T:,]+{clock})?$',
        ['day', 'hour', 'minute', 'second', 'half'])"""
    hour = """CASE part.half WHEN '' THEN try_cast(part.hour AS INTEGER)
        ELSE part.hour::INTEGER % 12 + 12 * (part.half = 'PM')::INTEGER END"""
    time = f"""to_seconds(coalesce(3600 * {hour} + 60 * try_cast(part.minute AS INTEGER), 0)
        + coalesce(try_cast(part.second AS DOUBLE), 0))"""
    last = dataset.latest_birth_year if cell.field == "birth_date" else 2068
    full_year = f"({last} - ({last} - right(dashed, 2)::INTEGER) % 100)" if last else "NULL"
    day = rf"""CASE WHEN regexp_full_match(dashed, '{SHORT_YEAR}')
        THEN dashed[:-3] || {full_year} ELSE dashed END"""

    month = _plausible("try_strptime(day, ['%Y-%m', '%m-%Y', '%Y%m', '%b-%Y', '%B-%Y'])")
    month = f"last_day({month})" if cell.field == "end_date" else month
    serial = "NULL"
    if dataset.dates in _EPOCHS:
        seconds = f"to_seconds(round({number}::DOUBLE * 86400))"
        serial = f"CASE WHEN abs({number}) < 1e5 OR {number} = 2958465 THEN "  # 9999-12-31
        serial += f"TIMESTAMP '{_EPOCHS[dataset.dates]}' + {seconds} END"

    def reading(order: str) -> str:
        return rf"""coalesce({serial}, time + CASE
            WHEN regexp_full_match(day, '\d{{8}}') THEN coalesce(
                {_plausible("try_strptime(day, '%Y%m%d')")},
                {_plausible(f"try_strptime(day, '{order.replace('-', '')}')")})
            WHEN regexp_full_match(day, '(19|20)\d\d(\d\d|-\d\d?)|(\d\d?|[A-Z]+)-\d{{4}}')
                THEN {month}
            WHEN NOT regexp_full_match(day, '\d*') THEN coalesce(
                {_plausible(f"try_strptime(day, {literals(_PLAIN_DATES)})")},
                {_plausible(f"try_strptime(day, '{order}')")}) END)"""

    return f"""SELECT text, n, {reading("%m-%d-%Y")} AS first, {reading("%d-%m-%Y")} AS second
        FROM (SELECT *, {day} AS day, {time} AS time
            FROM (SELECT *, regexp_replace(part.day, '[-/., ]+', '-', 'g') AS dashed
                FROM (SELECT *, {parts} AS part FROM {texts})))"""


def advice(cell: Cell, text: str) -> str:
    """The setting that would make an unreadable text readable, as far as one can tell."""
    if cell.type == "date" and text.replace(".", "", 1).isdigit() and float(text) < 1e5:
        return (
            "For day numbers set dataset.dates=excel or dataset.dates=sas; for elapsed time, "
            "dataset.elapsed=hours."
        )
    if cell.field == "birth_date" and not text[-3:].isdigit():
        return "For two-digit years, set dataset.latest_birth_year."
    if cell.type in _WORDS:
        return "Translate the column's codes with `values` in the dataset's YAML."
    return "Correct the file, or list codes that stand for no value in dataset.missing."
