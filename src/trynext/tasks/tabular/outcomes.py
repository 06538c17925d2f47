"""What the split stage hands on, for every task that learns from a table's columns."""

from dataclasses import dataclass

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import ColumnFormat, Table
from trynext.data.target import Target
from trynext.diagnostics.data_checks.missing_codes import MissingCode
from trynext.features.encoder import Encoder
from trynext.persistence.stored import Stored
from trynext.tasks.outcomes import Split
from trynext.tasks.tabular.membership import Membership


@dataclass(frozen=True)
class FullDataset(Stored):
    """What it takes to read every row again, in order, without splitting again."""

    engine: str  # never "auto"
    sizes: tuple[int, ...]  # the rows of the train, CV and test parts
    groups: tuple[int, ...]  # and their groups
    place: Array  # of each row of the file, counting through the three parts; -1 for a dropped row
    starts: tuple[int, ...]  # the first row of each piece, then the number of rows
    target: Target
    digest: int  # so that a change outside the sample changes this outcome, and later stages run again
    table: Table | None  # unless it is read from its files
    formats: tuple[ColumnFormat, ...] = ()  # as the first scan settled them


@dataclass(frozen=True, kw_only=True)
class TableSplit(Split):
    """The course's fold, with features fitted to its training rows. Other folds and remedies fit their own.

    Of a large table the parts hold a random sample, and `whole` the rest.
    """

    encoder: Encoder
    target: ColumnFormat | None
    train: Features
    cv: Features
    test: Features  # for the train stage alone
    missing_codes: tuple[MissingCode, ...] = ()  # among the features, and in the target if it is a quantity
    whole: FullDataset | None = None
    by_place: bool = False  # whether rows were hashed by their place, for want of an identifier
    membership: Membership | None = None

    @property
    def training_rows(self) -> int:
        """How many training rows the file has, whether or not `train` holds them all."""
        return len(self.train) if self.whole is None else self.whole.sizes[0]

    @property
    def table(self) -> Table:
        """Every column but those of data.drop."""
        return self.train.data.table

    @property
    def by_time(self) -> bool:
        return self.train.data.time is not None
