"""One column's cells, tried as numbers, dates and times. The slow ways see each distinct text once."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.candidate import BLANKS, ParsedColumn
from trynext.data.readers.cells import as_text, in_seconds
from trynext.data.readers.dates import read_dates, read_iso, read_timestamps, with_serials
from trynext.data.readers.numbers import EXACT_INTEGERS, read_numbers, read_plain
from trynext.data.readers.times import read_times
from trynext.data.table import ColumnFormat, Kind, shortest_spelling

_KINDS: tuple[Kind, ...] = ("number", "date", "time")
_LONGEST_VALUE = 80
_SAMPLED = 200
_PLAIN_NUMBER = r"-?\d+(\.\d*)?([eE][-+]?\d+)?"


class RawColumn:
    def __init__(self, cells: pa.Array, format: ColumnFormat, date_order: str | None) -> None:
        self.cells, self.format, self._date_order = cells, format, date_order or format.convention

    @cached_property
    def distinct(self) -> tuple[pa.Array, Array]:
        return arrow.distinct(as_text(self.cells))

    @cached_property
    def _trimmed(self) -> pa.Array:
        """The distinct texts in plain characters, with nulls for the blanks."""
        texts = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(self.distinct[0]), 0, _LONGEST_VALUE)
        if arrow.text_bytes(texts)[0].max(initial=0) > 127:
            texts = pc.utf8_normalize(texts, "NFKC")
        blanks = arrow.from_strings([*BLANKS, *(mark.lower() for mark in self.format.missing)])
        return arrow.keep(texts, ~arrow.to_flags(pc.is_in(pc.ascii_lower(texts), value_set=blanks)))

    @property
    def is_text(self) -> bool:
        return bool(self.cells.type == arrow.TEXT)

    def text_at(self, row: int) -> str:
        return str(as_text(self.cells.slice(row, 1))[0].as_py()).strip()[:_LONGEST_VALUE]

    @property
    def _native_kind(self) -> Kind:
        if pa.types.is_timestamp(self.cells.type):
            return "date"
        return "time" if pa.types.is_duration(self.cells.type) else "number"

    def _native(self, kind: Kind) -> ParsedColumn | None:
        if self.is_text:
            return None
        if self._native_kind == "time" and kind != "date":  # where numbers are expected, they are seconds
            unit = "s" if kind == "time" else ""
            return ParsedColumn(kind, {"": in_seconds(self.cells)}, arrow.is_valid(self.cells), unit=unit)
        if self._native_kind != kind:
            return None
        if kind == "date":
            return read_timestamps(self.cells)
        values = arrow.to_floats(self.cells)
        written = np.isfinite(values)
        if not written.all():
            values[~written] = np.nan
        is_code = pa.types.is_integer(self.cells.type) and bool((np.abs(values) >= EXACT_INTEGERS).any())
        return ParsedColumn(kind, {"": values}, written, is_code=is_code)

    def _quickly(self, kind: Kind) -> ParsedColumn | None:
        if not self.is_text or self.format.missing or kind == "time":
            return self._native(kind)
        return read_plain(self.cells) if kind == "number" else read_iso(self.cells)

    def read_as(self, kind: Kind) -> ParsedColumn:
        candidate = self._quickly(kind) or self._slowly(kind)
        marks = [float(mark) for mark in self.format.missing if re.fullmatch(_PLAIN_NUMBER, mark)]
        if not marks or kind != "number":
            return candidate
        marked = np.isin(candidate.values, marks)
        return replace(candidate.without(marked), written=candidate.written & ~marked)

    def _slowly(self, kind: Kind) -> ParsedColumn:
        texts = self._trimmed
        if kind == "number":
            candidate = read_numbers(texts, self.format.unit)
        else:
            candidate = read_times(texts) if kind == "time" else read_dates(texts, self._date_order)
        if kind == self.format.kind == "date" and candidate.strays.any():
            candidate = with_serials(candidate, read_numbers(texts).values)
        if kind == "time" and self.format.unit and (plain := read_plain(arrow.keep(texts, candidate.strays))):
            filled = {name: np.fmax(values, plain.values) for name, values in candidate.readings.items()}
            candidate = replace(candidate, readings=filled)
        return candidate.spread(self.distinct[1])

    def likeliest(self) -> ParsedColumn | None:
        """The column as the kind that most of its cells are, if at least half of those not blank are."""
        if pa.types.is_boolean(self.cells.type):
            return None
        if not self.is_text:
            return self.read_as(self._native_kind)
        if not self.format.missing and (quick := self._quickly("number") or self._quickly("date")):
            return quick
        texts, codes = self.distinct
        if len(texts) > 10 * _SAMPLED:  # prose and identifiers are known from a few
            sample = texts.take(arrow.from_numpy(np.arange(_SAMPLED) * (len(texts) // _SAMPLED)))
            if RawColumn(sample, self.format, self._date_order).likeliest() is None:
                return None
        trimmed = self._trimmed
        counts = np.bincount(codes + 1, minlength=len(trimmed) + 1)[1:]
        half = counts[arrow.is_valid(trimmed)].sum() / 2
        if counts[arrow.matches(trimmed, r"\d")].sum() < max(half, 1):
            return None
        candidates = []
        for kind in _KINDS:
            candidates.append(self.read_as(kind))
            if not candidates[-1].strays.any():
                break
        best = min(candidates, key=lambda candidate: np.count_nonzero(candidate.strays))
        return best if np.count_nonzero(best.strays) <= half else None

    def spellings(self, values: Array, most: int) -> dict[float, str]:
        """How the numbers are written, if there are few enough to be classes."""
        if pa.types.is_integer(self.cells.type) or len(np.unique(values[: 4 * most])) > most + 1:
            return {}
        texts, codes = arrow.distinct(self.cells)
        if len(texts) > most:
            return {}
        numbers = np.empty(len(texts) + 1)
        numbers[codes] = values
        if self.is_text:
            written = [text.strip() for text in texts.to_pylist()]
        elif np.isnan(values).any():
            return {}  # a blank turns pandas's integers into floats
        else:
            written = [repr(number) for number in numbers[:-1].tolist()]
        first = dict(zip(numbers[-2::-1].tolist() if written else [], reversed(written), strict=True))
        return {n: text for n, text in first.items() if n == n and text != shortest_spelling(n)}
