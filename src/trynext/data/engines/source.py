"""Rows that are only ever summed over, so that they may be in memory, on disk or on a cluster."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from trynext.data.features import Schema


class Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: slice, /) -> Any: ...


Chunk = TypeVar("Chunk", bound=Sliceable, covariant=True)
Prepared = TypeVar("Prepared", bound=Sliceable)
Sum = TypeVar("Sum")


class Source(Protocol[Chunk]):
    """Rows in training order. Functions given to it must be pure and picklable."""

    schema: Schema

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Chunk]:
        """The chunks, brought to this process in exact order. Far slower than a sum on a cluster."""
        ...

    def between(self, start: int, stop: int) -> "Source[Chunk]":
        """The rows from `start` up to `stop`."""
        ...

    def prepare(self, transform: Callable[[Chunk], Prepared], keep: bool = True) -> "Source[Prepared]":
        """Transformed chunks. With `keep`, as many as fit a memory budget are transformed only once."""
        ...

    def map_reduce(self, summarise: Callable[[Chunk], Sum]) -> Sum:
        """The sum of `summarise` over all chunks. Tuples are added element by element.

        How rows fall into chunks is up to the engine: a chunk is never empty, and never a random sample.
        """
        ...
