"""Settles cells that can be read two ways (1,234 and 01/02/2020), or says that nothing does."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import Column, ColumnFormat, Kind, typical_size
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
    is_plain_csv = separator == "," and candidate.marks == {"point"}
    if trained.convention in candidate.marks or (trained.grouped and not is_plain_csv):
        return trained.convention
    as_point, as_comma = np.abs(candidate.readings["point"]), np.abs(candidate.readings["comma"])
    marked, as_thousands = np.abs(as_point - as_comma) > 0, np.fmax(as_point, as_comma)
    # Decimals are either padded or trimmed, so 12,500 beside 950 is not one.
    are_thousands = (as_thousands[marked] % 10 == 0).any() and (as_thousands[~marked] > 0).any()
    if "comma" in candidate.marks:
        return "point" if are_thousands and "point" not in candidate.marks else ""
    # Semicolons usually go with decimal commas. A value 30 times too small is nearer as thousands.
    is_small = trained.typical > 30 * typical_size(as_point[marked])
    return "" if are_thousands or separator == ";" or (is_small and not is_plain_csv) else "point"


def percent_factor(values: Array, unit: str, trained: ColumnFormat, options: Read) -> tuple[float, list[str]]:
    """What puts `values` on training's scale where only one of the two has percent signs, and a note.

    A spreadsheet shows 12% and saves it so as text, but holds 0.12.
    """
    factor, size = 0.01 if unit == "%" else 100, typical_size(values)
    if options.percent:
        return factor if options.percent == "fraction" else 1, []
    if not trained.typical:
        return 1, [f"{trained.name!r} has percent signs only here or only in training. 12% is read as 12."]
    larger, smaller = (size, trained.typical) if unit else (trained.typical, size)
    if not 0 < 10 * smaller < larger:
        return 1, []
    doubt = (
        f"{trained.name!r} has percent signs {'here but had none' if unit else 'only'} in training, and is"
        f" typically {size:g} here but {trained.typical:g} there. Set read.percent=fraction if 12% is written"
        " 0.12, or read.percent=whole if it is written 12."
    )
    # A few small values prove nothing, and must still be answered.
    if not unit and np.count_nonzero(np.abs(values) > 0) < 5:
        return 1, [doubt]
    raise InputError(doubt)


def check_same_order(earlier: Iterable[ColumnFormat], later: Iterable[ColumnFormat]) -> None:
    """Earlier rows of a stream cannot be read again, so later ones must not prove them misread."""
    for before, after in zip(earlier, later, strict=True):
        if before.convention not in ("", after.convention):
            raise InputError(
                f"The dates in {after.name!r} were read as {before.convention}, but later rows show"
                f" otherwise. Set read.dates={after.convention}, or write them all one way."
            )


def settle(candidate: Candidate, evidence: Evidence, trained: ColumnFormat) -> str:
    """The convention to read a column by. `trained` is how it was read before, if it was."""
    convention = candidate.proven or evidence.habit(candidate.kind)
    if convention in candidate.readings or len(candidate.readings) == 1:
        return convention
    is_date = candidate.kind == "date"
    convention = trained.convention if is_date else _likely_mark(candidate, evidence.separator, trained)
    if convention in candidate.readings:
        return convention
    one, *_, other = candidate.readings.values()
    row = int(np.argmax(np.abs(one - other) > 0))
    format = ColumnFormat(trained.name, candidate.kind)
    choices = " or ".join(
        f"{Column(format, values[row : row + 1]).texts()[0]} ({_OPTION[candidate.kind]}={name})"
        for name, values in candidate.readings.items()
    )
    raise InputError(
        f"The {candidate.kind}s in {trained.name!r} are ambiguous: row {row:,} could be {choices}, and"
        " nothing else in the table says which. Set one of these."
    )
