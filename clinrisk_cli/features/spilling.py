"""Inputs put together from parts, in memory where they fit and otherwise mapped from disk."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Columns, Feature, Inputs, batches


class Spill(NamedTuple):
    folder: Path
    room: int  # the bytes that one set of inputs may take in memory

    def gather(self, parts: Iterable[Inputs], count: int) -> Inputs:
        """The rows of `count` parts, with every feature that any of them has."""
        if count == 1:
            [only] = parts
            if only.nbytes <= self.room:
                return only
            parts = [only]
        with TemporaryFile(dir=self.folder) as waiting:  # until all the features are known
            seen = []
            for part in parts:
                seen.append(part.columns)
                pickle.dump(part, waiting, pickle.HIGHEST_PROTOCOL)
            waiting.seek(0)
            return self._joined((pickle.load(waiting) for _ in seen), all_columns(seen))

    def take(self, inputs: Inputs, rows: np.ndarray, columns: Columns) -> Inputs:
        if inputs.nbytes <= self.room:
            return (inputs if len(rows) == len(inputs) else inputs[rows]).select(columns)
        return self._joined((inputs[batch] for batch in batches(rows)), columns)

    def matrix(self, parts: Iterable[sparse.csr_array], width: int) -> sparse.csr_array:
        return _matrix(*self._stack(map(_entries, parts)), width=width)

    def _joined(self, parts: Iterable[Inputs], columns: Columns) -> Inputs:
        aligned = (part.select(columns) for part in parts)
        static, values, observed, *entries = self._stack(
            (part.static, part.values, part.observed, *_entries(part.counts)) for part in aligned
        )
        counts = _matrix(*entries, width=len(columns.steps) * len(columns.counts))
        return Inputs(static, values, counts, observed, columns)

    def _stack(self, parts: Iterator[Sequence[np.ndarray]]) -> list[np.ndarray]:
        """Each array of the parts, end to end. Files have no name, so they go with the process."""
        first, stacked, room = next(parts), [], self.room
        with ExitStack() as stack:
            files = [stack.enter_context(TemporaryFile(dir=self.folder)) for _ in first]
            lengths = np.zeros(len(first), dtype=int)
            for arrays in chain([first], parts):
                lengths += [len(array) for array in arrays]
                for array, like, file in zip(arrays, first, files, strict=True):
                    file.write(np.ascontiguousarray(array, like.dtype).ravel().data)
            for like, file, length in zip(first, files, lengths, strict=True):
                size = file.tell()
                file.seek(0)
                if size <= room:
                    room -= size
                    array = np.fromfile(file, like.dtype)
                else:
                    array = np.asarray(np.memmap(file, like.dtype, "c"))
                stacked.append(array.reshape(length, *like.shape[1:]))
        return stacked


def all_columns(parts: list[Columns]) -> Columns:
    static, values, counts = (
        _merged({getattr(part, kind) for part in parts}) for kind in ("static", "values", "counts")
    )
    return Columns(static, values, counts, parts[0].steps)


def _merged(lists: set[tuple[Feature, ...]]) -> tuple[Feature, ...]:
    """In the order that the lists share, and by name where they leave it open."""
    if len(lists) == 1:
        return lists.pop()
    # A label is longer in a part that had to tell it from another.
    named = {f.name: f for f in sorted(chain(*lists), key=lambda f: (len(f.label), f.label))}
    order = TopologicalSorter[str](dict.fromkeys(named, ()))
    for before, after in chain(*map(pairwise, lists)):
        order.add(after.name, before.name)
    order.prepare()
    ready: list[str] = []
    merged = []
    while order.is_active():
        for name in order.get_ready():
            heappush(ready, name)
        order.done(name := heappop(ready))
        merged.append(named[name])
    return tuple(merged)


def _entries(matrix: sparse.csr_array) -> tuple[np.ndarray, ...]:
    return matrix.data, matrix.indices.astype(np.int32, copy=False), np.diff(matrix.indptr)


def _matrix(*entries: np.ndarray, width: int) -> sparse.csr_array:
    data, columns, lengths = entries
    starts = np.zeros(len(lengths) + 1, dtype=np.int32 if len(data) < 2**31 else np.int64)
    np.cumsum(lengths, out=starts[1:])
    return sparse.csr_array((data, columns, starts), (len(lengths), width))
