"""Where a patient went lately, and where they went for the diagnosis at hand."""

import numpy as np

from clinrisk_cli.features.history import HOUR, Block, History, not_by_shard
from clinrisk_cli.features.inputs import Feature


@not_by_shard()
def earlier_visits(history: History) -> Block:
    """By level: the days since the last visit, and the visits with this visit's main diagnosis."""
    levels = history.tables.db.sql('SELECT "at", level FROM levels ORDER BY 1').fetchall()
    static: dict[Feature, np.ndarray] = {}
    for keys, name, which in (
        ("patient", "any", "visit"),
        ("patient, diagnosis", "same", "visit with this diagnosis"),
    ):
        states = ", ".join(
            f"""max(max(time) FILTER (level = {at})) OVER timeline AS last_{at},
                sum(count_if(level = {at})) OVER timeline AS visits_{at}"""
            for at, _ in levels
        )
        timeline = f"""(SELECT {keys}, known_at, {states} FROM visits WHERE site IS NOT NULL
                        GROUP BY {keys}, known_at
                        WINDOW timeline AS (PARTITION BY {keys} ORDER BY known_at))"""
        total = " + ".join(f"visits_{at}" for at, _ in levels)
        columns = {}
        for at, level in levels:
            since = Feature(f"since:{name}:{level}", f"Days since the last {which} at: {level}")
            columns[since] = f"(epoch_us(index_time) - epoch_us(last_{at})) / {24 * HOUR}"
            if name == "same":
                label = f"Share of earlier visits with this diagnosis at: {level}"
                columns[Feature(f"share:same:{level}", label)] = f"visits_{at} / ({total})"
        rows = history.latest(history.index_visits(), timeline, keys)
        static |= zip(columns, history.by_example(rows, list(columns.values())), strict=True)
    return Block(static)
