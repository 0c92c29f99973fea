"""The folders in the cache: private, filled by one run at a time, and safe while a run uses them.

A run holds a shared lock on each folder that it uses. The system drops a process's locks however it
ends, so a folder that is neither locked nor finished was left behind by a run that was killed.
"""

import fcntl
import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from clinrisk_cli.progress import working

_DIGITS = 20
_NAME = re.compile(f"(tables|simulated|reading|spill)_[0-9a-f]{{{_DIGITS}}}")
_USE_LOCK, _FILL_LOCK = ".use", ".fill"
_CONTENTS = ".contents.json"  # written last: what the folder is, and the hash of each file


class Entry(NamedTuple):
    folder: Path
    about: str | None  # None for one that is not finished
    size: int  # bytes
    in_use: bool


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def keyed(cache: Path, kind: str, key: object) -> Path:
    return cache / f"{kind}_{hashlib.sha256(repr(key).encode()).hexdigest()[:_DIGITS]}"


def _unused_name(cache: Path, kind: str) -> Path:
    return keyed(cache, kind, secrets.token_bytes())


@contextmanager
def scratch(cache: Path, kind: str) -> Iterator[Path]:
    """An empty folder that is removed afterwards."""
    folder = _unused_name(cache, kind)
    try:
        with _hold(folder):
            yield folder
    finally:
        remove(folder)


@contextmanager
def filled(folder: Path, about: str, fill: Callable[[Path], None]) -> Iterator[Path]:
    """Hold `folder`, which `fill` writes unless it is there and undamaged. Other runs wait."""
    try:
        with _hold(folder):
            if not _is_intact(folder):
                _fill_once(folder, about, fill)
            yield folder
    finally:
        if _about(folder) is None:
            remove(folder)


def _fill_once(folder: Path, about: str, fill: Callable[[Path], None]) -> None:
    with (folder / _FILL_LOCK).open("a") as lock:
        with working("Waiting for another run"):
            fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_intact(folder):
            return
        for file in [folder / _CONTENTS, *_files(folder)]:
            file.unlink(missing_ok=True)
        fill(folder)
        contents = {"about": about, "files": _hashes(folder)}
        (folder / _CONTENTS).write_text(json.dumps(contents), encoding="utf-8")


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("[!.]*") if file.is_file()]


def _hashes(folder: Path) -> dict[str, str]:
    return {str(file.relative_to(folder)): sha256(file) for file in _files(folder)}


def _contents(folder: Path) -> dict:
    with suppress(OSError, ValueError):
        return json.loads((folder / _CONTENTS).read_bytes())
    return {}


def _about(folder: Path) -> str | None:
    return _contents(folder).get("about")


def _is_intact(folder: Path) -> bool:
    with suppress(KeyError, FileNotFoundError):  # another run may be filling it anew
        return _contents(folder)["files"] == _hashes(folder)
    return False


def _lock(folder: Path, mode: int) -> IO[str] | None:
    """The folder's lock, or None if it is taken, or if the folder has been removed."""
    file = folder / _USE_LOCK
    try:
        lock = file.open("a+")
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(lock, mode)
        if os.path.samestat(os.fstat(lock.fileno()), file.stat()):
            return lock
    lock.close()
    return None


@contextmanager
def _hold(folder: Path) -> Iterator[None]:
    lock = None
    while not lock:
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        lock = _lock(folder, fcntl.LOCK_SH)
    with lock:
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        yield


def remove(folder: Path) -> bool:
    """Remove a folder unless a run uses it, and say whether it was removed."""
    if not (lock := _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)):
        return False
    with lock:  # renamed first, so that no run can start to use what is left of it
        doomed = folder.rename(_unused_name(folder.parent, "reading"))
    shutil.rmtree(doomed, ignore_errors=True)  # another run may be removing it too
    return True


def folders(cache: Path) -> list[Path]:
    """What clinrisk made, in a folder that may hold other things too."""
    named = [path for path in sorted(cache.glob("*_*")) if _NAME.fullmatch(path.name)]
    return [path for path in named if path.is_dir() and not path.is_symlink()]


def remove_leftovers(cache: Path) -> None:
    for folder in folders(cache):
        if _about(folder) is None:
            with suppress(PermissionError):  # another user's
                remove(folder)


def describe(folder: Path) -> Entry:
    if lock := _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
        lock.close()
    size = 0
    for file in _files(folder):
        with suppress(FileNotFoundError):  # a live run's
            size += file.stat().st_size
    return Entry(folder, _about(folder), size, in_use=not lock)
