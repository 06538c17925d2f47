"""What the split stage hands on, for every task that learns from a table's columns."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Split
from trynext.contracts.rows import Rows
from trynext.contracts.stored import Stored
from trynext.contracts.table import ColumnFormat, Table
from trynext.features.encoder import Encoder
from trynext.tasks.membership import Membership
from trynext.tasks.target import Target


@dataclass(frozen=True)
class Whole(Stored):
    """What it takes to read every row again, in order, without splitting again."""

    engine: str  # never "auto"
    sizes: tuple[int, ...]  # the rows of the train, CV and test parts
    units: tuple[int, ...]  # and their independent units
    place: Array  # of each row of the file, counting through the three parts; -1 for a dropped row
    starts: tuple[int, ...]  # the first row of each piece, then the number of rows
    target: Target
    digest: int  # so that a change outside the sample changes this outcome, and later stages run again
    table: Table | None  # unless it is read from its files
    formats: tuple[ColumnFormat, ...] = ()  # as the first scan settled them


@dataclass(frozen=True, kw_only=True)
class EncodedSplit(Split):
    """Of a large table, `table`, `train`, `cv` and `test` hold a random sample, and `whole` the rest."""

    table: Table  # every column but those of data.drop; look rows up with `cells`
    encoder: Encoder
    target: ColumnFormat | None
    train: Rows
    cv: Rows
    test: Rows  # for the train stage alone
    by_time: bool
    sampled: Array | None = None  # the file's rows that `table` holds, ascending, unless it holds all
    whole: Whole | None = None
    by_place: bool = False  # whether rows were hashed by their place, for want of an identifier
    membership: Membership | None = None

    def cells(self, row: Array) -> Table:
        """The cells of those rows of the file that `Rows.row` names."""
        return self.table.take(row if self.sampled is None else np.searchsorted(self.sampled, row))

    @property
    def training_rows(self) -> int:
        """How many training rows the file has, whether or not `train` holds them all."""
        return len(self.train) if self.whole is None else self.whole.sizes[0]
