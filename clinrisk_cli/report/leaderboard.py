"""Runs side by side: `comparison.csv`, and its table on the screen."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clinrisk_cli.evaluation import paired
from clinrisk_cli.evaluation.metrics import ALL
from clinrisk_cli.evaluation.scoring import BASELINE
from clinrisk_cli.report import terminal
from clinrisk_cli.store.run_directory import Run, read_manifest

COLUMNS = [
    *("test_set", "rank", "run", "status", "model", "target", "data", "metric", "validation"),
    *("test", "ci_low", "ci_high", "n", "baseline", "against", "shared_rows"),
    *("difference", "difference_low", "difference_high", "note", "folder"),
]
UNRANKED = "Not ranked: these runs do not have the same validation rows, apart from tested ones."
Row = dict[str, Any]


def write_leaderboard(
    run: Run, folders: dict[str, Path], metric: str | None, failures: dict[str, str]
) -> pd.DataFrame:
    """Runs with the same test and validation rows are ranked, on the validation rows."""
    sets: dict[tuple[int, ...], list[Row]] = defaultdict(list)
    for name, folder in folders.items():
        if name not in failures:
            tested = paired.tested_rows(folder)
            own = paired.ranking_metric(metric, bool(tested.filter(regex="^p_").shape[1]))
            sets[paired.fingerprint(tested)].append(_row(name, folder, own))
    leaders: list[Row] = []
    for number, rows in enumerate(sets.values(), 1):
        chosen_on = {row["chosen_on"] for row in rows}
        if ranked := len(chosen_on) == 1 and np.isfinite([r["validation"] for r in rows]).any():
            sign = paired.SIGN[rows[0]["metric"]]
            rows.sort(key=lambda row: np.nan_to_num(-sign * row["validation"], nan=np.inf))
        for place, row in enumerate(rows, 1):
            row |= {"test_set": number, "rank": place if ranked else None}
            row |= _paired(row, rows[:1] if place > 1 else leaders)
        notes = [_relation(rows[0])] if leaders else []
        notes += [UNRANKED] * (not ranked and len(rows) > 1)
        rows[0]["note"] = " ".join(notes) or None
        leaders.append(rows[0])
    failed = [{"run": name, "status": "failed", "note": why} for name, why in failures.items()]
    table = pd.DataFrame([row for rows in sets.values() for row in rows] + failed, columns=COLUMNS)
    table = table.astype(dict.fromkeys(["test_set", "rank", "n", "shared_rows"], "Int64"))
    run.write_frame("comparison.csv", table.astype(object).where(table.notna(), None))
    return table


def show_leaderboard(table: pd.DataFrame, run: Run) -> None:
    for number, rows in table.groupby("test_set"):
        first = rows.iloc[0]
        terminal.show(
            f"Test set {number}: {first.metric} for {first.target} on {first.n:,} examples",
            ["run", "validation", "test (95% interval)", "baseline", "against the first"],
            [
                (
                    row.run,
                    row.validation,
                    _with_interval(row.test, row.ci_low, row.ci_high),
                    row.baseline,
                    _with_interval(*row.filter(like="difference")) if at != first.name else "",
                )
                for at, row in rows.iterrows()
            ],
            *rows["note"].dropna(),
            f"Data: {'; '.join(rows['data'].unique())}.\n",
        )
    failed = table[table["status"] == "failed"]
    for name, why in zip(failed["run"], failed["note"], strict=True):
        print(f"Failed: {name}. {why}")
    print(f"Comparison: {run / 'comparison.csv'}")


def _row(name: str, folder: Path, metric: str) -> Row:
    table = pd.read_csv(folder / "metrics.csv", dtype={"model": str})
    model, target = table.loc[0, ["model", "target"]]
    table = table[(table["group"] == ALL) & (table["metric"] == metric)]
    # The mean of several folds comes last.
    last = table.drop_duplicates(["model", "split"], keep="last").set_index(["model", "split"])
    choosing = paired.choosing_rows(folder)
    test, values = last.loc[model, "test"], last["value"]
    return {
        "run": name,
        "status": "done",
        "model": model,
        "target": target,
        "data": Run(folder, read_manifest(folder)).source,
        "metric": metric,
        "validation": paired.score(choosing, metric),
        "chosen_on": paired.fingerprint(choosing),
        "test": test["value"],
        **test[["ci_low", "ci_high", "n"]],
        "baseline": values.get((BASELINE, "test"), np.nan),
        "folder": str(folder),
    }


def _paired(row: Row, rivals: list[Row]) -> Row:
    """The difference from the first of `rivals` that shares test rows with it."""
    for rival in rivals:
        own, other = (paired.tested_rows(Path(one["folder"])) for one in (row, rival))
        if found := paired.difference(own, other, row["metric"]):
            names = "difference", "difference_low", "difference_high", "shared_rows"
            return dict(zip(names, found, strict=True)) | {"against": rival["run"]}
    return {}


def _relation(leader: Row) -> str:
    """How the first of a later set of test rows stands to the earlier sets."""
    if "against" not in leader:
        return "Not comparable with the sets above: it has other test rows, or other labels."
    gap = _with_interval(*(leader[f"difference{end}"] for end in ("", "_low", "_high")))
    return (
        f"Its test rows differ from those above. On the {leader['shared_rows']:,} that both have, "
        f"{leader['run']} less {leader['against']} is {gap}."
    )


def _with_interval(value: float, low: float, high: float) -> str:
    text = terminal.figure(float(value))
    return text if np.isnan(low) else f"{text} ({terminal.figure(low)} to {terminal.figure(high)})"
