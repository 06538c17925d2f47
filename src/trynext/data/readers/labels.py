"""Columns of strings. Cells that differ only in spacing, letter case or a final stop are one value."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.limits import MOST_CELL_BYTES
from trynext.data.table import Column, ColumnFormat
from trynext.errors import InputError

# With more distinct values than this, a column holds identifiers or prose, and is left as it is spelled.
MOST_MERGED = 5000
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
# An example of a spelling and what it became, if any changed.
Change = tuple[str, str] | None


def _tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u200b", "")
    return text.replace("\0", "").replace("\r\n", "\n").strip()


def _fold(text: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())
    return folded[:-1] if folded.endswith(".") and folded[-2:-1].isalpha() else folded


def _key_for(levels: Sequence[str]) -> Callable[[str], str]:
    """What spellings of one value share. Case matters in single letters (a, A) and in AA, Aa, aa."""
    folded = set(map(_fold, levels))
    if len(folded) == 1 < len(levels):
        return str
    if folded in _INITIALS:
        return _fold
    return lambda text: _fold(text) if len(text) > 1 else text


def _respelled(column: Column, spellings: list[str]) -> Column:
    """The column with a new spelling for each level. Those that now agree are merged, and "" is a blank."""
    codes = {level: code for code, level in enumerate(filter(None, dict.fromkeys(spellings)))}
    if len(codes) == len(spellings):
        return replace(column, levels=tuple(spellings))
    lookup = np.array([*(codes.get(level, -1) for level in spellings), -1], np.int32)
    return Column(column.format, lookup[column.values], tuple(codes))


def exact_labels(texts: pa.Array, codes: Array, format: ColumnFormat) -> Column:
    """From distinct `texts` and each cell's index among them."""
    longest = np.diff(arrow.text_bytes(texts)[1]).max(initial=0)
    if longest > MOST_CELL_BYTES:
        raise InputError(
            f"A cell of {format.name!r} holds {longest:,} bytes, and the limit is {MOST_CELL_BYTES:,}."
            " Shorten it, or remove the column."
        )
    levels = [_tidy(text) for text in texts.to_pylist()]
    if format.missing:
        levels = ["" if level in format.missing else level for level in levels]
    return _respelled(Column(format, codes), levels)


def _first_change(levels: Sequence[str], spellings: Sequence[str]) -> Change:
    return next(((old, new) for old, new in zip(levels, spellings, strict=True) if old != new), None)


def merge_spellings(column: Column) -> tuple[Column, Change]:
    """The column with each value in its commonest spelling."""
    levels, counts = column.levels, np.bincount(column.values[~column.blank], minlength=len(column.levels))
    if len(levels) > min(MOST_MERGED, max(20, 0.9 * counts.sum())):
        return column, None
    key, usual = _key_for(levels), dict[str, str]()
    for _, level in sorted(zip((-counts).tolist(), levels, strict=True)):
        usual.setdefault(key(level), level)
    spellings = [usual[key(level)] for level in levels]
    format = replace(column.format, levels=tuple(sorted(usual.values())))
    return _respelled(replace(column, format=format), spellings), _first_change(levels, spellings)


def match_spellings(column: Column) -> tuple[Column, Change]:
    """The column in the spellings that its format knows."""
    known = set(column.format.levels)
    if not known or known.issuperset(column.levels):
        return column, None
    fold = _key_for(column.format.levels)
    # On its way through a column of numbers, a code gains ".0" and loses the zeros that padded it.
    widths = {len(level) for level in known if level.isdecimal()}
    has_zeros = any(re.match(r"0\d", level) for level in column.levels)
    width = widths.pop() if len(widths) == 1 and not has_zeros else 0

    def key(text: str) -> str:
        text = re.sub(r"^(-?\d+)\.0+$", r"\1", fold(text))
        return text.zfill(width) if text.isdecimal() else text

    usual = {key(level): level for level in column.format.levels}
    spellings = [old if old in known else usual.get(key(old), old) for old in column.levels]
    return _respelled(column, spellings), _first_change(column.levels, spellings)
