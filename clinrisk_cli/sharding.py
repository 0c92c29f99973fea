"""Work on the examples' inputs a shard of patients at a time, here or on an engine's workers."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.data.sql import one_row
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.features.assembly import Builder, build_inputs
from clinrisk_cli.features.history import Block, History, spans_patients
from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.features.spilling import Spill
from clinrisk_cli.progress import track
from clinrisk_cli.store.cache import connect, open_cache

if TYPE_CHECKING:
    from clinrisk_cli.engines import Engine

T = TypeVar("T")
AHEAD = 2  # shards a worker, so that none waits and few results do


class Shard(NamedTuple):
    examples: Examples
    design: Design
    blocks: list[Builder | Block]

    def run(self, job: Callable[[Examples, Inputs], T], tables: Tables) -> T:
        history = History(tables, self.examples, self.design)
        return job(self.examples, build_inputs(history, self.blocks))


@dataclass(frozen=True)
class Shards:
    """How the work is cut up, which no engine changes, and where it is done."""

    size: int  # examples
    cache: Path
    memory_limit: str
    engine: "Engine | None" = None

    def spill(self, tables: Tables) -> Spill:
        [limit] = one_row(
            tables.db, "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
        )
        return Spill(open_cache(self.cache), limit // 2)

    def inputs(
        self, tables: Tables, examples: Examples, design: Design, builders: list[Builder]
    ) -> Inputs:
        parts = self.map(_inputs, tables, examples, design, builders, "Building inputs")
        return self.spill(tables).gather(parts, len(self._cuts(examples)))

    def map(
        self,
        job: Callable[[Examples, Inputs], T],
        tables: Tables,
        examples: Examples,
        design: Design,
        builders: list[Builder],
        doing: str,
    ) -> Iterator[T]:
        """What `job` makes of each shard and its inputs, in the order of the examples."""
        blocks = [
            build(History(tables, examples, design)) if spans_patients(build) else build
            for build in builders
        ]
        cuts = self._cuts(examples)
        shards = (
            Shard(
                examples.alone(rows),
                design,
                [block.part(rows) if isinstance(block, Block) else block for block in blocks],
            )
            for rows in cuts
        )
        if self.engine:
            return track(self._sent(self.engine, job, tables, shards), doing, len(cuts))
        return track((shard.run(job, tables) for shard in shards), doing, len(cuts))

    def _cuts(self, examples: Examples) -> list[slice]:
        return [slice(start, start + self.size) for start in range(0, len(examples), self.size)]

    def _sent(
        self, engine: "Engine", job: Callable[..., T], tables: Tables, shards: Iterator[Shard]
    ) -> Iterator[T]:
        views = "SELECT sql FROM duckdb_views() WHERE NOT (internal OR temporary) ORDER BY view_oid"
        source = _Source(
            [sql for (sql,) in tables.db.sql(views).fetchall()],
            replace(tables, db=None),  # type: ignore[arg-type]
            (open_cache(self.cache), self.memory_limit, engine.threads),
        )
        waiting: deque[Future] = deque()
        for shard in shards:
            waiting.append(engine.submit(partial(source.run, job, shard)))
            if len(waiting) >= AHEAD * engine.workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class _Source(NamedTuple):
    """What a worker needs to open the cached tables itself."""

    views: list[str]
    tables: Tables
    limits: tuple[Path, str, int]

    def run(self, job: Callable[..., T], shard: Shard) -> T:
        with connect(*self.limits) as db, threadpool_limits(self.limits[-1]):
            for view in self.views:
                db.execute(view)
            return shard.run(job, replace(self.tables, db=db))


def _inputs(examples: Examples, inputs: Inputs) -> Inputs:
    return inputs
