"""Map-reduce over rows that workers read for themselves, piece by piece.

No row is moved to put the table in training order. Each knows its place in that order, and the rows
of a piece are sorted by it, so that a range of places is a slice of every piece.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.engine import Engine, total
from trynext.data.engines.memory import CHUNK_ROWS, in_memory
from trynext.data.engines.scan import PieceReader, Scan
from trynext.data.engines.source import Chunk, Prepared, Source, Sum
from trynext.data.engines.spill import Forgetful, spilled
from trynext.data.features import Features, Schema, concatenated
from trynext.data.table import Table

# (cells, their rows of the file) -> those rows, encoded
Encode = Callable[[Table, Array], Features]
# Rows are fetched in order about this many cells at a time.
WINDOW_CELLS = 8_000_000


@dataclass(frozen=True)
class _Block:
    first: int  # its first and last place
    last: int
    places: Callable[[], Array]
    chunk: Callable[[], Any]


def _constant(value: Any) -> Callable[[], Any]:
    return lambda: value


@dataclass
class _Encoded(Forgetful):
    """A piece as blocks of encoded rows. It is parsed once."""

    reader: PieceReader
    first_row: int
    place: Array  # of each of its rows; negative for a dropped one
    encode: Encode
    keep: Callable[[Any], Callable[[], Any]]

    def blocks(self) -> list[_Block]:
        if self.kept is None:
            self.kept = list(self._read())
        return self.kept

    def load(self) -> None:
        self.blocks()

    def _read(self) -> Iterator[_Block]:
        for start, table in self.reader.numbered(len(self.place)):
            place = self.place[start : start + len(table)]
            rows = self.encode(table, self.first_row + start + np.arange(len(table)))
            order = np.argsort(place)[np.count_nonzero(place < 0) :]
            for members in np.split(order, range(CHUNK_ROWS, len(order), CHUNK_ROWS)) if len(order) else ():
                yield self._block(place[members], rows[members])

    def _block(self, places: Array, rows: Features) -> _Block:
        schema = rows.schema  # it can outweigh the rows, so it is not written with each block
        arrays = self.keep((rows.numbers, rows.codes, rows.words, rows.data.detached()))
        return _Block(int(places[0]), int(places[-1]), self.keep(places), lambda: Features(schema, *arrays()))


@dataclass
class _Transformed(Forgetful):
    """A piece's blocks, transformed when first used and kept while they fit."""

    parent: "_Encoded | _Transformed"
    transform: Callable[[Any], Any]
    room: float

    def blocks(self) -> list[_Block]:
        self.kept = self.kept or {}
        blocks = enumerate(self.parent.blocks())
        return [replace(block, chunk=partial(self._chunk, number, block)) for number, block in blocks]

    def _chunk(self, number: int, block: _Block) -> Any:
        if number in self.kept:
            return self.kept[number]
        chunk = self.transform(block.chunk())
        if self.room > 0 and self.room >= chunk.nbytes / 2:
            self.room -= chunk.nbytes
            self.kept[number] = chunk
        return chunk


def _slices(piece: _Encoded | _Transformed, start: int, stop: int) -> Iterator[tuple[_Block, slice]]:
    for block in piece.blocks():
        if start <= block.first and block.last < stop:
            yield block, slice(None)
        elif start <= block.last and block.first < stop:
            low, high = np.searchsorted(block.places(), [start, stop]).tolist()
            if low < high:
                yield block, slice(low, high)


def _summed(summarise: Callable[[Any], Any], start: int, stop: int, piece: _Encoded | _Transformed) -> Any:
    return total(summarise(block.chunk()[part]) for block, part in _slices(piece, start, stop))


def _fetched(start: int, stop: int, piece: _Encoded) -> list[tuple[Array, Features]]:
    # Indexing copies, where a slice would keep its whole block alive.
    found = ((block.places(), block.chunk(), part) for block, part in _slices(piece, start, stop))
    return [(places[part], rows[np.arange(len(rows))[part]]) for places, rows, part in found]


@dataclass(frozen=True)
class Streamed(Source[Chunk]):
    schema: Schema
    engine: Engine
    encoded: list[Any]  # held by the engine, one for each piece
    pieces: list[Any]  # the same after `transforms`
    start: int
    stop: int
    transforms: tuple[Callable[[Any], Any], ...] = ()

    def __len__(self) -> int:
        return self.stop - self.start

    def __iter__(self) -> Iterator[Chunk]:
        width = len(self.schema.numbers) + len(self.schema.categories) + 30 * len(self.schema.vocabularies)
        window = CHUNK_ROWS * max(1, WINDOW_CELLS // (width + 4) // CHUNK_ROWS)
        for start in range(self.start, self.stop, window):
            fetch = partial(_fetched, start, min(start + window, self.stop))
            found = [pair for pairs in self.engine.map(fetch, self.encoded) for pair in pairs]
            order = np.argsort(np.concatenate([places for places, _ in found]))
            source: Any = in_memory(concatenated([rows for _, rows in found])[order])
            del found
            for transform in self.transforms:
                source = source.prepare(transform, keep=False)
            yield from source

    def between(self, start: int, stop: int) -> "Streamed[Chunk]":
        return replace(self, start=self.start + start, stop=min(self.start + stop, self.stop))

    def prepare(self, transform: Callable[[Chunk], Prepared], keep: bool = True) -> "Streamed[Prepared]":
        room = self.engine.room / len(self.pieces) if keep else 0
        pieces = self.engine.hold(partial(_Transformed, transform=transform, room=room), self.pieces)
        transforms = (*self.transforms, transform)
        return Streamed(self.schema, self.engine, self.encoded, pieces, self.start, self.stop, transforms)

    def map_reduce(self, summarise: Callable[[Chunk], Sum]) -> Sum:
        return self.engine.map_reduce(partial(_summed, summarise, self.start, self.stop), self.pieces)


def streamed(scan: Scan, schema: Schema, encode: Encode, place: Array) -> Streamed[Features]:
    """The rows of `scan` in the order that `place` gives: each row's position, or -1 to leave it out."""
    engine = scan.engine
    keep = _constant if engine.name == "memory" else partial(spilled, folder=engine.scratch)
    make = partial(_Encoded, encode=encode, keep=keep)
    pieces = engine.hold(make, scan.readers, scan.starts[:-1], scan.cut(place))
    engine.doing = "Reading all rows"
    list(engine.map(_Encoded.load, pieces))
    engine.doing = "Summing over all rows"
    return Streamed(schema, engine, pieces, pieces, 0, int(place.max()) + 1)


def batches(source: Source[Features], size: int) -> Iterator[Features]:
    """The same batches on every engine, all but the last of `size` rows."""
    waiting: list[Features] = []
    count = 0
    for chunk in source:
        waiting.append(chunk)
        count += len(chunk)
        if count >= size:
            rows, left = concatenated(waiting), count % size
            yield from (rows[start : start + size] for start in range(0, count - left, size))
            waiting, count = [rows[count - left :]], left
    if count:
        yield concatenated(waiting)
