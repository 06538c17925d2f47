"""Times of day and durations as people write them, in seconds: 14:05, 2:05 PM, 0 days 01:23:45, 1h 30m."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.candidate import ParsedColumn
from trynext.data.table import UNKNOWN_CLOCK

DAY = 86_400
_AMOUNT = r"\d+(?:\.\d+)?"
_HALF = r" ?(?P<half>[AaPp])\.?[Mm]\.?"
_ZONE = r"(?P<zone> ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d))?"
# pandas and Python write -1 hour as "-1 days +23:00:00": the sign is that of the days alone.
_DAYS = r"(?:(?P<days>-?\d+)(?: ?d(?:ays?)?,? \+?|[-.])|(?P<minus>-))?"
# A single capital is more often a name (3D, 5M) than a unit.
_UNITS = {
    "weeks": "w|(?i:wks?|weeks?)",
    "days": "d|(?i:days?)",
    "hours": "h|(?i:hrs?|hours?)",
    "minutes": "m|(?i:mins?|minutes?)",
    "seconds": "s|(?i:secs?|seconds?)",
    "milliseconds": "ms",
}
_IN_WORDS = "".join(
    rf"(?:(?P<{name}>{_AMOUNT}) ?(?:{unit})\.?,? ?(?:and )?)?" for name, unit in _UNITS.items()
)
_SPELLINGS = (
    rf"{_DAYS}(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d+)?)(?:{_HALF})?{_ZONE}",
    r"(?P<minus>-)?(?P<first>\d+):(?P<next>[0-5]\d)",
    rf"(?P<hours>0?\d|1[0-2])(?:[:.](?P<minutes>[0-5]\d))?{_HALF}",
    rf"{_DAYS}(?P<hours>\d+)[:h](?P<minutes>[0-5]\d)(?: ?(?:{_UNITS['hours']}))?{_ZONE}",
    rf"(?P<minus>-)?(?P<minutes>\d+):(?P<seconds>[0-5]\d) ?(?:{_UNITS['minutes']})",
    r"(?P<minus>-)?(?P<minutes>\d+):(?P<seconds>[0-5]\d\.\d+)",
    rf"(?P<minus>-)?P(?:(?P<weeks>\d+)W)?(?:(?P<days>{_AMOUNT})D)?"
    rf"(?:T(?:(?P<hours>{_AMOUNT})H)?(?:(?P<minutes>{_AMOUNT})M)?(?:(?P<seconds>{_AMOUNT})S)?)?",
    rf"(?P<minus>-)?{_IN_WORDS}",
)
_SECONDS = dict(zip(_UNITS, (7 * DAY, DAY, 3600, 60, 1, 0.001), strict=True))


def on_24_hour_clock(hour: Array, half: pa.Array) -> Array:
    """`half` holds "am", "pm" or "" for each hour."""
    after_noon = arrow.matches(half, "(?i)p")
    return np.where(after_noon | arrow.matches(half, "(?i)a"), hour % 12 + 12 * after_noon, hour)


def _seconds(found: arrow.Groups) -> tuple[Array, Array]:
    """The seconds if the 14 of 14:05 counts hours, and if it counts minutes."""
    amounts = {name: found.number(name) for name in _SECONDS}
    amounts["hours"] = on_24_hour_clock(amounts["hours"], found.text("half"))
    sure = sum(_SECONDS[name] * amount for name, amount in amounts.items())
    pair = 60 * found.number("first") + found.number("next")
    sign = np.where(arrow.matches(found.text("minus"), "-"), -1, 1)
    return sign * (sure + 60 * pair), sign * (sure + pair)


def read_times(texts: pa.Array) -> ParsedColumn:
    """Trimmed texts, with nulls for blanks and NaN for what is no time."""
    hours, minutes = np.full((2, len(texts)), np.nan)
    pointed = pc.replace_substring_regex(texts, r"(\d),(\d\d?\D|\d\d?$)|(:\d\d),(\d+)$", r"\1\3.\2\4")
    for rows, found in arrow.first_matches(pointed, np.flatnonzero(arrow.matches(texts, r"\d")), _SPELLINGS):
        hours[rows], minutes[rows] = _seconds(found)
    readings = {"hours": hours, "minutes": minutes} if (np.abs(hours - minutes) > 0).any() else {"": hours}
    marks = ["half"] if arrow.matches(texts, rf"\d{_HALF}").any() else []
    return ParsedColumn("time", readings, arrow.is_valid(texts), frozenset(marks))


def is_time_of_day(seconds: Array) -> bool:
    """Whether all lie within a day, and some after noon."""
    return bool((seconds >= DAY / 2).any() and not ((seconds < 0) | (seconds > DAY)).any())


def likely_clock(candidate: ParsedColumn) -> str:
    """What the 14 of 14:05 counts in a column that is read for the first time, or "" if nothing shows it."""
    if len(candidate.readings) == 1:
        return "hours" if candidate.marks or is_time_of_day(candidate.values) else ""
    hours, minutes = candidate.readings["hours"], candidate.readings["minutes"]
    short = np.abs(hours - minutes) > 0
    longer, largest = np.abs(hours[~short & (np.abs(hours) > 0)]), np.abs(minutes[short]).max()
    if candidate.marks or not len(longer):
        return "hours" if candidate.marks else UNKNOWN_CLOCK
    # A stopwatch shows 59:30 and then 1:02:11.
    if largest < 3600 and (largest >= 25 * 60 or (longer.min() < 2 * 3600 and longer.max() < DAY / 2)):
        return "minutes"
    return "hours" if is_time_of_day(hours) else ""
