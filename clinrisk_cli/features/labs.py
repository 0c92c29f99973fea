"""Lab results and other measurements: by step, and summarised for the flat models."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from clinrisk_cli.cohort.funnel import has_rows
from clinrisk_cli.errors import UserError
from clinrisk_cli.features.history import HOUR, Block, History
from clinrisk_cli.features.inputs import Feature
from clinrisk_cli.settings import Count

SUMMARIES = 35  # a lab, with those of `lab_course`
MAX_CELLS = 1_000_000_000  # 4 GB


class Results(NamedTuple):
    """One entry a result, in the order of example, lab and time."""

    example: np.ndarray
    lab: np.ndarray
    step: np.ndarray
    hours_ago: np.ndarray
    value: np.ndarray


def lab_results(history: History, *, summaries: bool, sub_windows: Count = 4) -> Block:
    """Each step's mean of each lab, NaN where it was not measured, and perhaps `summaries`."""
    labs, results = measured_results(history)
    examples, steps = len(history.examples), history.steps
    if (cells := examples * len(labs) * (steps + SUMMARIES * summaries)) > MAX_CELLS:
        raise UserError(
            f"{len(labs):,} labs of {examples:,} examples come to {cells:,} inputs, and the limit "
            f"is {MAX_CELLS:,}. Map fewer labs in the dataset's YAML, or lower history."
        )
    series = results.example.astype(np.int64) * len(labs) + results.lab
    means = _mean(series * steps + results.step, results.value, (examples, len(labs), steps))
    block = Block(values={lab: means[:, at] for at, lab in enumerate(labs)})
    if has_rows(history.tables, "code_groups WHERE kind = 'lab'"):  # whoever these examples are
        block.observed = ~np.isnan(means).all(axis=1)
    if summaries and labs:
        tables = _summaries(results, series, (examples, len(labs)))
        # Sub-windows are whole steps, so that there are never more of them than steps.
        parts = min(sub_windows, steps)
        cell = series * parts + results.step * parts // steps
        part_means = _mean(cell, results.value, (examples, len(labs), parts))
        part_counts = np.bincount(cell, minlength=part_means.size).reshape(part_means.shape)
        for part in range(parts if parts > 1 else 0):
            name = f"in part {part + 1} of {parts}"
            tables[f"count {name}"] = part_counts[:, :, part]
            if parts < steps:
                tables[f"mean {name}"] = part_means[:, :, part]
        for at, lab in enumerate(labs):
            for summary, table in tables.items():
                name, label = f"{lab.name}:{summary.replace(' ', '_')}", f"{lab.label}, {summary}"
                block.static[Feature(name, label, 0 if "count" in summary else None)] = table[:, at]
    return block


def measured_results(history: History) -> tuple[list[Feature], Results]:
    measured = """(FROM coded_events JOIN code_groups USING (code_group)
                   WHERE kind = 'lab' AND value IS NOT NULL)"""
    example, group, step, hours_ago, value = history.fetch(
        f"""SELECT example_id, code_group, step,
                   (epoch_us(index_time) - epoch_us(time)) / {HOUR} AS hours_ago, value
            FROM {history.known(measured)} ORDER BY example_id, code_group, time, value"""
    )
    present = np.bincount(group) > 0
    labs = list(compress(history.code_groups(), present))
    return labs, Results(example, (present.cumsum() - 1)[group], step, hours_ago, value)


def _mean(cell: np.ndarray, value: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    counts = np.bincount(cell, minlength=np.prod(shape))
    sums = np.bincount(cell, value, len(counts))
    return (sums / np.where(counts > 0, counts, np.nan)).reshape(shape).astype(np.float32)


def _summaries(
    results: Results, series: np.ndarray, shape: tuple[int, int]
) -> dict[str, np.ndarray]:
    """Examples x labs for each summary of a series, which is one example's results of one lab."""
    first = np.flatnonzero(np.diff(series, prepend=-1))
    count = np.diff(first, append=len(series))
    last = first + count - 1
    value, hours = results.value, -results.hours_ago

    def mean(x: np.ndarray) -> np.ndarray:
        return np.add.reduceat(x, first) / count

    away, later = (x - mean(x).repeat(count) for x in (value, hours))
    summaries = {
        "first": value[first],
        "last": value[last],
        "lowest": np.minimum.reduceat(value, first),
        "highest": np.maximum.reduceat(value, first),
        "mean": mean(value),
        "standard deviation": np.where(count > 1, np.sqrt(mean(away**2)), np.nan),
        "change": np.where(count > 1, value[last] - value[first], np.nan),
        "slope an hour": mean(away * later)
        / np.where(hours[last] > hours[first], mean(later**2), np.nan),
        "hours since the first": -hours[first],
        "hours since the last": -hours[last],
        "count": count,
    }
    tables = {}
    for name, summary in summaries.items():
        tables[name] = np.full(shape, 0 if name == "count" else np.nan, dtype=np.float32)
        tables[name].flat[series[first]] = summary
    return tables
