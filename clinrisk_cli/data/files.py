"""Finding a table's files, in folders and archives, and unpacking them to a work folder."""

import bz2
import errno
import filecmp
import gzip
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from clinrisk_cli.errors import UserError

TEXT = (".csv", ".tsv", ".psv", ".tab", ".txt", ".dat", ".data")
PARQUET = (".parquet", ".pq")
SPREADSHEET = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = (".dta", ".sas7bdat", ".xpt", ".ssp")
COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
DATA = (*TEXT, *PARQUET, *SPREADSHEET, *STATISTICAL)
_SUFFIXES = re.compile(f"({'|'.join(map(re.escape, (*DATA, *ARCHIVES, *COMPRESSED)))})+$")
_FORMAT = re.compile(rf"(\.[^./]*)({'|'.join(map(re.escape, COMPRESSED))})?$")

MAX_EXPANSION = 200  # claims compress about 10 to 1
FREE_EXPANSION = 64 << 20  # bytes that any archive may hold, however small it is
MAX_MEMBERS = 1_000_000


class File(NamedTuple):
    name: str  # as the user knows it: "2012.zip/claims.csv"
    path: Path  # where its unpacked bytes lie
    aliases: tuple[str, ...]  # the names by which a pattern may find it

    @property
    def suffix(self) -> str:
        return _format_suffix(self.name)


def stem(name: str) -> str:
    return _SUFFIXES.sub("", name.lower())


def _format_suffix(name: str) -> str:
    found = _FORMAT.search(name.lower())
    return found[1] if found else ""


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern names this file, with or without its suffixes, or a folder above it."""
    parts = name.lower().split("/")
    for pattern in patterns:
        wanted = pattern.lower().strip("/").split("/")
        if name.lower() == pattern.lower() or (
            len(wanted) <= len(parts)
            and all(map(_fits, parts, wanted))
            and ("." in wanted[-1] or _is_data(parts[-1]))
        ):
            return True
    return False


@lru_cache  # the same folder comes up for each of its files
def _fits(part: str, pattern: str) -> bool:
    return fnmatchcase(part, pattern) or fnmatchcase(stem(part), pattern)


def _is_data(name: str) -> bool:
    is_remark = name.startswith(("readme", "license", "_"))
    return _format_suffix(name) in (*DATA, *COMPRESSED, "") and not is_remark


def list_files(path: Path) -> dict[str, Path]:
    """Every file at `path`, by its name there."""
    if path.is_file():
        return {path.name: path}
    if not path.is_dir():
        raise UserError(f"{path} does not exist. Check dataset.path.")
    found = []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        found += [Path(folder, name) for name in names if not _is_clutter(name)]
    return {file.relative_to(path).as_posix(): file for file in sorted(found)}


def input_files(path: Path, patterns: Sequence[str]) -> dict[str, Path]:
    """The files that the patterns name, and the archives, which may hold more of them."""
    return {
        name: file
        for name, file in list_files(path).items()
        if name.lower().endswith(ARCHIVES) or matches(name, patterns)
    }


def is_full_disk(error: BaseException) -> bool:
    """Whether a write found no room. DuckDB and Arrow give the cause only in words."""
    causes = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
    return any(os.strerror(cause) in str(error) for cause in causes)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the errors of a damaged or locked file into a message."""
    damaged = tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError
    try:
        yield
    except (OSError, NotImplementedError, *damaged) as error:
        if is_full_disk(error):  # no fault of the file's
            raise
        raise UserError(f"Cannot read {name}: {error}. Check the file, or copy it anew.") from error


def unpack(inputs: dict[str, Path], patterns: Sequence[str], work: Path) -> list[File]:
    """The files that the patterns name, with those that are compressed written out to `work`."""
    files = []
    targets = (work / f"unpacked_{number}" for number in count())
    for name, path in inputs.items():
        with reading(name):
            room = FREE_EXPANSION + MAX_EXPANSION * path.stat().st_size
            if name.lower().endswith(ARCHIVES):
                for member, stream in _members(name, path, room):
                    aliases = _aliases(name, member)
                    if any(matches(alias, patterns) for alias in aliases):
                        files.append(File(f"{name}/{member}", next(targets), aliases))
                        room -= _write_out(files[-1], stream, room)
            elif path.suffix.lower() in COMPRESSED:
                files.append(File(name, next(targets), (name,)))
                with path.open("rb") as stream:
                    _write_out(files[-1], stream, room)
            else:
                files.append(File(name, path, (name,)))
    return files


def _aliases(archive: str, member: str) -> tuple[str, ...]:
    """An archive is a folder, or stands for its content, with or without one wrapping folder."""
    folder = PurePosixPath(archive).parent
    return f"{archive}/{member}", str(folder / member), str(folder / member.split("/", 1)[-1])


def _members(name: str, path: Path, room: int) -> Iterator[tuple[str, IO[bytes]]]:
    entries = _zip_entries(name, path) if name.lower().endswith(".zip") else _tar_entries(path)
    for number, (member, size, stream) in enumerate(entries):
        room -= size
        if room < 0 or number >= MAX_MEMBERS:
            raise _too_large(name)
        parts = PurePosixPath(member.lstrip("/")).parts
        if stream and not any(map(_is_clutter, parts)):
            yield "/".join(parts), stream


def _zip_entries(name: str, path: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                raise UserError(f"{name} needs a password. Unpack it first.")
            with archive.open(entry) as stream:
                yield entry.filename, entry.file_size, None if entry.is_dir() else stream


def _tar_entries(path: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with tarfile.open(path) as archive:
        for entry in archive:
            yield entry.name, entry.size, archive.extractfile(entry) if entry.isfile() else None
        # tarfile takes a header that is cut or damaged for the end, which is all zeros.
        stream = cast(IO[bytes], archive.fileobj)
        is_cut = stream.tell() < archive.offset + tarfile.BLOCKSIZE
        if is_cut or stream.read(1 << 20).strip(b"\0"):
            raise tarfile.ReadError("the archive is cut short or damaged")


def _write_out(file: File, stream: IO[bytes], room: int) -> int:
    if decompress := COMPRESSED.get(PurePosixPath(file.name.lower()).suffix):
        stream = decompress(stream)
    with file.path.open("wb") as target:
        while block := stream.read(1 << 20):
            target.write(block)
            if target.tell() > room:
                raise _too_large(file.name)
        return target.tell()


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name} expands to over {MAX_EXPANSION} times its size or to over {MAX_MEMBERS:,} files, "
        "which no extract does. If you trust it, unpack it yourself."
    )


def select(files: Sequence[File], patterns: Sequence[str]) -> list[File]:
    """A table's files. One that lies there both packed and unpacked is taken once."""
    chosen: dict[str, list[File]] = {}
    for file in files:
        if not any(matches(alias, patterns) for alias in file.aliases):
            continue
        namesakes = chosen.setdefault(stem(PurePosixPath(file.name).name), [])
        if any(filecmp.cmp(file.path, other.path, shallow=False) for other in namesakes):
            continue
        for other in namesakes:
            if stem(other.name) == stem(file.name):
                raise UserError(
                    f"{other.name} and {file.name} look like one table saved twice, which would "
                    "count its rows twice. Move or rename one of them."
                )
        namesakes.append(file)
    return [file for namesakes in chosen.values() for file in namesakes]
