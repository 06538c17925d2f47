"""Shift so large that it is likelier a fault of the file, such as another unit, than a change in the world.

It needs only the statistics that every encoder holds, and reads the rows a chunk at a time.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Number
from trynext.data.table import Table, typical_size
from trynext.features.encoder import Encoder
from trynext.settings.thresholds.shift import GrossShiftLimits

CHECKED_ROWS = 5000  # of each chunk


@dataclass(frozen=True)
class GrossShift:
    column: str
    sign: str  # "smaller" or "larger" in size; or "lower" or "higher"
    now: float  # a usual value
    before: float


def _counts(values: Array, number: Number, typical: float) -> dict[str, int]:
    sizes, outside = np.abs(values), (values < number.low) | (values > number.high)
    factor, reach = GrossShiftLimits.FACTOR, GrossShiftLimits.DEVIATIONS * number.scale
    smaller, larger = (sizes > 0) & (factor * sizes <= typical), (typical > 0) & (sizes >= factor * typical)
    # A flag that is set in every row marks a subset, however rare it was.
    far = outside if number.distinct <= 2 else outside | (np.abs(values - number.mean) > reach)
    masks = {
        "present": np.ones(len(values), bool),
        "nonzero": sizes > 0,
        "smaller": smaller,
        "larger": larger,
        "unheard of": outside & (smaller | larger),
        "lower": far & (values < number.mean),
        "higher": far & (values > number.mean),
    }
    return {name: int(mask.sum()) for name, mask in masks.items()}


def _sign(counts: Counter[str]) -> str | None:
    for sign, among in (
        ("smaller", "nonzero"),
        ("larger", "nonzero"),
        ("lower", "present"),
        ("higher", "present"),
    ):
        rows = counts[among]
        enough = rows >= GrossShiftLimits.FEWEST_ROWS or (
            among == "nonzero" and counts["unheard of"] == rows > 0
        )
        if enough and counts[sign] >= GrossShiftLimits.MOST * rows:
            return sign
    return None


class ShiftWatch:
    """Counts, over the chunks of a table, how its numbers lie against those of training."""

    def __init__(self, encoder: Encoder | None) -> None:
        formats, numbers = (encoder.formats, encoder.schema.numbers) if encoder else ((), ())
        self.typical = {format.name: format.typical for format in formats if format.kind == "number"}
        self.numbers = {number.name: number for number in numbers if number.name in self.typical}
        self.counts = {name: Counter[str]() for name in self.numbers}
        self.examples = dict.fromkeys(self.numbers, np.empty(0))

    def add(self, chunk: Table) -> None:
        for name, number in self.numbers.items():
            values = chunk[name].values[:: 1 + len(chunk) // CHECKED_ROWS]
            values = values[np.isfinite(values)]
            self.counts[name].update(_counts(values, number, self.typical[name]))
            self.examples[name] = max(self.examples[name], values, key=len)

    def found(self) -> list[GrossShift]:
        shifts = []
        for name, number in self.numbers.items():
            sign, values = _sign(self.counts[name]), self.examples[name]
            if sign in ("smaller", "larger"):
                shifts.append(GrossShift(name, sign, typical_size(values), self.typical[name]))
            elif sign:
                shifts.append(GrossShift(name, sign, float(values.mean()), number.mean))
        return shifts
