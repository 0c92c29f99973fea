"""Progress bars on a terminal, and nothing when output is piped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
# A search listens to the validation loss as a model learns, and raises to end a poor trial.
loss_listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


def report_loss(loss: float) -> None:
    if listener := loss_listener.get():
        listener(loss)


def _bar() -> Progress:
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` while a bar shows how many are done."""
    with _bar() as bar:
        yield from bar.track(items, total, description=description)


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a pulsing bar during a step of unknown length."""
    with _bar() as bar:
        bar.add_task(description, total=None)
        yield
