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
from trynext.tasks.tabular.given_split import named_parts, part_column


def _drawn(
    split: SplitSettings,
    target: Target,
    shares: Array,
    given: tuple[str, Array] | None,
    table: Table,
    row: Array,
) -> tuple[Table, Array]:
    y, _, usable = usable_rows(split, target, table)
    chance = uniform(row, split.seed + 2)
    is_drawn = chance <= shares[y if target.classes else 0]
    if given is not None:
        column, least = given
        is_drawn[usable] |= chance[usable] <= least[named_parts(table[column].take(usable))]
    drawn = np.flatnonzero(usable & is_drawn)
    return Table({name: compact(column.take(drawn)) for name, column in table.columns.items()}), row[drawn]


def _part_sizes(split: SplitSettings, target: Target, column: str, table: Table, row: Array) -> Array:
    return np.bincount(named_parts(table[column].take(usable_rows(split, target, table)[2])), minlength=3)


def _least_shares(scan: Scan, settings: Settings, target: Target, limit: float) -> tuple[str, Array] | None:
    """A part that the user gives may be small, so each is drawn often enough to fill its usual share."""
    if (column := part_column(settings)) is None:
        return None
    sizes = sum(scan.map("Counting the parts", partial(_part_sizes, settings.split, target, column), None))
    return column, limit * np.array(settings.split.fractions) / np.maximum(sizes, 1)


def working_sample(scan: Scan, settings: Settings, target: Target) -> tuple[Table, Array | None]:
    """The sample's cells, and its rows of the file unless it is all of them. No engine changes it."""
    limit = min(settings.stream.sample_rows, settings.stream.sample_cells / len(scan.formats))
    if scan.table is not None and len(scan) <= limit:
        return scan.table, None
    counts = np.array(target.counts or [len(scan)])
    shares = np.maximum(limit / counts.sum(), SplitLimits.FEWEST_OF_A_CLASS / counts)
    given = _least_shares(scan, settings, target, limit)
    drawn = list(scan.map("Sampling", partial(_drawn, settings.split, target, shares, given), None))
    return join_tables([table for table, _ in drawn]), np.concatenate([row for _, row in drawn])
