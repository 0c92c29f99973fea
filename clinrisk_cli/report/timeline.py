"""The picture of one patient's contributions, after Figures 9-11 of Yang et al. (2018)."""

from pathlib import Path
from textwrap import shorten

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from clinrisk_cli.explanation.shap_values import BASE
from clinrisk_cli.report.plots import LOWERS, RAISES, picture

SHOWN = 18


def draw(path: Path, table: pd.DataFrame, title: str, scale: str, caption: str) -> None:
    with picture(path, title, caption, (11, 6)) as ax:
        dots(ax, table, scale)


def dots(ax: Axes, table: pd.DataFrame, scale: str) -> None:
    """A dot a contribution. With refits it stands at their mean, as wide as they vary."""
    top = table[table["feature"] != BASE].head(SHOWN)
    height = top["refit_mean" if "refit_mean" in top else "contribution"].to_numpy()
    spread = top["refit_sd"].to_numpy() if "refit_sd" in top else np.zeros(len(top))
    steps = top.sort_values("steps_ago", ascending=False).drop_duplicates("steps_ago")
    x = steps["steps_ago"].tolist()
    place = np.array([x.index(ago) for ago in top["steps_ago"]])
    low, high = height.min(initial=0), height.max(initial=0)
    span = (high - low) or 1
    colors = [RAISES if value > 0 else LOWERS for value in height]
    ax.scatter(place, height, (5 + 600 * spread / span) ** 2, colors, alpha=0.5)
    # Labels are listed down the side in the order of height, so that none covers another.
    order = np.argsort(height, kind="stable")
    for at, level in zip(order, np.linspace(0.02, 0.98, len(top)), strict=True):
        ax.annotate(
            shorten(top["feature"].iloc[at], 60),
            (place[at], height[at]),
            (1.03, level),
            textcoords="axes fraction",
            va="center",
            arrowprops={"arrowstyle": "-", "color": "lightgray", "relpos": (0, 0.5), "lw": 0.6},
        )
    ax.axhline(0, color="gray", lw=0.5)
    ax.margins(y=0.15)
    ax.set_xticks(range(len(x)), [when or "the patient" for when in steps["when"]], rotation=20)
    ax.set(ylabel=f"Contribution to {scale}", xlim=(-0.5, len(x) - 0.5))
