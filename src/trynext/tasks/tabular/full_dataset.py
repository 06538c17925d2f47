"""Every row of a split, of which the split itself may hold only a sample."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.engines.streamed import streamed
from trynext.data.features import Features
from trynext.data.table import Table
from trynext.data.target import Target
from trynext.features.encoder import Encoder
from trynext.models.families import family
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.scanning import open_scan


def encode_chunk(
    encoder: Encoder, target: Target, names: Sequence[str], table: Table, row: Array, time: str | None = None
) -> Features:
    """Of the user's own columns only `names` are kept, as they would double what is stored between passes."""
    rows = encoder.encode(table, target.encode(table)[0], row, None if time is None else table[time].values)
    return replace(rows, data=replace(rows.data, columns=tuple(names), weight=target.weights(table)))


@contextmanager
def sources(split: TableSplit, job: Job) -> Iterator[tuple[Source[Features], ...]]:
    """The train, CV and test rows, on the engine that split them. Of a large table, `group` is `row`."""
    whole = split.whole
    if whole is None:
        yield in_memory(split.train), in_memory(split.cv), in_memory(split.test)
        return
    with open_scan(job, whole.engine, whole.table, whole.starts, whole.formats) as scan:
        learners = (family(job.settings, options) for options in job.settings.candidates.values())
        names = split.train.data.columns if any(learner.reads_cells for learner in learners) else ()
        encode = partial(encode_chunk, split.encoder, whole.target, names, time=job.settings.split.time)
        rows = streamed(scan, split.encoder.schema, encode, whole.place)
        yield tuple(rows.between(*span) for span in pairwise(accumulate(whole.sizes, initial=0)))
