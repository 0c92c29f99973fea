"""Pictures of how well a model did on test rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from clinrisk_cli.report.plots import LOWERS, Destination, picture

SIZE = 5, 4
GUIDE: dict[str, Any] = {"color": "gray", "linestyle": ":", "linewidth": 1}


class Curves(NamedTuple):
    """One class against the rest."""

    name: str
    thresholds: pd.DataFrame
    calibration: pd.DataFrame


def confusion(path: Destination, counts: pd.DataFrame, caption: str) -> None:
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    side = max(4.5, 2 + 0.65 * len(counts))
    title = "Test rows, in percent of each actual class"
    with picture(path, title, caption, (side + 1, side)) as ax:
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            text, color = f"{share:.0%}\n{counts.iat[row, column]:,}", "w" if share > 0.6 else "k"
            ax.text(column, row, text, ha="center", va="center", c=color, in_layout=False)
        ax.set_xticks(range(len(counts)), counts.columns, rotation=30, ha="right")
        ax.set_yticks(range(len(counts)), counts.index)
        ax.set(xlabel="Predicted", ylabel="Actual")


def roc(path: Destination, classes: list[Curves], caption: str) -> None:
    with picture(path, "ROC curve", caption, SIZE) as ax:
        for _, table, _ in classes:
            # Lines through the few points that privacy leaves would pass for a worse model.
            style: dict = _dots(table) | {"linestyle": "-" if len(table) > 4 else "none"}
            ax.plot([1, *(1 - table["specificity"]), 0], [1, *table["recall"], 0], **style)
        _legend(ax, classes)
        ax.axline((0, 0), slope=1, **GUIDE)
        _shares(ax, "1 - specificity", "Recall")


def precision_recall(path: Destination, classes: list[Curves], caption: str) -> None:
    with picture(path, "Precision and recall", caption, SIZE) as ax:
        for _, table, _ in classes:
            ax.plot(table["recall"], table["precision"], **_dots(table))
        _legend(ax, classes)
        ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
        _shares(ax, "Recall", "Precision")


def calibration(path: Destination, classes: list[Curves], caption: str) -> None:
    with picture(path, "Calibration, with 95% intervals", caption, SIZE) as ax:
        for _, _, table in classes:
            [line] = ax.plot(table["predicted"], table["observed"], marker="o", markersize=3)
            ends = table["ci_low"], table["ci_high"]
            ax.vlines(table["predicted"], *ends, color=line.get_color(), alpha=0.35)
        _legend(ax, classes)
        ax.axline((0, 0), slope=1, **GUIDE)
        _shares(ax, "Predicted risk", "Observed share")


def decision_curve(path: Destination, classes: list[Curves], caption: str) -> None:
    with picture(path, "Decision curve; dashed: flag everyone", caption, SIZE) as ax:
        tables = [
            table[table["threshold"].le(0.9) & table["flagged"].gt(0)] for _, table, _ in classes
        ]
        lines = [ax.plot(t["threshold"], t["net_benefit"], **_dots(t))[0] for t in tables]
        _legend(ax, classes)
        for line, table in zip(lines, tables, strict=True):
            everyone = table["net_benefit_of_all"]
            ax.plot(table["threshold"], everyone, "--", color=line.get_color(), linewidth=0.8)
        top = max([0.001, *(value for table in tables for value in table["net_benefit"])])
        ax.axhline(0, **GUIDE)
        ax.set(xlabel="Risk threshold", ylabel="Net benefit", ylim=(-0.25 * top, 1.1 * top))
        ax.xaxis.set_major_formatter(PercentFormatter(1))


CURVES = {
    "calibration": calibration,
    "decision_curve": decision_curve,
    "roc": roc,
    "precision_recall": precision_recall,
}


def deciles(
    path: Destination, predicted: np.ndarray, actual: np.ndarray, unit: str, caption: str
) -> None:
    """`actual` holds each decile's mean and the ends of its interval."""
    with picture(path, "By predicted decile, with 95% intervals", caption, SIZE) as ax:
        ax.plot(predicted, actual[:, 0], marker="o", color=LOWERS)
        ax.vlines(predicted, actual[:, 1], actual[:, 2], color=LOWERS, alpha=0.5)
        ax.axline((predicted[0], predicted[0]), slope=1, **GUIDE)
        ax.set(xlabel=f"Mean predicted{unit}", ylabel=f"Mean actual{unit}")


def top_lists(path: Destination, caught: dict[str, dict[int, tuple]], caption: str) -> None:
    """By model and percent listed, the share of dollars and the ends of its interval."""
    with picture(path, "Dollars caught, with 95% intervals", caption, SIZE) as ax:
        for by_percent in caught.values():
            listed = np.array([0, *by_percent]) / 100
            value, low, high = np.array([(0, 0, 0), *by_percent.values()]).T
            [line] = ax.plot(listed, value, marker="o")
            ax.vlines(listed, low, high, color=line.get_color(), alpha=0.5)
        ax.legend(ax.lines, caught, frameon=False)
        ax.axline((0, 0), slope=1, **GUIDE)
        _shares(ax, "Members listed, from the highest prediction down", "Share of all dollars")


def _dots(table: pd.DataFrame) -> dict:
    """A curve through few thresholds shows where they are."""
    return {"marker": "o" if len(table) < 40 else None, "markersize": 3}


def _legend(ax: Axes, classes: list[Curves]) -> None:
    if [name for name, *_ in classes] not in ([], ["1"]):
        names, style = [name for name, *_ in classes], {"fontsize": 7, "frameon": False}
        ax.legend(ax.lines, names, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1, **style)


def _shares(ax: Axes, across: str, up: str) -> None:
    ax.set(xlabel=across, ylabel=up)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
