"""The frame of every picture, with a caption that names its data; and pictures of the inputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill, shorten
from typing import BinaryIO

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

STYLE = {
    "text.parse_math": False,  # a "$" in a user's text is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
RAISES, LOWERS = "#c0392b", "#2166ac"
MOST_BARS = 20
Destination = Path | BinaryIO


@contextmanager
def panels(
    path: Destination, title: str, caption: str, shape: tuple[int, int], size: tuple[float, float]
) -> Iterator[list[Axes]]:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(size, layout="constrained")
        figure.suptitle(fill(title, int(size[0] * 11)), fontweight="bold")
        figure.supxlabel(fill(caption, int(size[0] * 16)), fontsize=7, color="dimgray")
        yield list(figure.subplots(*shape, squeeze=False).flat)
        figure.savefig(path, dpi=120)


@contextmanager
def picture(
    path: Destination, title: str, caption: str, size: tuple[float, float] = (6, 4.5)
) -> Iterator[Axes]:
    with panels(path, title, caption, (1, 1), size) as [ax]:
        yield ax


def importance(path: Path, mean: pd.Series, scale: str, caption: str) -> None:
    with picture(path, "What moves the predictions most", caption, (8, 6)) as ax:
        _bars(ax, mean.nlargest(MOST_BARS), LOWERS)
        ax.set_xlabel(f"Mean absolute contribution to {scale}")


def one_example(path: Path, values: pd.Series, title: str, scale: str, caption: str) -> None:
    """The largest contributions, by feature, to one prediction."""
    top = values[values.abs().nlargest(MOST_BARS).index]
    with picture(path, title, caption, (8, 6)) as ax:
        _bars(ax, top, [RAISES if value > 0 else LOWERS for value in top])
        ax.set_xlabel(f"Contribution to {scale}")


def _bars(ax: Axes, values: pd.Series, color: str | list[str]) -> None:
    ax.barh(range(len(values)), values, color=color)
    ax.set_yticks(range(len(values)), [fill(shorten(name, 120), 65) for name in values.index])
    ax.invert_yaxis()


def persistence(path: Path, table: pd.DataFrame, caption: str) -> None:
    with picture(path, "Cost persists from period to period", caption) as ax:
        for months, rows in table.groupby("period_months"):
            ax.plot(rows["lag"], rows["correlation"], marker="o", label=f"{months}-month periods")
        ax.set(xlabel="Periods later", ylabel="Correlation of cost percentiles", xticks=[1, 2, 3])
        ax.legend(frameon=False)


def percentile_density(path: Path, earlier: np.ndarray, later: np.ndarray, caption: str) -> None:
    with picture(path, "Cost percentiles in the last two periods", caption, (5.5, 5)) as ax:
        *_, cells = ax.hist2d(100 * earlier, 100 * later, bins=25, range=[(0, 100)] * 2, norm="log")
        log_scale(cells, "Members")
        ax.set(xlabel="Earlier period", ylabel="Later period")


def log_scale(cells: QuadMesh, label: str) -> None:
    """A colour bar with plain numbers, since `STYLE` would show the usual ones as their source."""
    cells.figure.colorbar(cells, label=label, format="%g").minorticks_off()


def drug_profiles(
    path: Path, shares: np.ndarray, classes: tuple[str, ...], codes: list[str], caption: str
) -> None:
    shown = np.sort(np.argsort(-shares.max(axis=0), kind="stable")[:60])
    with picture(path, "The commonest drugs, by group", caption, (11, 5)) as ax:
        cells = ax.imshow(shares[:, shown], cmap="Blues", vmin=0, aspect="auto")
        ax.figure.colorbar(cells, label="% with the drug in a year")
        ax.set_xticks(range(len(shown)), [codes[at] for at in shown], rotation=90, fontsize=7)
        ax.set_yticks(range(len(classes)), classes)


def level_flows(path: Path, flows: pd.DataFrame, caption: str) -> None:
    with picture(path, "Moves between levels; wider lines have more patients", caption) as ax:
        moves(ax, flows)


def moves(ax: Axes, flows: pd.DataFrame) -> None:
    """The columns are the year, the level in it, the level in the next, and the patients."""
    most = max(flows.iloc[:, -1].max(), 1)
    for year, start, end, patients in flows.itertuples(index=False):
        color = "silver" if start == end else RAISES if end > start else LOWERS
        width = 14 * np.sqrt(patients / most)
        ax.plot([year, year + 1], [start, end], color=color, lw=width, zorder=2 + (start != end))
    ax.locator_params(integer=True)
    ax.set(xlabel="Year", ylabel="Level")
