"""How each lab ran: its usual range, which one wild result cannot move, and its latest stretch."""

import numpy as np

from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Feature
from clinrisk_cli.features.labs import measured_results
from clinrisk_cli.features.span import last_hours, span_hours

PERCENTILES = 10, 25, 50, 75, 90
HALF_LIVES = 8  # in the history, for the mean that favours recent results


def lab_course(history: History) -> Block:
    """Summaries of each series, which is one example's results of one lab."""
    labs, results = measured_results(history)
    if not labs:
        return Block()
    series = results.example.astype(np.int64) * len(labs) + results.lab
    first = np.flatnonzero(np.diff(series, prepend=-1))
    count = np.diff(first, append=len(series))
    value, ago, span = results.value, results.hours_ago, span_hours(history)
    ordered = value[np.lexsort((value, series))]

    def percentile(level: int) -> np.ndarray:
        whole, part = np.divmod(level * (count - 1), 100)
        low, high = ordered[first + whole], ordered[first + whole + (part > 0)]
        return low + (high - low) * part / 100

    def total(x: np.ndarray) -> np.ndarray:
        return np.add.reduceat(x, first, dtype=np.float64)

    def mean(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return total(x * weight) / np.where(total(weight) > 0, total(weight), np.nan)

    late, follows = ago <= span / 2, np.diff(series, prepend=-1) == 0
    summaries = {f"{level}th percentile": percentile(level) for level in PERCENTILES} | {
        "last less the median": value[first + count - 1] - percentile(50),
        "mean favouring the recent": mean(value, 0.5 ** (HALF_LIVES * ago / span)),
        "mean jump between results": mean(np.abs(np.diff(value, prepend=0)), follows),
        "later half less the earlier": mean(value, late) - mean(value, ~late),
        "total": total(value),
        f"total in the {last_hours(span / 2)}": total(value * late),
    }
    for hours in (span / 2, span / 4):
        recent = np.where(ago <= hours, value, np.nan)
        summaries[f"lowest in the {last_hours(hours)}"] = np.fmin.reduceat(recent, first)
        summaries[f"highest in the {last_hours(hours)}"] = np.fmax.reduceat(recent, first)
    static = {}
    for words, summary in summaries.items():
        table = np.full((len(history.examples), len(labs)), np.nan, dtype=np.float32)
        table.flat[series[first]] = summary
        for lab, column in zip(labs, table.T, strict=True):
            static[Feature(f"{lab.name}:{words.replace(' ', '_')}", f"{lab.label}, {words}")] = (
                column
            )
    return Block(static)
