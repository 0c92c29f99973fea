"""Result tables: boxed on a terminal, plain when piped."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def show(title: str, header: Iterable[str], rows: Iterable[Sequence[Any]], *notes: str) -> None:
    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # never cut a figure short
    table = Table(box=box.SIMPLE_HEAD if console.is_terminal else None, pad_edge=False)
    for position, name in enumerate(header):
        table.add_column(Text(str(name)), justify="right" if position else "left")
    for row in rows:
        table.add_row(*(Text(figure(value)) for value in row))
    console.print(title, style="bold")
    console.print(table)
    for note in notes:
        console.print(note, soft_wrap=True)


def figure(value: Any) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    return value if isinstance(value, str) else f"{value:,}"
