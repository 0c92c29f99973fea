"""Drafting a dataset's YAML from a look at its files."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import duckdb
from duckdb import DuckDBPyConnection

from clinrisk_cli.data import files
from clinrisk_cli.data.columns import loose, map_columns, wanted_by
from clinrisk_cli.data.dataset import SIMULATED_MARKER, Dataset, Table
from clinrisk_cli.data.guessing import Sample, candidates, code_columns, has_shape
from clinrisk_cli.data.reader import MAPS_FOLDER
from clinrisk_cli.data.scans import Scan, open_scans
from clinrisk_cli.errors import UserError

SAMPLE_ROWS = 5000
_CLAIM = ("paid_date", "amount", "claim_id", "line", "version")

# For each table: its kind, the fields that it must have, those that it may have, and its codes.
ROLES: dict[str, tuple[str, tuple[str, ...], tuple[str, ...], tuple[str, ...]]] = {
    "pharmacy": ("events", ("patient_id", "time", "ndc|atc"), _CLAIM, ("ndc", "atc")),
    "claims": (
        "events",
        ("patient_id", "time", "amount|dx|proc"),
        (*_CLAIM, "end_time", "claim_type", "setting", "provider_id", "discharge_status",
            "icd_version", "surgery", "severe"),
        ("dx", "proc"),
    ),
    "labs": ("events", ("patient_id", "time", "value", "lab"), ("unit",), ("lab",)),
    "labels": ("labels", ("patient_id", "label"), ("index_time",), ()),
    "coverage": ("coverage", ("patient_id", "start_date"), ("end_date",), ()),
    "patients": (
        "patients",
        ("patient_id", "birth_date|age|sex"),
        ("birth_date", "age", "sex", "race", "region", "disabled", "low_income", "death_date"),
        (),
    ),
    "providers": ("providers", ("provider_id", "level"), ("region", "physician_density"), ()),
}  # fmt: skip


@dataclass
class Draft:
    """One table's guessed map. Each field lists its candidates, the chosen one first."""

    role: str
    files: list[str]
    headers: list[str]
    columns: dict[str, list[str]] = field(default_factory=dict)
    codes: dict[str, list[str]] = field(default_factory=dict)


def fits(db: DuckDBPyConnection, dataset: Dataset, work: Path) -> bool:
    """Whether the files have the names and columns that a layout asks for, if it asks for any."""
    patterns = [pattern for table in dataset.tables for pattern in table.files]
    try:
        found = files.unpack(files.input_files(dataset.path, patterns), patterns, work)
        present = [(table, files.select(found, table.files)[:1]) for table in dataset.tables]
        if not all(own or table.optional for table, own in present):
            return False
        for table, own in present:
            for scan in open_scans(db, table, own, work, is_wanted=wanted_by(table)):
                map_columns(dataset, table, scan, numbered=False, parallel=True)
    except UserError:
        return False
    return any(not table.optional for table in dataset.tables)


def draft_tables(db: DuckDBPyConnection, path: Path, work: Path) -> tuple[list[Draft], list[str]]:
    """The guessed tables, and a remark on each file that is none of them."""
    scans, remarks = _scans(db, path, work)
    sampled = []
    for scan in scans:
        try:
            sampled.append((scan, _samples(db, scan)))
        except duckdb.Error:
            remarks.append(f"{scan.names[0]} could not be split into columns.")
    # The patient's id is the one whose values the other files have too.
    shared = Counter(
        cell
        for _, samples in sampled
        for cell in {cell for own in candidates("patient_id", samples) for cell in own.cells}
    )
    drafts = []
    for scan, samples in sampled:
        own = _drafts(scan, samples, shared)
        drafts += own
        if not own:
            remarks.append(f"{scan.names[0]} does not look like any of: {', '.join(ROLES)}.")
    return drafts, remarks


def _scans(db: DuckDBPyConnection, path: Path, work: Path) -> tuple[list[Scan], list[str]]:
    """The files, with those of one header together."""
    scans: dict[tuple[str, ...], Scan] = {}
    remarks = []
    for file in files.unpack(files.input_files(path, ["*"]), ["*"], work):
        if file.name.startswith(f"{MAPS_FOLDER}/") or file.name == SIMULATED_MARKER:
            continue
        try:
            (scan,) = open_scans(db, Table("new", "events", ()), [file], work)
        except UserError as error:
            remarks.append(str(error))
            continue
        first = scans.setdefault(tuple(sorted(map(loose, scan.layout.header))), scan)
        if first is not scan:
            first.names.append(file.name)
    return list(scans.values()), remarks


def _samples(db: DuckDBPyConnection, scan: Scan) -> list[Sample]:
    rows = db.execute(f"{scan.query(parallel=False)} LIMIT {SAMPLE_ROWS}").fetchall()
    cells = [[(row[i] or "").strip() for row in rows] for i in range(len(scan.layout.header))]
    return [
        Sample(header, [cell for cell in own if cell not in ("", "NULL", "NA")])
        for header, own in zip(scan.layout.header, cells, strict=True)
        if header
    ]


def _drafts(scan: Scan, samples: list[Sample], shared: Counter[str]) -> list[Draft]:
    """A file holds one kind of event, or else any of the tables about people."""
    drafts: list[Draft] = []
    for role, (kind, needed, optional, systems) in ROLES.items():
        if not all(any(candidates(name, samples) for name in need.split("|")) for need in needed):
            continue
        if role == "pharmacy" and code_columns("dx", samples) + code_columns("proc", samples):
            continue  # a medical claim may name a drug too
        draft = Draft(role, _patterns(scan.names), [sample.header for sample in samples])
        free = list(samples)
        for name in dict.fromkeys(n for n in (*needed, *optional) if "|" not in n):
            found = [] if name in systems else candidates(name, free)
            if name == "patient_id":
                found.sort(key=lambda own: not any(shared[cell] > 1 for cell in own.cells))
            if name == "claim_type":
                found = found or [own for own in free if own.cells and has_shape(own, "claim_form")]
            if found:
                draft.columns[name] = [sample.header for sample in found]
                free.remove(found[0])
        for system in systems:
            found = candidates(system, free)[:1] if system == "lab" else code_columns(system, free)
            if found:
                draft.codes[system] = [sample.header for sample in found]
        if role == "patients" and drafts and "start_date" in drafts[-1].columns:
            draft.columns["as_of"] = drafts[-1].columns["start_date"][:1]
        if kind == "events":
            return [draft]
        drafts.append(draft)
    return drafts


def _patterns(names: list[str]) -> list[str]:
    """The files' names, or for a great many, their folders."""
    folders = sorted({str(PurePosixPath(name).parent) for name in names})
    return folders if len(names) > 20 and "." not in folders else names


def _text(value: object) -> str:
    """YAML for text or a list of it, which OmegaConf will not take for an interpolation."""
    return json.dumps(value, ensure_ascii=False).replace("${", r"\\${")


def _comment(text: str) -> str:
    return "# " + re.sub(r"\s+", " ", text)


def layout_yaml(layout: str, name: str, path: Path) -> str:
    return (
        f"# GUESS: these files are in the ready-made layout '{layout}'.\n"
        f"defaults: [{layout}, _self_]\n\nname: {_text(name)}\npath: {_text(str(path))}\n"
    )


def tables_yaml(drafts: list[Draft], remarks: list[str], name: str, path: Path) -> str:
    lines = [
        "# Drafted by `clinrisk init`. Check each line marked GUESS; see docs/datasets.md.",
        "defaults: [_settings, _self_]",
        "",
        f"name: {_text(name)}",
        f"path: {_text(str(path))}",
        "tables:",
    ]
    seen: Counter[str] = Counter()
    for draft in sorted(drafts, key=lambda draft: ROLES[draft.role][0] == "events"):
        seen[draft.role] += 1
        lines += _table_lines(draft, seen[draft.role])
    return "\n".join([*lines, "", *map(_comment, remarks), ""]).rstrip() + "\n"


def _table_lines(draft: Draft, number: int) -> list[str]:
    lines = [
        f"  {draft.role}{f'_{number}' if number > 1 else ''}:",
        f"    kind: {ROLES[draft.role][0]}  # GUESS",
        f"    files: {_text(draft.files)}",
        "    columns:",
    ]
    for name, (chosen, *others) in draft.columns.items():
        note = "GUESS" + (f"; or {', '.join(others[:3])}" if others else "")
        is_certain = loose(chosen) == loose(name) and not others
        lines.append(f"      {name}: {_text(chosen)}{'' if is_certain else '  ' + _comment(note)}")
    if draft.role == "pharmacy":
        lines.append("      setting: {value: pharmacy}")
    elif "claim_type" in draft.columns and "setting" not in draft.columns:
        lines.append(f"      setting: {_text(draft.columns['claim_type'][0])}  # GUESS")
    if draft.codes:
        lines.append("    codes:")
        lines += [f"      {system}: {_text(own)}  # GUESS" for system, own in draft.codes.items()]
    used = {own[0] for own in draft.columns.values()}.union(*draft.codes.values())
    if unused := [header for header in draft.headers if header not in used]:
        lines.append(
            "    " + _comment(f"Left out (`fields: [NAME]` adds one): {', '.join(unused)}")
        )
    return lines
