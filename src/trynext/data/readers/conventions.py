"""Settles cells that can be read two ways (1,234, 01/02/2020 and 14:05), or says that nothing does."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.readers.candidate import ParsedColumn
from trynext.data.readers.times import DAY, likely_clock
from trynext.data.table import UNKNOWN_CLOCK, Column, ColumnFormat, Kind, spelled_time, typical_size
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

_OPTION = {"number": "read.decimal", "date": "read.dates", "time": "read.clock"}


@dataclass(frozen=True)
class Evidence:
    """What speaks for a convention in one table, besides a column's own cells."""

    options: ReadSettings
    separator: str
    proven: frozenset[str]

    @staticmethod
    def of(candidates: Iterable[ParsedColumn], options: ReadSettings, separator: str) -> "Evidence":
        return Evidence(options, separator, frozenset(candidate.proven for candidate in candidates))

    def habit(self, kind: Kind) -> str:
        """The convention that the user named, or else the only one that other columns prove."""
        if kind == "time":
            return self.options.clock or ""
        named = self.options.decimal if kind == "number" else self.options.dates
        shown = self.proven & ({"point", "comma"} if kind == "number" else {"day_first", "month_first"})
        return named or (next(iter(shown)) if len(shown) == 1 else "")


def _likely_mark(candidate: ParsedColumn, separator: str, trained: ColumnFormat) -> str:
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


def _percent_doubt(size: float, trained: ColumnFormat) -> bool:
    """Whether numbers of this size may be on another scale than training's, given that only one has signs."""
    if trained.unit != "%":
        return size > 0 and 0 < trained.typical < max(1, size / 10)
    return 0 < 100 * size <= max(trained.largest or 10 * trained.typical, 100 * (trained.typical > 1))


def on_trained_scale(
    values: Array, candidate: ParsedColumn, trained: ColumnFormat, options: ReadSettings
) -> Array:
    """`values`, where some have percent signs and training's had none, or the reverse.

    A spreadsheet shows 12% and saves it so as text, but holds 0.12.
    """
    if "%" not in (candidate.unit, trained.unit):
        return values
    signed = ~candidate.bare if candidate.unit and candidate.bare is not None else np.zeros(len(values), bool)
    unlike, factor = (~signed, 100) if trained.unit else (signed, 0.01)
    if options.percent:
        return np.where(unlike, factor * values, values) if options.percent == "fraction" else values
    if _percent_doubt(size := typical_size(values[unlike]), trained):
        here, there = ("", "%") if trained.unit else ("%", "")
        raise InputError(
            f"{trained.name!r} has cells such as {size:g}{here}, where training had such as"
            f" {trained.typical:g}{there}. Write them as in training, or set read.percent=fraction if 12% is"
            " written 0.12, or read.percent=whole if it is written 12."
        )
    return values


def on_unknown_clock(times: ParsedColumn, trained: ColumnFormat, options: ReadSettings) -> Array:
    """Times on the scale of a column that had only such cells as 3:45."""
    hours, minutes = (times.readings.get(unit, times.values) for unit in ("hours", "minutes"))
    if options.clock or times.marks:
        return 60 * minutes if options.clock == "minutes" else hours
    if len(explicit := hours[(hours == minutes) & (hours != 0)]):
        raise InputError(
            f"{trained.name!r} has the time {spelled_time(float(explicit[0]))}, where training had only such"
            " cells as 3:45. Write it that way, or say what the 3 counts with read.clock=hours or minutes."
        )
    return hours


def in_trained_zone(dates: Column, offsets: Array, trained: ColumnFormat) -> Column:
    """Dates whose hours mean what training's did. `offsets` has NaN where none was written."""
    if trained.offsets is None or trained.offsets == (0,):
        return replace(dates, qualifiers=None)
    local = dates.values + np.nan_to_num(offsets)
    in_utc = (offsets == 0) & ~dates.blank
    # A date alone is often sent as midnight in UTC.
    if 0 not in trained.offsets and (local[in_utc] % DAY if not trained.offsets else in_utc).any():
        raise InputError(
            f"{trained.name!r} has times in UTC, but training's were local, and the model goes by the local"
            " hour. Write them in local time, with their own offset or with none."
        )
    if not trained.offsets:
        return replace(dates, values=local, qualifiers=None)
    offsets = np.where(np.isnan(offsets), trained.offsets[0], offsets)
    return replace(dates, values=local - offsets, qualifiers=offsets)


def check_same_order(earlier: Iterable[ColumnFormat], later: Iterable[ColumnFormat]) -> None:
    """Earlier rows of a stream cannot be read again, so later ones must not prove them misread."""
    for before, after in zip(earlier, later, strict=True):
        if before.convention not in ("", after.convention):
            raise InputError(
                f"The dates in {after.name!r} were read as {before.convention}, but later rows show"
                f" otherwise. Set read.dates={after.convention}, or write them all one way."
            )


def settle(candidate: ParsedColumn, evidence: Evidence, trained: ColumnFormat) -> str:
    """The convention to read a column by. `trained` is how it was read before, if it was."""
    convention = candidate.proven or evidence.habit(candidate.kind)
    if candidate.kind == "time" and trained.kind != "time":
        convention = convention or likely_clock(candidate)
    if convention in (*candidate.readings, UNKNOWN_CLOCK) or len(candidate.readings) == 1:
        return convention
    convention = trained.convention
    if candidate.kind == "number":
        convention = _likely_mark(candidate, evidence.separator, trained)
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
