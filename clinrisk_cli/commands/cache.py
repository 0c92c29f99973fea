"""`clinrisk cache`: what the cache holds, and with `clear=true`, emptying it."""

from pathlib import Path

from omegaconf import DictConfig
from rich.filesize import decimal

from clinrisk_cli.report import terminal
from clinrisk_cli.store import cache_folders
from clinrisk_cli.store.cache import writing
from clinrisk_cli.store.cache_folders import Entry


def run(cfg: DictConfig) -> None:
    cache, clear = Path(cfg.cache), cfg["clear"]  # `cfg.clear` is a method
    with writing(cache):
        entries = [cache_folders.describe(folder) for folder in cache_folders.folders(cache)]
        removed = [entry for entry in entries if clear and cache_folders.remove(entry.folder)]
    if clear:
        print(f"Removed {_total(removed)}.")
        entries = [entry for entry in entries if entry not in removed]
    if not entries:
        print(f"The cache {cache} is empty.")
        return
    terminal.show(
        f"The cache {cache} holds {_total(entries)}",
        ("content", "size", "state", "folder"),
        [(e.about or "work files", decimal(e.size), _state(e), e.folder.name) for e in entries],
        "What a run uses is kept." if clear else "To empty it: clinrisk cache clear=true",
    )


def _total(entries: list[Entry]) -> str:
    size = decimal(sum(entry.size for entry in entries))
    return f"{size} in {len(entries)} folder{'s' * (len(entries) != 1)}"


def _state(entry: Entry) -> str:
    if entry.in_use:
        return "in use"
    return "ready" if entry.about else "left by a killed run"
