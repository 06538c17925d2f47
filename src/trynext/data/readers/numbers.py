"""Numbers as people write them: 1234.5, 1.234,5, $1,234.50, (12), 5 %, 80 kg, <2.3."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.candidate import ParsedColumn, viable

# From here on, float64 cannot tell neighbouring integers apart.
EXACT_INTEGERS = 2**53
_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₽₩₺₪₫฿₴₦₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|kr\.?|Rs\.?"
)
_DRESSED = (
    rf"^(?P<open>\()?(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? *(?P<inner>[-(])? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<trailing>-)?"
    r"(?P<after> ?[^-+\d\s.,:/()][^\d\s()]{0,11}?)?(?P<close>\))?$"
)
# Thousands come in threes, or in India in twos before the last three.
_GROUPED = (
    r"^(?:[1-9]\d{{0,2}}(?:(?:[{0}]\d\d)*(?:[{0}]\d{{3}})+|(?:[' ]\d{{3}})+)|\d*)"
    r"(?:[{1}]\d*)?(?:[eE][-+]?\d+)?$"
)
_POINT, _COMMA, _ZERO = b".,0"


def _cast(texts: pa.Array) -> Array | None:
    try:
        # Arrow goes on to the end after a failure, and slowly, so try a few cells first.
        if len(texts) > 1000:
            texts.slice(0, 100).cast(pa.float64())
        values = arrow.to_floats(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    values[np.isinf(values)] = np.nan
    return values


def _looks_like_codes(texts: pa.Array, values: Array) -> bool:
    """Whether any is a whole number with a leading zero, or with more digits than a float holds."""
    data, bounds = arrow.text_bytes(texts)
    starts = bounds[:-1][np.diff(bounds) > 1]
    padded = (data[starts[data[starts] == _ZERO] + 1] >= _ZERO).any()
    if not (padded or (np.abs(values) >= EXACT_INTEGERS).any()):
        return False
    return bool(arrow.matches(texts.filter(pc.is_valid(texts)), r"^[-+]?\d+$").all())


def read_plain(texts: pa.Array) -> ParsedColumn | None:
    """The quick way, for a column of bare numbers with one kind of mark at most; otherwise None."""
    data, bounds = arrow.text_bytes(texts)
    mark, other, marks = "point", "comma", np.count_nonzero(data == _POINT)
    if not marks and (marks := np.count_nonzero(data == _COMMA)):
        mark, other = other, mark
    values = _cast(pc.replace_substring(texts, ",", ".") if mark == "comma" else texts)
    if values is None:
        return None
    written = ~np.isnan(values)
    if not marks:
        return ParsedColumn("number", {"": values}, written, is_code=_looks_like_codes(texts, values))
    # The mark could separate thousands only if three digits always follow it, and one to three precede it.
    fourth_last = data[np.maximum(bounds[1:] - 4, 0)]
    marked = (np.diff(bounds) > 4) & ((fourth_last == _POINT) | (fourth_last == _COMMA))
    readings = {mark: values}
    if np.count_nonzero(marked) == marks:
        sizes = np.abs(values[marked])
        if ((sizes >= 1) & (sizes < 1000)).all() and not arrow.matches(texts, "[eE]").any():
            readings[other] = np.where(marked, np.round(1000 * values), values)
    return ParsedColumn("number", readings, written, frozenset([mark]))


def _under(digits: pa.Array, decimal: str, thousands: str) -> Array:
    fitting = arrow.keep(digits, arrow.matches(digits, _GROUPED.format(thousands, decimal)))
    for mark in (thousands, "'", " "):
        fitting = pc.replace_substring(fitting, mark, "")
    values = arrow.to_floats(pc.replace_substring(fitting, decimal, ".").cast(pa.float64()))
    return np.where(np.isinf(values), np.nan, values)


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def _unit(before: pa.Array, after: pa.Array, expected: str) -> tuple[str, Array, Array]:
    """The `expected` unit or else the commonest, the cells that agree with it, and those that have none."""
    spaced = arrow.matches(after, "^ ")
    units, codes = arrow.distinct(pc.binary_join_element_wise(before, after, arrow.from_strings([""])[0]))
    units, merged = arrow.distinct(pc.utf8_trim_whitespace(units))
    codes, names = np.append(merged, -1)[codes], units.to_pylist()
    bare = codes == (names.index("") if "" in names else -2)
    counts = np.bincount(codes[(codes >= 0) & ~bare], minlength=1)
    if not counts.any():
        return "", bare, bare
    if expected and expected in names:
        return expected, bare | (codes == names.index(expected)), bare
    unit, with_unit = names[counts.argmax()], codes == counts.argmax()
    if unit == "%" or is_currency(unit):
        return unit, with_unit | bare, bare
    # "80 kg" is a quantity. "4G" is a name, and beside bare numbers "5k" is on another scale.
    if counts.max() > bare.sum() and (spaced[with_unit].all() or counts.max() > 20):
        return unit, with_unit, bare
    return "", bare, bare


def _read_exact(texts: pa.Array, expected_unit: str) -> ParsedColumn:
    if plain := read_plain(texts):
        return plain
    bare = pc.replace_substring(pc.replace_substring(texts, "\u2212", "-"), "\u2019", "'")
    # The accounting format writes a zero as "$ -" or "- €".
    bare = pc.replace_substring_regex(bare, rf"^(?:({_CURRENCY}) *-|- +({_CURRENCY}))$", r"\1\2 0")
    names = ("open", "sign", "before", "inner", "digits", "trailing", "after", "close")
    parts = dict(zip(names, pc.extract_regex(bare, _DRESSED).flatten(), strict=True))
    unit, fits, unitless = _unit(parts["before"], parts["after"], expected_unit)
    brackets = arrow.matches(parts["open"], r"\(") | arrow.matches(parts["inner"], r"\(")
    minuses = sum(1 * arrow.matches(parts[name], "-") for name in ("sign", "inner", "trailing")) + brackets
    fits &= (brackets == arrow.matches(parts["close"], r"\)")) & (minuses <= 1)
    digits, signs = arrow.keep(parts["digits"], fits), np.where(minuses, -1.0, 1.0)
    readings = viable({"point": signs * _under(digits, ".", ","), "comma": signs * _under(digits, ",", ".")})
    marks = {name for name, mark in (("point", r"\."), ("comma", ",")) if arrow.matches(digits, mark).any()}
    is_code = not unit and _looks_like_codes(digits, next(iter(readings.values())))
    return ParsedColumn("number", readings, arrow.is_valid(texts), frozenset(marks), unit, is_code, unitless)


def read_numbers(texts: pa.Array, expected_unit: str = "") -> ParsedColumn:
    """Trimmed texts, with nulls for blanks. A text that is not a number gives NaN, and <2.3 gives 2.3."""
    below, above = arrow.matches(texts, "^[<≤]"), arrow.matches(texts, r"^[>≥]|^[^<≤]*\d\+$")
    if not (below | above).any():
        return _read_exact(texts, expected_unit)
    bounds = pc.replace_substring_regex(texts, r"^[<≤>≥]=? *|(\d)\+$", r"\1")
    candidate = replace(_read_exact(bounds, expected_unit), written=arrow.is_valid(texts))
    sides = np.where(candidate.strays, 0, 1.0 * above - below)
    return replace(candidate, qualifiers=sides if sides.any() else None)
