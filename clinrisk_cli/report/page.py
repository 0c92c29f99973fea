"""The parts that a report is made of, and the page that holds them."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from clinrisk_cli.report.figures import Figure


class Bar(NamedTuple):
    text: str
    share: float  # of the cell's width


Row = Sequence[str | Figure | Bar]


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Row]  # a row of one cell is a heading
    note: str = ""
    words: int = 1  # how many of the first columns hold text


class Picture(NamedTuple):
    title: str
    png: str  # in base 64


Parts = list[str | Table | list[Picture]]


class Section(NamedTuple):
    title: str
    parts: Parts


def embedded(title: str, draw: Callable[..., None], *arguments: Any) -> Picture:
    draw(file := BytesIO(), *arguments)
    return Picture(title, b64encode(file.getvalue()).decode())


def write_page(path: Path, **content: Any) -> None:
    templates = Environment(
        loader=PackageLoader("clinrisk_cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    path.write_text(templates.get_template("report.html").render(content), encoding="utf-8")
