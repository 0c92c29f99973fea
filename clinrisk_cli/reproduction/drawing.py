"""Figures from an exhibit's rows. Its last keys make a panel, and the others name the panels."""

from collections.abc import Callable
from textwrap import fill, shorten

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from clinrisk_cli.report import plots, timeline
from clinrisk_cli.reproduction.exhibits import Exhibit

PANEL = 4.4, 3.6  # inches
MOST_LABELS = 30


def lines(ax: Axes, rows: pd.DataFrame, series: str, x: str, unit: str) -> None:
    for name, own in rows.groupby(series, sort=False):
        at = own[x].astype(float)
        [line] = ax.plot(at, own["value"], marker="o" if len(own) < 20 else None, ms=3, label=name)
        if "ci_low" in own:
            ax.vlines(at, own["ci_low"], own["ci_high"], color=line.get_color(), alpha=0.4)
    ax.locator_params("x", integer=bool(rows[x].str.isdigit().all()))
    ax.set(xlabel=x, ylabel=unit)
    ax.legend(ax.lines, rows[series].unique(), frameon=False, fontsize=7)


def bars(ax: Axes, rows: pd.DataFrame, label: str, series: str, unit: str) -> None:
    labels, names = pd.Index(rows[label].unique()), rows[series].unique()
    height = 0.8 / len(names)
    for k, (_, own) in enumerate(rows.groupby(series, sort=False)):
        at = labels.get_indexer(own[label]) + (k + 0.5) * height - 0.4
        ax.barh(at, own["value"], height)
        if "ci_low" in own:
            ax.hlines(at, own["ci_low"], own["ci_high"], color="black", lw=0.8)
    ax.set_yticks(range(len(labels)), [shorten(text, 52) for text in labels], fontsize=7)
    ax.invert_yaxis()
    ax.set(xlabel=unit)
    _legend(ax, ax.containers, names)


def boxes(ax: Axes, rows: pd.DataFrame, label: str, repeat: str, unit: str) -> None:
    groups = {name: own.dropna() for name, own in rows.groupby(label, sort=False)["value"]}
    ax.boxplot(list(groups.values()), tick_labels=list(groups))
    ax.set(xlabel=f"{rows[repeat].nunique()} {repeat}", ylabel=unit)


def grid(ax: Axes, rows: pd.DataFrame, down: str, across: str, unit: str) -> None:
    cells = rows.pivot(index=down, columns=across, values="value")
    cells = cells.loc[rows[down].unique(), rows[across].unique()]
    image = ax.imshow(cells, cmap="Blues", vmin=0, aspect="auto")
    ax.figure.colorbar(image, label=unit)
    size = 7 if cells.shape[1] <= MOST_LABELS else 5
    ax.set_xticks(range(cells.shape[1]), cells.columns, rotation=90, fontsize=size)
    ax.set_yticks(range(len(cells)), cells.index, fontsize=7)
    ax.set(xlabel=across, ylabel=down)
    for (row, column), value in np.ndenumerate(cells if cells.shape[1] <= 12 else []):
        color = "w" if value > 0.6 * cells.max(axis=None) else "k"
        ax.text(column, row, f"{value:.0f}", ha="center", va="center", c=color, fontsize=6)


def density(ax: Axes, rows: pd.DataFrame, x: str, y: str, unit: str) -> None:
    """`x` and `y` are the middles of cells."""
    cells = rows.astype({x: float, y: float}).pivot(index=y, columns=x, values="value")
    if cells.max(axis=None) > 0:
        mesh = ax.pcolormesh(cells.columns, cells.index, cells.where(cells > 0), norm="log")
        plots.log_scale(mesh, unit)
    ax.set(xlabel=x, ylabel=y)


def flows(ax: Axes, rows: pd.DataFrame, year: str, start: str, end: str, unit: str) -> None:
    plots.moves(ax, rows[[year, start, end, "value"]].astype(float))


def dots(ax: Axes, rows: pd.DataFrame, ago: str, when: str, feature: str, unit: str) -> None:
    names = {ago: "steps_ago", when: "when", feature: "feature"}
    table = rows.rename(columns=names | {"value": "refit_mean", "sd": "refit_sd"})
    timeline.dots(ax, table.astype({"steps_ago": int}), unit)


# How each kind is drawn, how many keys make a panel, and how many times the usual size that is.
KINDS: dict[str, tuple[Callable[..., None], int, tuple[float, float]]] = {
    "lines": (lines, 2, (1, 1)),
    "bars": (bars, 2, (1.5, 1.2)),
    "boxes": (boxes, 2, (1, 1)),
    "grid": (grid, 2, (1.3, 1.3)),
    "density": (density, 2, (1, 1)),
    "flows": (flows, 3, (1.3, 1.2)),
    "dots": (dots, 3, (2, 1.4)),
}


def panels_of(exhibit: Exhibit) -> dict[str, pd.DataFrame]:
    """By title. Rows that only the paper has are not drawn."""
    assert exhibit.draw
    outer, rows = exhibit.keys[: -KINDS[exhibit.draw][1]], exhibit.rows.dropna(subset="value")
    if not outer or rows.empty:
        return {"": rows} if len(rows) else {}
    return {", ".join(key): own for key, own in rows.groupby(outer, sort=False)}


def draw(
    path: plots.Destination,
    exhibit: Exhibit,
    panels: dict[str, pd.DataFrame],
    title: str,
    caption: str,
) -> None:
    assert exhibit.draw
    paint, inner, scale = KINDS[exhibit.draw]
    across = 3 if len(panels) % 3 == 0 else min(len(panels), 2)
    shape, size = (-(-len(panels) // across), across), np.multiply(PANEL, scale)
    with plots.panels(path, title, caption, shape, tuple(size * shape[::-1])) as axes:
        for ax, (name, rows) in zip(axes, panels.items(), strict=False):
            paint(ax, rows, *exhibit.keys[-inner:], exhibit.unit)
            ax.set_title(fill(name, 55), fontsize=9)
        for ax in axes[len(panels) :]:
            ax.set_visible(False)


def _legend(ax: Axes, handles: list, names: np.ndarray) -> None:
    if len(names) > 1:
        ax.legend(
            handles, names, frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1)
        )
