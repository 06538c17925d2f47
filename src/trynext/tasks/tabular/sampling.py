"""The working sample: the rows that selection and diagnostics see. A small table is its own sample."""

from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.scan import Scan
from trynext.data.table import Table, compact, join_tables
from trynext.data.target import Target
from trynext.evaluation.partition import uniform
from trynext.settings import Settings
from trynext.settings.data import SplitSettings
from trynext.settings.thresholds.splitting import SplitLimits
from trynext.tasks.tabular.assign_splits import usable_rows


def _drawn(
    split: SplitSettings, target: Target, shares: Array, table: Table, row: Array
) -> tuple[Table, Array]:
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
    shares = np.maximum(limit / counts.sum(), SplitLimits.FEWEST_OF_A_CLASS / counts)
    drawn = list(scan.map("Sampling", partial(_drawn, settings.split, target, shares), None))
    return join_tables([table for table, _ in drawn]), np.concatenate([row for _, row in drawn])
