"""Dates as people write them, as seconds since 1970. A time with an offset is taken to UTC, and keeps it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.candidate import ParsedColumn, viable
from trynext.data.readers.cells import in_seconds
from trynext.data.readers.times import on_24_hour_clock

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>[12]\d{3})"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<west>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
    rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
    # Everywhere that dots are written, the day comes first. 1.2.10 is a version.
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    rf"{_DAY}[- /]?{_MONTH}[- /,]*{_YEAR}",
    rf"{_MONTH}[- /]{_DAY}[- /,]+{_YEAR}",
    rf"(?P<year>\d{{4}})[- /]{_MONTH}[- /]{_DAY}",
    rf"{_FULL_YEAR}[-/m](?P<month>\d\d)",
    rf"(?P<month>\d\d?)[-/]{_FULL_YEAR}",
    rf"{_FULL_YEAR}[- /]{_MONTH}",
    rf"{_FULL_YEAR}[- /]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- /]{_FULL_YEAR}",
    rf"{_MONTH}[- /](?P<year>\d{{4}})",
)
_SHORT_YEAR_FIRST = r"(?P<year>\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
# Two digits stand for 1940 to 2039, which takes in most births and most deadlines.
_FIRST_YEAR = 1940
# A spreadsheet cell that has lost its date format shows the days since 1899. These are 1927 to 2099.
_SERIALS, _SERIAL_OF_1970 = (10_000, 73_051), 25_569


def _cast(texts: pa.Array, zone: str | None) -> Array | None:
    try:
        texts.slice(0, 100).cast(pa.timestamp("us", zone))
        return in_seconds(texts.cast(pa.timestamp("us", zone)))
    except pa.ArrowInvalid:
        return None


def read_iso(texts: pa.Array) -> ParsedColumn | None:
    """The quick way, for a column wholly in ISO 8601; otherwise None."""
    if (seconds := _cast(texts, None)) is not None:
        return ParsedColumn("date", {"": seconds}, arrow.is_valid(texts))
    if (seconds := _cast(texts, "UTC")) is None:
        return None
    local = _cast(pc.replace_substring_regex(texts, r"(Z|[-+]\d\d:?(\d\d)?)$", ""), None)
    return ParsedColumn("date", {"": seconds}, arrow.is_valid(texts), qualifiers=np.round(local - seconds))


def read_timestamps(cells: pa.Array) -> ParsedColumn:
    seconds = in_seconds(cells)
    offsets = np.round(in_seconds(pc.local_timestamp(cells)) - seconds) if cells.type.tz else None
    return ParsedColumn("date", {"": seconds}, arrow.is_valid(cells), qualifiers=offsets)


def _midnights(year: Array, month: Array, day: Array) -> Array:
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(real, 86_400.0 * (first + day - 1), np.nan)


def _offsets(found: arrow.Groups) -> Array:
    """Seconds ahead of UTC, or NaN where no zone is written."""
    hours = found.number("zone_hour", np.nan)
    hours[np.isnan(hours) & arrow.matches(found.text("utc"), ".")] = 0
    return (3600 * hours + 60 * found.number("zone_minute")) * (
        1 - 2 * arrow.matches(found.text("west"), "-")
    )


def _readings(found: arrow.Groups) -> dict[str, Array]:
    parts, number = found.parts, found.number
    hour, minute, second = number("hour"), number("minute"), number("second")
    real = (hour <= 24) & (minute < 60) & (second < 61)
    time = 3600 * on_24_hour_clock(hour, parts["half"]) + 60 * minute + second
    time = np.where(real, time - np.nan_to_num(_offsets(found)), np.nan)
    year = number("year")
    year = np.where(year < 100, _FIRST_YEAR + (year - _FIRST_YEAR) % 100, year)
    if "first" in parts:
        first, following = number("first"), number("next")
        return {
            "day_first": _midnights(year, following, first) + time,
            "month_first": _midnights(year, first, following) + time,
        }
    month = 3 * number("quarter") - 2 if "quarter" in parts else number("month")
    if "name" in parts:
        short = pc.utf8_slice_codeunits(parts["name"], 0, 3)
        month = arrow.to_floats(pc.index_in(short, value_set=arrow.from_strings(_MONTHS))) + 1
    return dict.fromkeys(("day_first", "month_first"), _midnights(year, month, number("day", 1)) + time)


def _read(texts: pa.Array, spellings: tuple[str, ...]) -> tuple[dict[str, Array], Array]:
    """The seconds under each order, and the offsets."""
    readings = {order: np.full(len(texts), np.nan) for order in ("day_first", "month_first")}
    offsets, likely = np.full(len(texts), np.nan), np.flatnonzero(arrow.matches(texts, r"\d\d.*\d|\d.*\d\d"))
    patterns = (f"{_WEEKDAY}{spelling}{_TIME}" for spelling in spellings)
    for rows, found in arrow.first_matches(pc.utf8_lower(texts), likely, patterns):
        offsets[rows] = _offsets(found)
        for order, seconds in _readings(found).items():
            readings[order][rows] = seconds
    return readings, offsets


def _years(seconds: Array) -> int:
    return len(np.unique(seconds[~np.isnan(seconds)].astype("datetime64[s]").astype("datetime64[Y]")))


def read_dates(texts: pa.Array, order: str = "") -> ParsedColumn:
    """Trimmed texts, with nulls for blanks and NaN for what is no date. `order` is the one expected."""
    if iso := read_iso(texts):
        return iso
    readings, offsets = _read(texts, _SPELLINGS)
    readings = viable(readings)
    if order in ("", "year_first") and arrow.matches(texts, rf"^{_SHORT_YEAR_FIRST}\b").any():
        usual, swapped = (
            next(iter(readings.values())),
            _read(texts, (_SHORT_YEAR_FIRST, *_SPELLINGS))[0]["day_first"],
        )
        if np.isnan(swapped).sum() <= np.isnan(usual).sum():
            if order:
                readings = {order: swapped}
            elif _years(usual) > max(12, _years(swapped)):
                # 24-01-31 read as 2031: the days of the month scatter such dates over many years.
                readings["year_first"] = swapped
    return ParsedColumn("date", readings, arrow.is_valid(texts), qualifiers=offsets)


def with_serials(dates: ParsedColumn, numbers: Array) -> ParsedColumn:
    """The dates, and the cells that are a spreadsheet's day numbers."""
    is_serial = dates.strays & (numbers >= _SERIALS[0]) & (numbers < _SERIALS[1])
    seconds = np.round(86_400 * (np.where(is_serial, numbers, 0) - _SERIAL_OF_1970))
    return replace(
        dates,
        readings={name: np.where(is_serial, seconds, values) for name, values in dates.readings.items()},
    )
