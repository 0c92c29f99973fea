"""A dataset's settings and column map, checked and typed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import date
from pathlib import Path
from typing import Any

from clinrisk_cli.data.schema import FIELD_TYPES, KINDS, RESERVED
from clinrisk_cli.errors import UserError, nearest

SIMULATED_MARKER = "SIMULATED.txt"


@dataclass(frozen=True)
class Column:
    """Where a field's text comes from: the first of the sources below that is given."""

    sql: str | None = None
    value: str | None = None  # the same on every row
    from_file: str | None = None  # a regular expression on the file's name
    match: str | None = None  # every column whose name fits a regular expression
    any: tuple[str, ...] = ()  # on each row, the first of these columns that is filled
    column: tuple[str, ...] = ()  # all of these columns
    optional: bool = False
    fill_down: bool = False
    missing: tuple[str, ...] = ()
    values: dict[str, str | None] = field(default_factory=dict)
    when: str | None = None  # for columns of flags: the header is the code where a cell says this
    format: str | None = None
    type: str = "auto"


@dataclass(frozen=True)
class Table:
    name: str
    kind: str
    files: tuple[str, ...]
    optional: bool = False
    sheet: str | None = None
    delimiter: str | None = None
    header: tuple[str, ...] = ()  # the column names, for files that have no header row
    columns: dict[str, Column] = field(default_factory=dict)
    fields: dict[str, Column] = field(default_factory=dict)
    codes: dict[str, Column] = field(default_factory=dict)  # by code system
    wide: dict[str, Column] = field(default_factory=dict)  # the same, with a column for each code
    join: dict[str, Column] = field(default_factory=dict)  # the key into each lookup table
    may_lack: tuple[str, ...] = ()  # columns that SQL expressions see as empty if they are absent
    where: str | None = None  # for files that hold several tables: the rows of this one
    set_aside: dict[str, str] = field(default_factory=dict)  # a SQL condition for each rule

    @property
    def mapped(self) -> list[Column]:
        parts = self.columns, self.fields, self.codes, self.wide, self.join
        return [column for part in parts for column in part.values()]


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    tables: tuple[Table, ...]
    simulated: bool = False
    data_start: date | None = None
    data_end: date | None = None
    encoding: str | None = None
    dates: str | None = None
    latest_birth_year: int | None = None
    decimal: str | None = None
    elapsed: str | None = None
    includes_index_time: bool = False
    missing: tuple[str, ...] = ()
    max_unreadable: float = 0.01
    amounts: dict[str, str] = field(default_factory=dict)  # by claim type, "*" for any other
    units: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)
    code_maps: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    code_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    atc_length: int = 4

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Dataset":
        given = _settings(config, "dataset", _names(cls))
        if given.get("path", "???") == "???":
            raise UserError("Say where the files are: dataset.path=FOLDER.")
        for key, value in given.items():
            try:
                given[key] = _SETTINGS[key](value, f"dataset.{key}")
            except (TypeError, ValueError) as error:
                raise UserError(f"dataset.{key} cannot be {value!r}: {error}.") from error
        if not given.get("tables"):
            raise UserError("The dataset has no `tables`. Draft them with `clinrisk init FOLDER`.")
        if given.get("data_start", date.min) > given.get("data_end", date.max):
            raise UserError("dataset.data_start is after dataset.data_end. Change one of them.")
        lookups = [table.name for table in given["tables"] if table.kind == "lookup"]
        for table in given["tables"]:
            for name in table.join:
                _choice(name, f"dataset.tables.{table.name}.join", lookups)
        marked = (given["path"] / SIMULATED_MARKER).is_file()
        given["simulated"] = given.get("simulated", False) or marked
        return cls(**{"name": given["path"].stem, **given})


def _names(settings: Any) -> list[str]:
    return [setting.name for setting in fields(settings)]


def _settings(config: Any, where: str, known: Iterable[str] | None = None) -> dict[str, Any]:
    """The entries of a YAML mapping that are not null."""
    if not isinstance(config, dict):
        raise UserError(f"{where} must be a mapping of names to settings, not {config!r}.")
    for key in config:
        if known is not None and key not in known:
            raise UserError(f"{where} has no setting '{key}'. {nearest(str(key), known)}")
    return {str(key): value for key, value in config.items() if value is not None}


def _choice(value: Any, where: str, choices: Iterable[str]) -> str:
    if value not in choices:
        raise UserError(f"{where} cannot be '{value}'. {nearest(str(value), choices)}")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list) else [value]))


def _yes_or_no(value: Any, where: str) -> bool:
    if not isinstance(value, bool):
        raise UserError(f"{where} must be true or false, not {value!r}.")
    return value


def _path(value: Any) -> Path:
    return Path(str(value)).expanduser().resolve()


def _column(name: str, config: Any, where: str) -> Column:
    if not isinstance(config, dict):
        config = {"column": config}
    given = {"column": name, **_settings(config, where, _names(Column))}
    for key, value in given.items():
        if key in ("column", "any", "missing"):
            given[key] = _texts(value)
        elif key in ("optional", "fill_down"):
            _yes_or_no(value, f"{where}.{key}")
        elif key == "values":
            kept = _settings(value, f"{where}.values")
            given[key] = {str(k): str(v) if str(k) in kept else None for k, v in value.items()}
        else:
            given[key] = str(value)
    for key in given.keys() & {"match", "from_file"}:
        try:
            re.compile(given[key])
        except re.error as error:
            raise UserError(f"{where}.{key} is not a regular expression: {error}.") from error
    _choice(given.get("type", "auto"), f"{where}.type", FIELD_TYPES)
    return Column(**given)


def table_from_config(name: str, config: Any) -> Table:
    where = f"dataset.tables.{name}"
    given = _settings(config, where, [key for key in _names(Table) if key != "name"])
    kind = _choice(given.get("kind", name if name in KINDS else "events"), f"{where}.kind", KINDS)
    types, required = KINDS[kind]
    if isinstance(given.get("fields"), list):
        given["fields"] = {column: column for column in _texts(given["fields"])}
    for part in ("columns", "fields", "codes", "wide", "join"):
        entries = _settings(
            given.get(part, {}), f"{where}.{part}", types if part == "columns" else None
        )
        given[part] = {k: _column(k, v, f"{where}.{part}.{k}") for k, v in entries.items()}
    for key in required:
        given["columns"].setdefault(key, Column(column=(key,)))
    for key in given["fields"]:
        if key.lower() in (*types, *RESERVED) or key.startswith("_"):
            advice = "Put it under `columns`" if key.lower() in types else "Give it another name"
            raise UserError(f"{where}.fields cannot have one named '{key}'. {advice}.")
    given |= {key: str(given[key]) for key in given.keys() & {"sheet", "delimiter", "where"}}
    given |= {
        "kind": kind,
        "files": _texts(given.get("files", name)),
        "optional": _yes_or_no(given.get("optional", False), f"{where}.optional"),
        "header": _texts(given.get("header", [])),
        "may_lack": _texts(given.get("may_lack", [])),
        "set_aside": _text_map(given.get("set_aside", {}), f"{where}.set_aside"),
    }
    return Table(name=name, **given)


def _text_map(config: Any, where: str) -> dict[str, str]:
    return {key: str(value) for key, value in _settings(config, where).items()}


def _amounts(config: Any, where: str) -> dict[str, str]:
    by_type = _settings(config, where) if isinstance(config, dict) else {"*": config}
    return {k.lower(): _choice(v, where, ("header", "line")) for k, v in by_type.items()}


def _conversions(config: Any, where: str) -> dict[str, tuple[float, float]]:
    """A factor and an offset for each unit of one lab."""
    conversions = {}
    for unit, given in _settings(config, where).items():
        factor, offset = given if isinstance(given, list) else (given, 0)
        conversions[unit.lower()] = float(factor), float(offset)
    if (1, 0) not in conversions.values():
        raise UserError(f"{where} must also list the unit to convert to, with the factor 1.")
    return conversions


def _each(convert: Any) -> Any:
    return lambda config, where: {
        key: convert(value, f"{where}.{key}") for key, value in _settings(config, where).items()
    }


def _encoding(value: Any, _: str) -> str:
    try:
        "".encode(str(value))
    except LookupError as error:
        raise ValueError("try utf-8, utf-16 or cp1252") from error
    return str(value)


DATE_FORMS = ("month_first", "day_first", "excel", "sas")
_SETTINGS = {
    "name": lambda value, _: str(value),
    "path": lambda value, _: _path(value),
    "tables": lambda value, where: tuple(
        table_from_config(*entry) for entry in _settings(value, where).items()
    ),
    "simulated": _yes_or_no,
    "data_start": lambda value, _: date.fromisoformat(str(value)),
    "data_end": lambda value, _: date.fromisoformat(str(value)),
    "encoding": _encoding,
    "dates": lambda value, where: _choice(value, where, DATE_FORMS),
    "latest_birth_year": lambda value, _: int(value),
    "decimal": lambda value, where: _choice(value, where, ("point", "comma")),
    "elapsed": lambda value, where: _choice(value, where, ("minutes", "hours", "days")),
    "includes_index_time": _yes_or_no,
    "missing": lambda value, _: _texts(value),
    "max_unreadable": lambda value, _: float(value),
    "amounts": _amounts,
    "units": _each(_conversions),
    "code_maps": _each(lambda value, _: tuple(map(_path, _texts(value)))),
    "code_labels": _each(_text_map),
    "atc_length": lambda value, where: int(_choice(str(value), where, ("1", "3", "4", "5", "7"))),
}
