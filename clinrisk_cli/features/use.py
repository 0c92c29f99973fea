"""How much care a patient has used, of what kinds, and how lately. Reversed lines net out."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.members import is_cost
from clinrisk_cli.data.codes import Kind
from clinrisk_cli.data.sql import literals
from clinrisk_cli.features.history import HOUR, Block, History
from clinrisk_cli.features.inputs import Feature
from clinrisk_cli.features.span import last_hours, span_hours
from clinrisk_cli.settings import Count

DAYS_AGO = f"(epoch_us(index_time) - epoch_us(time)) / {24 * HOUR}"

# An SQL aggregate for each feature. `{}` in a label stands for the setting or the kind of code.
Measures = dict[Feature, str]


def use_by_setting(history: History, *, cost: bool, recent_days: Count) -> Block:
    """For each care setting and for all together: days with care, their times, perhaps `cost`."""
    care = "(FROM events WHERE setting IS NOT NULL OR amount IS NOT NULL)"
    by_day = f"""(
        SELECT example_id, coalesce(setting, '') AS kind, min({DAYS_AGO}) AS ago,
               sum(sign) > 0 AS used, grouping(setting) AS pooled,
               sum(if({is_cost(history.design.cohort.pharmacy)}, amount, 0)) AS paid
        FROM {history.known(care)} GROUP BY example_id, time::DATE, ROLLUP (setting)
        HAVING pooled = 1 OR setting IS NOT NULL
    )"""
    whole = last_hours(span_hours(history))
    measures = {
        Feature("since_last", f"Days since the last {{}} in the {whole}"): "min(ago) FILTER (used)",
        Feature(
            "since_first", f"Days since the first {{}} in the {whole}"
        ): "max(ago) FILTER (used)",
    }
    for name, (words, within) in _windows(history, recent_days).items():
        days = Feature(f"days_{name}", f"Days with {{}}, {words}", 0)
        measures[days] = f"count_if(used AND {within})"
        if cost:
            paid = Feature(f"cost_{name}", f"Cost of {{}}, {words}", 0)
            measures[paid] = f"sum(if({within}, paid, 0))"
    if cost:
        measures[Feature("costliest", f"Costliest day of {{}}, {whole}", 0)] = "max(paid)"
    return _by_kind(
        history, "use", by_day, measures, lambda x: f"{x.replace('_', ' ')} care".strip()
    )


def distinct_groups(history: History, *, kinds: list[Kind], recent_days: Count) -> Block:
    """For each of these `kinds` of code: how many different groups came up, and how they last."""
    coded = f"""(FROM coded_events JOIN code_groups USING (code_group)
                 WHERE list_contains({literals(kinds)}, kind))"""
    by_group = f"""(
        SELECT example_id, kind, sum(lines) AS lines, min(ago) AS ago, max(ago) AS first_ago
        FROM (SELECT example_id, kind, code_group, {DAYS_AGO} AS ago, sum(sign) AS lines
              FROM {history.known(coded)} GROUP BY ALL HAVING lines > 0)
        GROUP BY example_id, kind, code_group
    )"""
    windows = _windows(history, recent_days)
    measures = {
        Feature(name, f"Different {{}} groups, {words}", 0): f"count_if({within})"
        for name, (words, within) in windows.items()
    }
    whole = windows["all"][0]
    measures[Feature("codes", f"Number of {{}} codes, {whole}", 0)] = "sum(lines)"
    lasting = Feature("lasting", f"Different {{}} groups seen 4 weeks apart, {whole}", 0)
    measures[lasting] = "count_if(first_ago - ago >= 28)"
    if "recent" in windows:
        new = Feature("new", f"New {{}} groups, {windows['recent'][0]}", 0)
        measures[new] = f"count_if(first_ago <= {recent_days})"
    return _by_kind(history, "groups", by_group, measures, str)


def recent_codes(history: History, *, recent_days: Count) -> Block:
    """Counts of code groups in the last `recent_days`, where a step is too long to show them."""
    if span_hours(history) / history.steps <= 24 * recent_days:
        return Block()
    example, group, count = history.fetch(
        f"""SELECT example_id, code_group, sum(sign)::FLOAT AS lines
            FROM {history.known("coded_events")} WHERE {DAYS_AGO} <= {recent_days}
            GROUP BY ALL HAVING lines > 0"""
    )
    features = [
        Feature(f"recent:{name}", f"{label} (last {recent_days} days only)")
        for name, label, _ in history.code_groups()
    ]
    cells = example, np.full_like(example, history.steps - 1), group
    shape = len(history.examples), history.steps, len(features)
    return Block(counted=features, counts=sparse.coo_array((count, cells), shape))


def _windows(history: History, recent_days: int) -> dict[str, tuple[str, str]]:
    """Words and an SQL condition for the whole history, and for its recent end if that is less."""
    windows = {"all": (last_hours(span_hours(history)), "true")}
    if 24 * recent_days < span_hours(history):
        windows["recent"] = f"last {recent_days} days", f"ago <= {recent_days}"
    return windows


def _by_kind(
    history: History, prefix: str, rows: str, measures: Measures, words: Callable[[str], str]
) -> Block:
    """Each measure of each `kind` in SQL `rows`. An example without that kind has it `absent`."""
    numbers = ", ".join(
        f"coalesce(({sql})::FLOAT, 'nan') AS c{at}" for at, sql in enumerate(measures.values())
    )
    example, kind, *found = history.fetch(
        f"SELECT example_id, kind, {numbers} FROM {rows} GROUP BY example_id, kind"
    )
    static = {}
    for one in sorted(set(kind)):
        own = kind == one
        for (name, label, absent), values in zip(measures, found, strict=True):
            column = np.full(len(history.examples), absent, dtype=np.float32)
            column[example[own]] = values[own]
            static[Feature(f"{prefix}:{one}:{name}", label.format(words(one)), absent)] = column
    return Block(static)
