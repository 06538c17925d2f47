"""Dates as people write them, as seconds since 1970. A time with an offset is taken to UTC."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.contracts.arrays import Array
from trynext.tables import arrow
from trynext.tables.candidate import Candidate, viable
from trynext.tables.cells import in_seconds

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<west>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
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
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
    rf"{_MONTH}[- /](?P<year>\d{{4}})",
)
_SHORT_YEAR_FIRST = r"(?P<year>\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
# Two digits stand for 1940 to 2039, which takes in most births and most deadlines.
_FIRST_YEAR = 1940
# A spreadsheet cell that has lost its date format shows the days since 1899. These are 1927 to 2099.
_SERIALS, _SERIAL_OF_1970 = (10_000, 73_051), 25_569


def read_iso(texts: pa.Array) -> Candidate | None:
    """The quick way, for a column wholly in ISO 8601; otherwise None."""
    for zone in (None, "UTC"):
        try:
            texts.slice(0, 100).cast(pa.timestamp("us", zone))
            seconds = in_seconds(texts.cast(pa.timestamp("us", zone)))
        except pa.ArrowInvalid:
            continue
        return Candidate("date", {"": seconds}, arrow.is_valid(texts))
    return None


def _midnights(year: Array, month: Array, day: Array) -> Array:
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(real, 86_400.0 * (first + day - 1), np.nan)


def _readings(found: pa.StructArray) -> dict[str, Array]:
    parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}

    def number(name: str, default: float = 0) -> Array:
        if name not in parts:
            return np.full(len(found), default)
        written = arrow.empty_as_null(parts[name])
        return arrow.to_numpy(written.cast(pa.float64()), np.float64, default)

    hour, minute, second = number("hour"), number("minute"), number("second")
    real = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(
        arrow.matches(parts["half"], "m"), hour % 12 + 12 * arrow.matches(parts["half"], "p"), hour
    )
    offset = (60 * number("zone_hour") + number("zone_minute")) * (1 - 2 * arrow.matches(parts["west"], "-"))
    time = np.where(real, 3600 * hour + 60 * (minute - offset) + second, np.nan)
    year = number("year")
    year = np.where(year < 100, _FIRST_YEAR + (year - _FIRST_YEAR) % 100, year)
    if "first" in parts:
        first, following = number("first"), number("next")
        return {
            "day_first": _midnights(year, following, first) + time,
            "month_first": _midnights(year, first, following) + time,
        }
    month = number("month")
    if "name" in parts:
        short = pc.utf8_slice_codeunits(parts["name"], 0, 3)
        month = arrow.to_floats(pc.index_in(short, value_set=arrow.from_strings(_MONTHS))) + 1
    return dict.fromkeys(("day_first", "month_first"), _midnights(year, month, number("day", 1)) + time)


def _read(texts: pa.Array, spellings: tuple[str, ...]) -> dict[str, Array]:
    readings = {order: np.full(len(texts), np.nan) for order in ("day_first", "month_first")}
    left, lower = np.flatnonzero(arrow.matches(texts, r"\d\d.*\d|\d.*\d\d")), pc.utf8_lower(texts)
    for spelling in spellings:
        if not len(left):
            break
        found = pc.extract_regex(lower.take(arrow.from_numpy(left)), f"^{_WEEKDAY}{spelling}{_TIME}$")
        matched = arrow.is_valid(found)
        if matched.any():
            for order, seconds in _readings(found.drop_null()).items():
                readings[order][left[matched]] = seconds
        left = left[~matched]
    return readings


def _years(seconds: Array) -> int:
    return len(np.unique(seconds[~np.isnan(seconds)].astype("datetime64[s]").astype("datetime64[Y]")))


def read_dates(texts: pa.Array, order: str = "") -> Candidate:
    """Trimmed texts, with nulls for blanks and NaN for what is no date. `order` is the one expected."""
    if iso := read_iso(texts):
        return iso
    readings = viable(_read(texts, _SPELLINGS))
    if order in ("", "year_first") and arrow.matches(texts, rf"^{_SHORT_YEAR_FIRST}\b").any():
        usual, swapped = (
            next(iter(readings.values())),
            _read(texts, (_SHORT_YEAR_FIRST, *_SPELLINGS))["day_first"],
        )
        if np.isnan(swapped).sum() <= np.isnan(usual).sum():
            if order:
                readings = {order: swapped}
            elif _years(usual) > max(12, _years(swapped)):
                # 24-01-31 read as 2031: the days of the month scatter such dates over many years.
                readings["year_first"] = swapped
    return Candidate("date", readings, arrow.is_valid(texts))


def with_serials(dates: Candidate, numbers: Array) -> Candidate:
    """The dates, and the cells that are a spreadsheet's day numbers."""
    is_serial = dates.strays & (numbers >= _SERIALS[0]) & (numbers < _SERIALS[1])
    seconds = np.round(86_400 * (np.where(is_serial, numbers, 0) - _SERIAL_OF_1970))
    return replace(
        dates,
        readings={name: np.where(is_serial, seconds, values) for name, values in dates.readings.items()},
    )
