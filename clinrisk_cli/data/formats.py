"""Bringing every file format to one of the two that DuckDB scans: UTF-8 text and Parquet."""

import csv
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from clinrisk_cli.data.files import PARQUET, SPREADSHEET, STATISTICAL, File, is_full_disk, reading
from clinrisk_cli.errors import UserError, nearest

BLOCK = 1 << 16


def scannable(file: File, work: Path, *, encoding: str | None, sheet: str | None) -> Path:
    """`file` itself, or a copy in `work` as UTF-8 text with one kind of line end."""
    with reading(file.name):
        if file.suffix in PARQUET:
            return file.path
        if file.suffix in SPREADSHEET:
            return _write_rows(file, _sheet_rows(file, sheet), work)
        if file.suffix in STATISTICAL:
            return _write_rows(file, _statistical_rows(file), work)
        return _as_utf8(file, work, encoding)


def new_text_file(work: Path) -> IO[str]:
    return NamedTemporaryFile("w", encoding="utf-8", newline="", dir=work, delete=False)


def _as_utf8(file: File, work: Path, encoding: str | None) -> Path:
    with file.path.open("rb") as stream:
        blocks = iter(lambda: stream.read(BLOCK), b"")
        if not encoding and all(block.isascii() and b"\r" not in block for block in blocks):
            return file.path
    try:
        with (
            file.path.open(encoding=encoding or _encoding(file)) as source,
            new_text_file(work) as target,
        ):
            target.write(source.read(1).lstrip("\ufeff"))
            shutil.copyfileobj(source, target, 1 << 20)
    except UnicodeError as error:
        raise UserError(
            f"Cannot read {file.name} as text. Name its encoding, as in dataset.encoding=cp1252, "
            "or save it as UTF-8."
        ) from error
    return Path(target.name)


def _encoding(file: File) -> str:
    from ftfy import guess_bytes

    return guess_bytes(_telling_sample(file.path))[1]


def _telling_sample(path: Path) -> bytes:
    """The first block that is not plain ASCII, since that is the same in most encodings."""
    with path.open("rb") as stream:
        while block := stream.read(BLOCK):
            if not block.isascii():
                while block[-1] > 127 and len(block) < 2 * BLOCK and (more := stream.read(2)):
                    block += more  # to the end of a character
                return block
    return b""


def _write_rows(file: File, rows: Iterable[Sequence[Any]], work: Path) -> Path:
    with new_text_file(work) as target:
        writer = csv.writer(target, lineterminator="\n")
        try:
            writer.writerows([_cell_text(cell) for cell in row] for row in rows)
        except Exception as error:  # these readers raise errors of every type on a damaged file
            if isinstance(error, UserError) or is_full_disk(error):
                raise
            raise UserError(f"Cannot read {file.name}: {error}. Save it again as CSV.") from error
    return Path(target.name)


def _cell_text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # these formats keep ids and codes as floats
    return " ".join(str(cell).splitlines())


def _sheet_rows(file: File, sheet: str | None) -> Iterator[Sequence[Any]]:
    from python_calamine import CalamineWorkbook

    with file.path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    names = book.sheet_names
    if sheet is not None and sheet not in names:
        raise UserError(f"{file.name} has no sheet '{sheet}'. {nearest(sheet, names)}")
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False)
        for name in (names if sheet is None else [sheet])
    }
    filled = [name for name in sheets if sheets[name].height]
    if len(filled) > 1:
        raise UserError(
            f"{file.name} has several sheets ({', '.join(filled)}). Say which to read with the "
            "table's `sheet` setting."
        )
    for name in filled:
        yield from sheets[name].iter_rows()


def _statistical_rows(file: File) -> Iterator[Sequence[Any]]:
    import pandas as pd

    if file.suffix == ".dta":
        reader = pd.read_stata(file.path, convert_categoricals=False, chunksize=BLOCK)
    else:
        form = "sas7bdat" if file.suffix == ".sas7bdat" else "xport"
        encoding = "infer" if form == "sas7bdat" else "cp1252"
        reader = pd.read_sas(file.path, format=form, encoding=encoding, chunksize=BLOCK)
    with reader:
        for number, chunk in enumerate(reader):
            if number == 0:
                yield list(chunk.columns)
            for name in chunk.select_dtypes("float"):
                # pandas reads a zero in a SAS transport file as 5.4e-79.
                chunk[name] = chunk[name].mask(chunk[name].abs() < 1e-70, 0)
            yield from chunk.to_numpy(object).tolist()
