"""What was known about each example at its index time. That cut is made here and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.design import Design, Period
from clinrisk_cli.cohort.examples import Examples, among
from clinrisk_cli.cohort.members import month_number, month_sql, month_start
from clinrisk_cli.cohort.shards import IN_SHARD, shards
from clinrisk_cli.cohort.visits import FLAGS
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Feature

HOUR = 3_600_000_000  # microseconds
LONGEST_MONTH = 31 * 24 * HOUR
INDEX_FIELDS = {"visit", "stay_start", "stay_setting"}  # tie an example to its visit or stay

Build = TypeVar("Build", bound=Callable[..., "Block"])
_SPANNING: dict[Callable, dict[str, Any]] = {}


@dataclass
class Block:
    """Some features of every example, in the shapes of `Inputs`."""

    static: dict[Feature, np.ndarray] = field(default_factory=dict)
    values: dict[Feature, np.ndarray] = field(default_factory=dict)  # examples x steps each
    counted: list[Feature] = field(default_factory=list)
    counts: sparse.coo_array | None = None  # examples x steps x `counted`
    observed: np.ndarray | None = None
    last_step: str | None = None  # what to call it, if not "1 month ago" or the like

    def part(self, rows: slice) -> Self:
        return replace(
            self,
            static={feature: column[rows] for feature, column in self.static.items()},
            values={feature: column[rows] for feature, column in self.values.items()},
            counts=None if self.counts is None else _rows_of(self.counts, rows),
            observed=None if self.observed is None else self.observed[rows],
        )


def _rows_of(counts: sparse.coo_array, rows: slice) -> sparse.coo_array:
    (example, *others), kept = counts.coords, range(counts.shape[0])[rows]
    own = (example >= kept.start) & (example < kept.stop)
    cells = example[own] - kept.start, *(axis[own] for axis in others)
    return sparse.coo_array((counts.data[own], cells), (len(kept), *counts.shape[1:]))


def not_by_shard(**settings: Any) -> Callable[[Build], Build]:
    """Mark a block that, with these `settings`, must see all examples and the cohort's tables."""

    def mark(build: Build) -> Build:
        _SPANNING[build] = settings
        return build

    return mark


def spans_patients(bound: Any) -> bool:
    return bound.func in _SPANNING and all(
        bound.keywords.get(name) == value for name, value in _SPANNING[bound.func].items()
    )


class History:
    """The events of the examples' patients, seen from each index time. Only the newest is valid."""

    def __init__(self, tables: Tables, examples: Examples, design: Design) -> None:
        self.tables, self.examples, self.design = tables, examples, design
        self.steps = design.history
        columns = {
            "example_id": np.arange(len(examples), dtype=np.int32),
            "patient": examples.patient.astype(np.int32),
            "index_time": examples.index_time,
        }
        own = {name: examples.fields[name] for name in examples.fields.keys() & INDEX_FIELDS}
        tables.db.register("population", columns | {k: np.ma.getdata(v) for k, v in own.items()})

    def known(
        self,
        events: str,
        *,
        period: Period | None = None,
        steps: int | None = None,
        ever: bool = False,
    ) -> str:
        """SQL that pairs each example with the rows of `events` known at its index time.

        It adds `example_id`, `index_time` and `step`, which is 0 for the oldest of the `steps`
        periods that trail the index time. With `ever`, older rows stay, with a negative step.
        """
        period, steps = period or self.design.period, steps or self.steps
        first = self.examples.index_time.min()
        if period.hours:
            clock, step = "epoch_us({0})", period.hours * HOUR
            oldest = first - np.timedelta64(steps * period.hours, "h")
        else:
            # On this clock all months are equally long, so whole months come from one division.
            within = "epoch_us({0}) - epoch_us(date_trunc('month', {0}))"
            clock = f"({month_sql('{0}')}::BIGINT * {LONGEST_MONTH} + {within})"
            step = period.months * LONGEST_MONTH
            oldest = month_start(month_number(first) - steps * period.months)
        # A step includes its start. Where the index time itself is known it includes its end
        # instead, and the oldest step has both.
        inclusive = self.tables.includes_index_time
        elapsed = "(now - moment)"
        ago = f"({elapsed} - {int(not inclusive)}) // {step}"
        if inclusive:
            ago += f" - ({elapsed} = {steps * step})::INTEGER"
        visible = self.tables.known_by("index_time")
        if "stay_start" in self.examples.fields:
            # A stay that has ended is known to the hospital, though its claims are not yet paid.
            in_stay = "time >= stay_start AND greatest(time, end_time) < index_time"
            visible = f"if({in_stay} AND setting = stay_setting, superseded_at IS NULL, {visible})"
        # Rows older than any example's steps are dropped as they are read, before the join.
        recent = "true" if ever else f"time >= '{oldest}'::TIMESTAMP"
        return f"""(
            SELECT example_id, index_time, ({steps - 1} - ({ago}))::INTEGER AS step, event.*
            FROM (
                SELECT *, {clock.format("time")} AS moment FROM {events}
                WHERE {among(self.examples.patient)} AND {recent}
            ) event
            JOIN (SELECT *, {clock.format("index_time")} AS now FROM population) USING (patient)
            WHERE {visible} AND ({ever} OR moment >= now - {steps * step})
        )"""

    def latest(self, rows: str, timeline: str, keys: str, *, hindsight: bool = False) -> str:
        """SQL that adds to `rows` the last row of `timeline` known before each `index_time`.

        `hindsight` takes the very last instead: a leak, which one published set-up has.
        """
        cut = "TIMESTAMP '9999-12-31'" if hindsight else "index_time"
        shard = IN_SHARD if "patient" in keys else "true"
        return f"""(
            SELECT * EXCLUDE (cut)
            FROM (SELECT *, {cut} AS cut FROM {rows})
            ASOF LEFT JOIN (SELECT * EXCLUDE (known_at), known_at + INTERVAL 1 MICROSECOND AS cut
                            FROM {timeline} WHERE {shard}) USING ({keys}, cut)
        )"""

    def index_visits(self) -> str:
        """SQL for one shard's examples with the fields of their own visits, but not the label."""
        if "visit" not in self.examples.fields:
            raise UserError("The inputs of a visit need target=hospital_level.")
        return f"""(SELECT example_id, patient, index_time, site, diagnosis, {", ".join(FLAGS)}
                    FROM population JOIN visits USING (visit, patient) WHERE {IN_SHARD})"""

    def by_example(self, rows: str, columns: list[str]) -> np.ndarray:
        """Columns x examples, NaN for NULL, from `rows` that build on `index_visits`."""
        numbers = (f"coalesce(({sql})::FLOAT, 'nan') AS c{at}" for at, sql in enumerate(columns))
        query = f"SELECT example_id, {', '.join(numbers)} FROM {rows}"
        table = np.empty((len(columns), len(self.examples)), dtype=np.float32)
        for _ in shards(self.tables):
            example, *found = self.fetch(query)
            table[:, example] = found
        return table

    def code_groups(self) -> list[Feature]:
        groups = self.tables.db.sql("SELECT name, label FROM code_groups ORDER BY code_group")
        return [Feature(*group) for group in groups.fetchall()]

    def fetch(self, query: str) -> list[np.ndarray]:
        return list(self.tables.db.sql(query).fetchnumpy().values())
