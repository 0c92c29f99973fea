"""Queries that run a range of patients at a time, so that their sorts and joins fit in memory."""

from collections.abc import Iterator

from clinrisk_cli.data.tables import Tables

EVENTS = 1_000_000  # in a shard, on average
IN_SHARD = "patient BETWEEN getvariable('first_patient') AND getvariable('last_patient')"


def shards(tables: Tables) -> Iterator[int]:
    """Make `IN_SHARD` stand for each range in turn, and yield its first patient."""
    patients, events = tables.count("patients"), tables.count("events")
    size = -(-patients // (events // EVENTS + 1))
    for first in range(0, patients, size):
        tables.db.execute(
            f"SET VARIABLE first_patient = {first}; SET VARIABLE last_patient = {first + size - 1}"
        )
        yield first


def create_by_shard(tables: Tables, name: str, query: str) -> None:
    for first in shards(tables):
        verb = f"INSERT INTO {name}" if first else f"CREATE OR REPLACE TEMP TABLE {name} AS"
        tables.db.execute(f"{verb} {query}")
