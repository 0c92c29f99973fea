"""The one reader: from a dataset's files to a folder of typed tables, and back to `Tables`."""

import json
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from clinrisk_cli.data import files, people, units
from clinrisk_cli.data.code_maps import stage_map
from clinrisk_cli.data.codes import build_codes, code_rows
from clinrisk_cli.data.coverage import build_coverage, build_spans
from clinrisk_cli.data.dataset import SIMULATED_MARKER, Dataset, Table
from clinrisk_cli.data.events import COLUMNS, Source, select_events, write_events
from clinrisk_cli.data.faults import UNREADABLE
from clinrisk_cli.data.schema import KINDS
from clinrisk_cli.data.sql import aliased, identifier, read_parquet, union, write_parquet
from clinrisk_cli.data.staging import Reading, Staged, stage
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.data.window import count_days, find_window, settle_events
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.progress import track, working

MAPS_FOLDER = "code_maps"
_SAVED = ("patients", "coverage", "providers", "labels", "splits", "codes", "code_groups")
_FINDINGS = ("quality", "volume", "unmapped_codes", "unreadable")


def _patterns(dataset: Dataset) -> list[str]:
    return [MAPS_FOLDER, *(pattern for table in dataset.tables for pattern in table.files)]


def _map_files(dataset: Dataset) -> list[tuple[str, str, Path]]:
    """The system, name and path of each code map that a setting names."""
    maps = [(system, path) for system, paths in dataset.code_maps.items() for path in paths]
    for system, path in maps:
        if not path.is_file():
            raise UserError(f"There is no file {path}. Check dataset.code_maps.{system}.")
    return [
        (system, f"{system} map {i + 1}/{path.name}", path) for i, (system, path) in enumerate(maps)
    ]


def input_files(dataset: Dataset) -> dict[str, Path]:
    """Every file that a read may look at, by name."""
    maps = {name: path for _, name, path in _map_files(dataset)}
    return files.input_files(dataset.path, _patterns(dataset)) | maps


def files_left_out(dataset: Dataset) -> list[str]:
    """The tables beside those that are read, in case `claims_2013.csv` was meant to be one."""
    patterns = [*_patterns(dataset), SIMULATED_MARKER]
    return [
        name
        for name in files.list_files(dataset.path)
        if "/" not in name and files.matches(name, ["*"]) and not files.matches(name, patterns)
    ]


def write_tables(db: DuckDBPyConnection, dataset: Dataset, work: Path, out: Path) -> None:
    """Read and check `dataset`, and write what `open_tables` needs to the folder `out`."""
    reading = Reading(db, dataset, work)
    db.execute(UNREADABLE)
    staged = _stage_all(reading)
    with working("Checking the rows"):
        events, has_coverage = staged["events"], bool(staged["coverage"])
        with_ids = staged["coverage"] or [*events, *staged["labels"]]
        static_fields = people.build_patients(reading, staged["patients"], with_ids)
        people.build_providers(reading, staged["providers"], events)
        people.build_labels(reading, staged["labels"])
        people.build_splits(reading, staged["splits"])
        build_spans(reading, staged["coverage"])
        if with_units := [table for table in events if units.has_units(table)]:
            units.unit_conversions(reading, with_units)
        sources = [
            write_events(reading, table, out / f"_events_{i}.parquet", has_coverage=has_coverage)
            for i, table in enumerate(events)
        ]
        count_days(reading, sources)
        window = find_window(reading, has_coverage=has_coverage)
        claim_types = settle_events(reading, sources, window)
        build_coverage(db, *window)
        used = {source.name: window.keeps(source) for source in sources}
        build_codes(reading, sources, staged["code_map"], used)

    reading.ledger.list_left_out("folder", "files", files_left_out(dataset))
    db.execute(f"CREATE TABLE quality AS {reading.ledger.query()}")
    for name in _SAVED + _FINDINGS:
        write_parquet(db, f"FROM {name}", out / f"{name}.parquet")
    fields = _event_fields(sources)
    description = {
        "views": _event_views(sources, fields, used),
        "data_start": window.start,
        "data_end": window.end,
        "static_fields": static_fields,
        "event_fields": list(fields),
        "claim_types": claim_types,
        "includes_index_time": dataset.includes_index_time,
    }
    (out / "tables.json").write_text(json.dumps(description, default=str), encoding="utf-8")


def open_tables(db: DuckDBPyConnection, folder: Path) -> Tables:
    saved = json.loads((folder / "tables.json").read_text(encoding="utf-8"))
    views = {file.stem: f"FROM {read_parquet(file)}" for file in folder.glob("*.parquet")}
    for name, query in (views | saved["views"]).items():
        db.execute(f"CREATE VIEW {identifier(name)} AS {query}")
    start, end = (
        saved[key] and date.fromisoformat(saved[key]) for key in ("data_start", "data_end")
    )
    names = {key: tuple(saved[key]) for key in ("static_fields", "event_fields", "claim_types")}
    return Tables(db, start, end, **names, includes_index_time=saved["includes_index_time"])


def _stage_all(reading: Reading) -> dict[str, list[Staged]]:
    """Every table that has files, by kind."""
    dataset, patterns = reading.dataset, _patterns(reading.dataset)
    with working("Unpacking"):
        found = files.unpack(files.input_files(dataset.path, patterns), patterns, reading.work)
    staged: dict[str, list[Staged]] = {kind: [] for kind in KINDS}
    lookups_first = sorted(dataset.tables, key=lambda table: table.kind != "lookup")
    for table in track(lookups_first, "Reading"):
        own = files.select(found, table.files)
        if not own and not table.optional:
            raise _no_files(dataset, table)
        if own:
            staged[table.kind].append(stage(reading, table, own))
        if table.kind == "lookup":
            _create_lookup(reading, table, staged["lookup"][-1] if own else None)
    if not any(staged[kind] for kind in ("patients", "coverage", "events", "labels")):
        raise _no_files(
            dataset, lookups_first[-1] if lookups_first[0].kind == "lookup" else dataset.tables[0]
        )

    maps = [
        (files.stem(file.name.rsplit(f"{MAPS_FOLDER}/", 1)[-1].split("/")[0]), file)
        for file in files.select(found, [MAPS_FOLDER])
    ]
    for number, (system, name, path) in enumerate(_map_files(dataset)):
        folder = reading.work / f"map_{number}"
        folder.mkdir()
        maps += [(system, file) for file in files.unpack({name: path}, ["*"], folder)]
    staged["code_map"] += [stage_map(reading, *entry, i) for i, entry in enumerate(maps)]
    return staged


def _no_files(dataset: Dataset, table: Table) -> UserError:
    names = list(files.list_files(dataset.path))[:200]
    hint = nearest(table.files[0], names) if names else "The folder is empty."
    return UserError(
        f"{dataset.path} has no file for the table '{table.name}' ({', '.join(table.files)}). "
        f"{hint} Name it in dataset.tables.{table.name}.files, or draft a map of your own with "
        "`clinrisk init FOLDER`."
    )


def _create_lookup(reading: Reading, table: Table, staged: Staged | None) -> None:
    """One row a key, so that a join adds no rows. A field on which rows differ is empty."""
    parts = [name for name in KINDS["lookup"].types if staged and staged.has(name)]
    key = " || '-' || ".join(parts) or "NULL::VARCHAR"
    columns = {"_key": f"lower({key})"}
    for name in table.fields:
        cell = staged.get(name, "VARCHAR") if staged else "NULL::VARCHAR"
        columns[f"{table.name}_{name}"] = f"if(min({cell}) = max({cell}), min({cell}), NULL)"
    rows = f"FROM {staged.rows} WHERE _aside IS NULL" if staged else ""
    name = identifier(f"lookup {table.name}")
    reading.db.execute(f"CREATE VIEW {name} AS SELECT {aliased(columns)} {rows} GROUP BY 1")


def _event_fields(sources: list[Source]) -> dict[str, str]:
    return dict(sorted(field for source in sources for field in source.fields.items()))


def _event_views(
    sources: list[Source], fields: dict[str, str], used: dict[str, str]
) -> dict[str, str]:
    nothing = aliased(
        COLUMNS | {"patient": "0", "time": "TIMESTAMP 'epoch'", "known_at": "TIMESTAMP 'epoch'"}
    )
    columns = {source.name: select_events(source, fields) for source in sources}
    plain = [f"SELECT {columns[s.name]} FROM {s.view} WHERE {used[s.name]}" for s in sources]
    coded = [rows for s in sources for rows in code_rows(s, columns[s.name], used[s.name])]
    coded = coded or ["SELECT *, '' AS _reading, '' AS _text, 1 AS position FROM events LIMIT 0"]
    return {
        "events": union(plain or [f"SELECT {nothing} LIMIT 0"]),
        "coded_events": f"""SELECT rows.* EXCLUDE (_reading, _text, position), code_group, position,
            system, code FROM ({union(coded)}) rows JOIN codes USING (_reading, _text)""",
    }
