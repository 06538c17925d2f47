"""Every row of a split, of which the split itself may hold only a sample."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from trynext.contracts.arrays import Array
from trynext.contracts.job import Job
from trynext.contracts.rows import Rows
from trynext.contracts.source import Source
from trynext.contracts.table import Table
from trynext.contracts.table_view import TableView
from trynext.engines.memory import in_memory
from trynext.engines.streamed import streamed
from trynext.features.encoder import Encoder
from trynext.models.families import has_own_estimator
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.scanning import open_scan
from trynext.tasks.target import Target


def encode_chunk(encoder: Encoder, target: Target, names: Sequence[str], table: Table, row: Array) -> Rows:
    """Of the user's own columns only `names` are kept, as they would double what is stored between passes."""
    rows = encoder.encode(table, target.encode(table)[0], row)
    return replace(rows, source=TableView.of(table).select(names) if names else None)


@contextmanager
def sources(split: EncodedSplit, job: Job) -> Iterator[tuple[Source[Rows], ...]]:
    """The train, CV and test rows, on the engine that split them. Of a large table, `unit` is `row`."""
    whole = split.whole
    if whole is None:
        yield in_memory(split.train), in_memory(split.cv), in_memory(split.test)
        return
    with open_scan(job, whole.engine, whole.table, whole.starts, whole.formats) as scan:
        source = split.train.source
        names = source.names if source and has_own_estimator(job.settings) else []
        encode = partial(encode_chunk, split.encoder, whole.target, names)
        rows = streamed(scan, split.encoder.layout, encode, whole.place)
        yield tuple(rows.between(*span) for span in pairwise(accumulate(whole.sizes, initial=0)))
