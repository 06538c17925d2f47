"""Rows in exact training order, for learners that take steps rather than sums."""

from collections.abc import Iterator

from trynext.contracts.rows import Rows
from trynext.contracts.source import Source
from trynext.engines.streamed import concatenated


def batches(source: Source[Rows], size: int) -> Iterator[Rows]:
    """The same batches on every engine, all but the last of `size` rows."""
    waiting: list[Rows] = []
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
