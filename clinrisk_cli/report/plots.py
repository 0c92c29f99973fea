"""The pictures of a run. Each carries a caption that says what data it shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill, shorten

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

STYLE = {
    "text.parse_math": False,  # a "$" in a user's text is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
RAISES, LOWERS = "#c0392b", "#2166ac"
MOST_BARS = 20


@contextmanager
def picture(
    path: Path, title: str, caption: str, size: tuple[float, float] = (6, 4.5)
) -> Iterator[Axes]:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(size, layout="constrained")
        figure.suptitle(title, fontweight="bold")
        figure.supxlabel(fill(caption, int(size[0] * 16)), fontsize=7, color="dimgray")
        yield figure.subplots()
        figure.savefig(path, dpi=120)


def confusion(path: Path, counts: pd.DataFrame, caption: str) -> None:
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    side = max(4.5, 2 + 0.65 * len(counts))
    with picture(
        path, "Test rows, in percent of each actual class", caption, (side + 1, side)
    ) as ax:
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            text = f"{share:.0%}\n{counts.iat[row, column]:,}"
            ax.text(column, row, text, ha="center", va="center", c="w" if share > 0.6 else "k")
        ax.set_xticks(range(len(counts)), counts.columns, rotation=30, ha="right")
        ax.set_yticks(range(len(counts)), counts.index)
        ax.set(xlabel="Predicted", ylabel="Actual")


def importance(path: Path, table: pd.DataFrame, scale: str, caption: str) -> None:
    mean = table.groupby("feature")["mean_abs_shap"].sum() / table["class"].nunique(dropna=False)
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
        *_, cells = ax.hist2d(100 * earlier, 100 * later, 25, [(0, 100)] * 2, norm="log")
        ax.figure.colorbar(cells, label="Members")
        ax.set(xlabel="Earlier period", ylabel="Later period")


def curves(
    folder: Path,
    y: np.ndarray,
    probability: np.ndarray,
    weight: np.ndarray,
    classes: tuple[str, ...],
    caption: str,
) -> None:
    """ROC and precision-recall curves, each class against the rest."""
    with (
        picture(folder / "roc.png", "ROC curves on test rows", caption) as roc,
        picture(
            folder / "precision_recall.png", "Precision and recall on test rows", caption
        ) as pr,
    ):
        for k in range(len(classes) == 2, len(classes)):
            if 0 < (case := y == k).sum() < len(y):
                ranked = {"sample_weight": weight, "drop_intermediate": True}
                roc.plot(*roc_curve(case, probability[:, k], **ranked)[:2], label=classes[k])
                precision, recall, _ = precision_recall_curve(case, probability[:, k], **ranked)
                pr.step(recall, precision, where="post", label=classes[k])
        roc.plot([0, 1], [0, 1], ":", color="gray")
        roc.set(xlabel="1 - specificity", ylabel="Recall")
        pr.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
        for ax in (roc, pr):
            ax.legend(*ax.get_legend_handles_labels(), title="Class", frameon=False)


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
        for year, start, end, patients in flows.itertuples(index=False):
            color = "silver" if start == end else RAISES if end > start else LOWERS
            width = 14 * np.sqrt(patients / flows["patients"].max())
            ax.plot(
                [year, year + 1], [start, end], color=color, lw=width, zorder=2 + (start != end)
            )
        ax.locator_params(integer=True)
        ax.set(xlabel="Year", ylabel="Level")
