"""The working sample: the rows that selection and diagnostics see. A small table is its own sample."""

from functools import partial

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.settings import Settings
from trynext.contracts.settings.data import Split
from trynext.contracts.table import Table
from trynext.contracts.table_view import compact, join_tables
from trynext.engines.scan import Scan
from trynext.numerics.partition import uniform
from trynext.tasks.arranging import usable_rows
from trynext.tasks.target import Target

# A class that would have fewer rows than this in the sample is drawn more often, so that none is lost.
FEWEST_OF_A_CLASS = 20


def _drawn(split: Split, target: Target, shares: Array, table: Table, row: Array) -> tuple[Table, Array]:
    y, _, usable = usable_rows(split, target, table)
    chance = uniform(row, split.seed + 2)
    drawn = np.flatnonzero(usable & (chance <= shares[y if target.classes else 0]))
    return Table({name: compact(column.take(drawn)) for name, column in table.columns.items()}), row[drawn]


def working_sample(scan: Scan, settings: Settings, target: Target) -> tuple[Table, Array | None]:
    """The sample's cells, and its rows of the file unless it is all of them. No engine changes it."""
    limit = min(settings.stream.sample_rows, settings.stream.sample_cells / len(scan.formats))
    if scan.table is not None and len(scan) <= limit:
        return scan.table, None
    counts = np.array(target.counts or [len(scan)])
    shares = np.maximum(limit / counts.sum(), FEWEST_OF_A_CLASS / counts)
    drawn = list(scan.map("Sampling", partial(_drawn, settings.split, target, shares), None))
    return join_tables([table for table, _ in drawn]), np.concatenate([row for _, row in drawn])
