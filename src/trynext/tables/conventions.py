"""Settles cells that can be read two ways (1,234 and 01/02/2020), or says that nothing does."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import Column, ColumnFormat, Kind
from trynext.tables.candidate import Candidate

_OPTION = {"number": "read.decimal", "date": "read.dates"}


@dataclass(frozen=True)
class Evidence:
    """What speaks for a convention in one table, besides a column's own cells."""

    options: Read
    separator: str
    proven: frozenset[str]

    @staticmethod
    def of(candidates: Iterable[Candidate], options: Read, separator: str) -> "Evidence":
        return Evidence(options, separator, frozenset(candidate.proven for candidate in candidates))

    def habit(self, kind: Kind) -> str:
        """The convention that the user named, or else the only one that other columns prove."""
        named = self.options.decimal if kind == "number" else self.options.dates
        shown = self.proven & ({"point", "comma"} if kind == "number" else {"day_first", "month_first"})
        return named or (next(iter(shown)) if len(shown) == 1 else "")


def _likely_mark(candidate: Candidate, separator: str, trained: ColumnFormat) -> str:
    if "point" in candidate.marks and separator == ",":
        return "point"
    if trained.convention in candidate.marks or trained.grouped:
        return trained.convention
    if "point" in candidate.marks:
        # Semicolons usually go with decimal commas.
        return "" if separator == ";" else "point"
    # Decimals are either padded or trimmed, so 12,500 beside 950 is not one.
    as_thousands = candidate.readings["point"]
    marked = np.abs(as_thousands - candidate.readings["comma"]) > 0
    padded, bare = (as_thousands[marked] % 10 == 0).any(), (np.abs(as_thousands[~marked]) > 0).any()
    return "point" if padded and bare else ""


def check_same_order(earlier: Iterable[ColumnFormat], later: Iterable[ColumnFormat]) -> None:
    """Earlier rows of a stream cannot be read again, so later ones must not prove them misread."""
    for before, after in zip(earlier, later, strict=True):
        if before.convention not in ("", after.convention):
            raise InputError(
                f"The dates in {after.name!r} were read as {before.convention}, but later rows show otherwise."
                f" Set read.dates={after.convention}, or write them all one way."
            )


def settle(candidate: Candidate, evidence: Evidence, trained: ColumnFormat) -> str:
    """The convention to read a column by. `trained` is how it was read before, if it was."""
    convention = candidate.proven or evidence.habit(candidate.kind)
    if convention or len(candidate.readings) == 1:
        return convention
    is_date = candidate.kind == "date"
    if convention := trained.convention if is_date else _likely_mark(candidate, evidence.separator, trained):
        return convention
    one, other = candidate.readings.values()
    row = int(np.argmax(np.abs(one - other) > 0))
    format = ColumnFormat(trained.name, candidate.kind)
    choices = " or ".join(
        f"{Column(format, values[row : row + 1]).texts()[0]} ({_OPTION[candidate.kind]}={name})"
        for name, values in candidate.readings.items()
    )
    raise InputError(
        f"The {candidate.kind}s in {trained.name!r} are ambiguous: row {row:,} could be {choices}, and"
        " nothing else in the table says which. Set one of the two."
    )
