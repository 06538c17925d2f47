"""Numbers, counts and names as they are written for users."""

import math
import re
from collections.abc import Container, Sequence


def number(value: float, digits: int = 4) -> str:
    """`digits` significant figures, without an exponent unless the value is tiny or huge."""
    if math.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0


def format_score(value: float) -> str:
    """A score in a sentence: three figures with their trailing zeros, so that 2.10 stands beside 2.00."""
    text = number(value, 3)
    return f"{value:#.3g}" if 1e-4 <= abs(value) < 99.95 else text


def counted(count: int, one: str, many: str | None = None) -> str:
    """ "1 row", "2,000 rows"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The user's names in quotes: 'a', 'b' and 3 more."""
    shown = [repr(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def input_heading(name: str, taken: Container[str]) -> str:
    """The heading of a user's column that stands beside columns of ours."""
    return f"{name} (input)" if name in taken else name


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def escaped(text: str) -> str:
    """Text that UTF-8 can hold. Bytes of a file name that are in another encoding become escapes."""
    return text.encode(errors="backslashreplace").decode()
