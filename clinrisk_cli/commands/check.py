"""`clinrisk check`: what was read, used and set aside, and why."""

from omegaconf import DictConfig

from clinrisk_cli import pipeline
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.data.quality import NOTE, WARNING
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.report import terminal

MONTHS_SHOWN = 36
CODES_SHOWN = 10
BAR = 40  # characters


def run(cfg: DictConfig) -> None:
    with start_run("check", cfg) as run:
        tables = pipeline.read(cfg, run)
        run.record(claim_types=tables.claim_types)
        found = {}
        for name in ("volume", "unmapped_codes", "unreadable"):
            table = tables.db.table(name)
            found[name] = table.fetchall()
            run.write_csv(f"{name}.csv", table.columns, found[name])
    _show_account(tables)
    if codes := found["unmapped_codes"]:
        title = f"The commonest of {len(codes):,} unmapped codes (add a map in dataset.code_maps)"
        terminal.show(title, ("table", "system", "code", "rows"), codes[:CODES_SHOWN])
    if found["volume"]:
        _show_volume(tables, found["volume"][-MONTHS_SHOWN:])
    print(f"Data: {run.source}.\nRun: {run.folder}")


def _show_account(tables: Tables) -> None:
    quality = tables.db.table("quality").fetchall()
    account = [row for row in quality if not row[1].startswith((WARNING, NOTE))]
    remarks = [
        f"{table}: {check}"
        + (f" ({rows:,} in all{f', ${dollars:,}' if dollars else ''})" if rows else "")
        for kind in (WARNING, NOTE)
        for table, check, rows, dollars in quality
        if check.startswith(kind)
    ]
    rows = [(f"{table}: {check}", rows, dollars or None) for table, check, rows, dollars in account]
    terminal.show("Read = used + set aside", ("", "rows", "dollars"), rows, *remarks)


def _show_volume(tables: Tables, volume: list[tuple]) -> None:
    most = max(claims for _, claims, _ in volume)
    ends = {tables.data_start: "data start", tables.data_end: "data end"}
    marks = {day.replace(day=1): f" <- {name}" for day, name in ends.items() if day}
    rows = [
        (f"{month:%Y-%m} {'#' * round(BAR * claims / most)}{marks.get(month, '')}", claims, dollars)
        for month, claims, dollars in volume
    ]
    terminal.show("Covered claims by month", ("month", "claims", "dollars"), rows)
