"""What the split stage hands on, for every task that learns from a table's columns."""

from dataclasses import dataclass

from trynext.contracts.outcomes import Split
from trynext.contracts.rows import Rows
from trynext.contracts.table import ColumnFormat, Table
from trynext.features.encoder import Encoder


@dataclass(frozen=True, kw_only=True)
class EncodedSplit(Split):
    table: Table  # every column as it was read; `Rows.row` indexes it
    encoder: Encoder
    target: ColumnFormat | None
    train: Rows
    cv: Rows
    test: Rows  # for the train stage alone
    by_time: bool
