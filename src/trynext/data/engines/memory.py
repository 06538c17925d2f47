"""Map-reduce over rows that are in memory."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from trynext.data.engines.source import Chunk, Prepared, Source, Sum
from trynext.data.features import Features, Schema

CHUNK_ROWS = 8192
KEPT_BYTES = 400 * 2**20


def add(left: Any, right: Any) -> Any:
    """The sum of two partial results, element by element for tuples."""
    return tuple(map(add, left, right)) if isinstance(left, tuple) else operator.add(left, right)


@dataclass
class _Chunks:
    """Numbered chunks, made on demand and kept while their `nbytes` fit the room that is left."""

    make: Callable[[int], Any]
    room: int = 0
    kept: dict[int, Any] = field(default_factory=dict)

    def __getitem__(self, number: int) -> Any:
        if number in self.kept:
            return self.kept[number]
        chunk = self.make(number)
        if self.room > 0:
            self.room -= chunk.nbytes
            self.kept[number] = chunk
        return chunk


@dataclass(frozen=True)
class InMemory(Source[Chunk]):
    schema: Schema
    chunks: _Chunks
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __iter__(self) -> Iterator[Chunk]:
        for number in range(self.start // CHUNK_ROWS, -(-self.stop // CHUNK_ROWS)):
            first = number * CHUNK_ROWS
            yield self.chunks[number][max(self.start - first, 0) : self.stop - first]

    def between(self, start: int, stop: int) -> "InMemory[Chunk]":
        return replace(self, start=self.start + start, stop=min(self.start + stop, self.stop))

    def prepare(self, transform: Callable[[Chunk], Prepared], keep: bool = True) -> "InMemory[Prepared]":
        chunks = _Chunks(lambda number: transform(self.chunks[number]), KEPT_BYTES if keep else 0)
        return InMemory(self.schema, chunks, self.start, self.stop)

    def map_reduce(self, summarise: Callable[[Chunk], Sum]) -> Sum:
        return reduce(add, map(summarise, self))


def in_memory(rows: Features) -> InMemory[Features]:
    chunks = _Chunks(lambda number: rows[number * CHUNK_ROWS : (number + 1) * CHUNK_ROWS])
    return InMemory(rows.schema, chunks, 0, len(rows))
