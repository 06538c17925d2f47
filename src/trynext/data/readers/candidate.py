"""A column read as numbers, dates or times, before it is known which of two conventions its file follows."""

from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Kind

# Among numbers or dates these mean a blank, in any letter case. Among words they are values.
BLANKS = frozenset(
    {"", "?", "??", ".", "..", "-", "--", "---", "\u2013", "\u2014", "\\n", "0000-00-00"}
    | {"na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil"}
    | {"missing", "unknown", "undefined", "inf", "+inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)


@dataclass(frozen=True)
class ParsedColumn:
    kind: Kind
    # Values under each convention that fits the cells, with NaN where a cell cannot be read: one entry if
    # the cells prove it, two if they are ambiguous, and one under "" if it makes no difference.
    readings: dict[str, Array]
    # The cells that are not blank.
    written: Array
    # Numbers: the marks that were seen ("point", "comma"), their unit, and whether they look like codes.
    marks: frozenset[str] = frozenset()
    unit: str = ""
    is_code: bool = False
    # Numbers: the cells that lack the unit, if there is one.
    bare: Array | None = None
    # As in `Column`, but with NaN for a date that has no offset.
    qualifiers: Array | None = None

    @property
    def values(self) -> Array:
        return next(iter(self.readings.values()))

    @property
    def strays(self) -> Array:
        return self.written & np.isnan(self.values)

    @property
    def proven(self) -> str:
        return next(iter(self.readings)) if len(self.readings) == 1 else ""

    def spread(self, codes: Array) -> "ParsedColumn":
        """From distinct texts to the cells that `codes` index them by, with -1 for a blank."""
        readings = {name: np.append(values, np.nan)[codes] for name, values in self.readings.items()}
        return replace(
            self,
            readings=readings,
            written=np.append(self.written, False)[codes],
            bare=None if self.bare is None else np.append(self.bare, False)[codes],
            qualifiers=None if self.qualifiers is None else np.append(self.qualifiers, 0)[codes],
        )

    def without(self, cells: Array) -> "ParsedColumn":
        """With NaN for those cells."""
        readings = {name: np.where(cells, np.nan, values) for name, values in self.readings.items()}
        return replace(self, readings=readings)


def viable(readings: dict[str, Array]) -> dict[str, Array]:
    """Of two readings, the one that fits nearly all the cells that only one fits; otherwise both.

    A cell that only the other fits is taken from that.
    """
    (name, values), (other_name, other) = sorted(readings.items(), key=lambda item: np.isnan(item[1]).sum())
    fails, other_fails = np.isnan(values), np.isnan(other)
    proofs, against = np.count_nonzero(other_fails & ~fails), np.count_nonzero(fails & ~other_fails)
    values, other = np.where(fails, other, values), np.where(other_fails, values, other)
    if proofs > 10 * against:
        return {name: values}
    return (
        {"": values} if np.array_equal(values, other, equal_nan=True) else {name: values, other_name: other}
    )
