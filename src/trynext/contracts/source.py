"""Rows that are only ever summed over, so that they may be in memory, on disk or on a cluster."""

from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

from trynext.contracts.rows import Layout


class Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: slice, /) -> Any: ...


Chunk = TypeVar("Chunk", bound=Sliceable, covariant=True)
Prepared = TypeVar("Prepared", bound=Sliceable)
Sum = TypeVar("Sum")


class Source(Protocol[Chunk]):
    """Chunks of rows in training order. Functions given to it must be picklable."""

    @property
    def layout(self) -> Layout: ...

    def __len__(self) -> int: ...

    def between(self, start: int, stop: int) -> Self:
        """The rows from `start` up to `stop`."""
        ...

    def prepare(self, transform: Callable[[Chunk], Prepared], keep: bool = True) -> "Source[Prepared]":
        """Transformed chunks. With `keep`, as many as fit a memory budget are transformed only once."""
        ...

    def map_reduce(self, summarise: Callable[[Chunk], Sum]) -> Sum:
        """The sum of `summarise` over all chunks, in order. Tuples are added element by element."""
        ...
