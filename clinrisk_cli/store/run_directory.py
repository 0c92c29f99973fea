"""The directory that one command writes. Only its manifest says whether it finished."""

import csv
import fcntl
import json
import logging
import platform
import re
import resource
import secrets
import shutil
import sys
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clinrisk_cli.errors import UserError
from clinrisk_cli.interruption import stop_if_interrupted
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
        stop_if_interrupted()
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
def new_run(command: str, out: Path | None, parent: Path, jobs: str | None = None) -> Iterator[Run]:
    """A run in `out`, or else in a timestamped folder of `parent`. Bad input leaves none behind.

    `jobs` identifies a run that holds other runs. It goes on where the same one left off.
    """
    folder = out or _interrupted(parent, jobs)
    folder = folder or parent / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
    resumed = jobs is not None and read_manifest(folder).get("jobs") == jobs
    existed = resumed or claim_folder(folder)
    facts = {"status": "running", "format_version": FORMAT_VERSION, "command": command}
    run = Run(folder, facts | ({"jobs": jobs} if jobs else {}))
    with _alone_in(folder), _logging_to(run / "run.log"):
        before = read_manifest(folder)
        run.record(started=datetime.now().astimezone(), versions=_versions(), stages={})
        try:
            yield run
            run.record(status="done")
        except BaseException as error:
            holds_work = run.manifest.get("worth_keeping") or any(
                map(finished, folder.glob("**/*/"))
            )
            if isinstance(error, UserError) and not (resumed or holds_work):
                _empty(folder) if existed else shutil.rmtree(folder)
                raise
            # Without the error's own text, which could quote a patient's row.
            place = "".join(traceback.format_tb(error.__traceback__))
            log.info("Stopped by %s, at:\n%s", type(error).__name__, place)
            with suppress(OSError):  # on a full disk it stays `running`, which is not `done` either
                run.record(**before if before.get("status") == "done" else {"status": "failed"})
            raise


@contextmanager
def scratch_run() -> Iterator[Run]:
    """For a step whose files nobody needs."""
    with TemporaryDirectory() as folder:
        yield Run(Path(folder), {"stages": {}})


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty where `folder` is no run."""
    return read_stored(file) if (file := folder / "manifest.json").is_file() else {}


def read_stored(file: Path) -> dict[str, Any]:
    """A JSON file of ours, in a format that this version knows."""
    try:
        stored = json.loads(file.read_text(encoding="utf-8"))
    except ValueError as error:
        raise UserError(f"{file} is damaged. Copy it anew.") from error
    if stored.get("format_version", 0) > FORMAT_VERSION:
        raise UserError(f"{file.parent} was saved by a newer clinrisk. Upgrade to open it.")
    return stored


def finished(folder: Path) -> bool:
    return read_manifest(folder).get("status") == "done"


def _interrupted(parent: Path, jobs: str | None) -> Path | None:
    for folder in sorted(parent.glob("*/"), reverse=True) if jobs else ():
        with suppress(UserError):  # a damaged run is not this one's concern
            if read_manifest(folder).get("jobs") == jobs:
                return None if finished(folder) else folder
    return None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    with (folder / ".gitignore").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UserError(f"{folder} is being run right now. Wait for it to end.") from error
        yield


@contextmanager
def _logging_to(file: Path) -> Iterator[None]:
    logging.raiseExceptions = False  # a full disk gets one message, from the next file
    handler = logging.FileHandler(file, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        with suppress(OSError):
            handler.close()


def claim_folder(folder: Path) -> bool:
    """Make `folder` private and ours alone, and say whether it was there before."""
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Give out= a new or empty one.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise UserError(
            f"Cannot write {folder.absolute()}: {error.strerror}. Set out=DIR."
        ) from error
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
