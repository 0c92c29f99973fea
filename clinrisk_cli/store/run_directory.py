"""The directory that one command writes. Only its manifest says whether it finished."""

import csv
import json
import logging
import platform
import re
import resource
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from clinrisk_cli.errors import UserError
from clinrisk_cli.progress import console

FORMAT_VERSION = 1
log = logging.getLogger("clinrisk")


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: dict[str, Any]

    def __truediv__(self, name: str) -> Path:
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.folder / name

    @property
    def source(self) -> str:
        """The data in words, for a caption: always their name, and for cost what it includes."""
        facts = self.manifest
        name = facts["dataset"]
        text = f"{name} data" + (" (simulated)" * (facts["simulated"] and "simulated" not in name))
        if end := facts.get("data_end"):
            text += f", {facts['data_start'] or 'up'} to {end}"
        if facts.get("claim_types"):
            text += f"; cost includes {', '.join(facts['claim_types'])} claims"
        return text

    def record(self, **facts: Any) -> None:
        """Add to the manifest, which is replaced whole so that it is never half written."""
        self.manifest.update(facts)
        draft = self / "manifest.json.part"
        draft.write_text(json.dumps(self.manifest, indent=2, default=str) + "\n", encoding="utf-8")
        draft.replace(self / "manifest.json")

    def say(self, message: str) -> None:
        log.info(message)
        console.print(message)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Record the time of a stage, and the process's peak memory at its end."""
        start = time.perf_counter()
        yield
        stages = self.manifest["stages"]
        seconds = time.perf_counter() - start + stages.get(name, {}).get("seconds", 0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / 2**20 if sys.platform == "darwin" else peak / 2**10
        stages[name] = {"seconds": round(seconds, 3), "peak_memory_mb": round(megabytes)}
        log.info("%s: %s", name, stages[name])

    def write_csv(self, name: str, header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
        with (self / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows([_cell(value) for value in row] for row in (header, *rows))

    def write_frame(self, name: str, frame: Any) -> None:
        self.write_csv(name, frame.columns, frame.itertuples(index=False))


def _cell(value: Any) -> Any:
    """Unknown is empty, and text that a spreadsheet would run as a formula stays text."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return None if value != value else value


@contextmanager
def new_run(command: str, out: Path | None, parent: Path) -> Iterator[Run]:
    """A run in `out`, or else in a timestamped folder of `parent`. Bad input leaves none behind."""
    folder = out or parent / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
    existed = claim_folder(folder)
    run = Run(folder, {"status": "running", "format_version": FORMAT_VERSION, "command": command})
    run.record(started=datetime.now().astimezone(), versions=_versions(), stages={})
    handler = logging.FileHandler(run / "run.log", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield run
        run.record(status="done")
    except UserError:
        shutil.rmtree(folder) if not existed else _empty(folder)
        raise
    except BaseException as error:
        log.info("Stopped by %s", type(error).__name__)  # its text could quote a patient's row
        run.record(status="failed")
        raise
    finally:
        log.removeHandler(handler)
        handler.close()


def claim_folder(folder: Path) -> bool:
    """Make `folder` private and ours alone, and say whether it was there before."""
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Give out= a new or empty one.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    with (folder / ".gitignore").open("x") as file:  # "x": of two runs at once, one fails here
        file.write("*\n")
    return existed


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _versions() -> dict[str, str]:
    needs = [need for need in metadata.requires("clinrisk") or [] if "extra" not in need]
    names = ["clinrisk", *(re.split(r"[^\w.-]", need)[0] for need in needs)]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}
