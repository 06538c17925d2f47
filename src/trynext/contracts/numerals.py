"""Numbers and overrides as they are written for users."""

import math
import re
from collections.abc import Mapping
from typing import Any


def number(value: float, digits: int = 4) -> str:
    """`digits` significant figures, without an exponent unless the value is tiny or huge."""
    if math.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0


def figure(value: float) -> str:
    """A score in a sentence: three figures with their trailing zeros, so that 2.10 stands beside 2.00."""
    text = number(value, 3)
    return f"{value:#.3g}" if 1e-4 <= abs(value) < 99.95 else text


def _in_grammar(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_in_grammar, value))}]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if not isinstance(value, str):
        return repr(value).removesuffix(".0")
    if re.fullmatch(r"(?!(?:null|true|false|inf|nan)$)[a-z_]\w*", value, re.ASCII | re.IGNORECASE):
        return value
    # Backslashes are doubled only where they would escape something: before an interpolation, or a quote.
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    return "'" + re.sub(r"(\\*)('|\Z)", lambda m: 2 * m[1] + (m[2] and "\\'"), literal) + "'"


def spelled(overrides: Mapping[str, Any]) -> tuple[str, ...]:
    """KEY=VALUE strings that Hydra reads back as these values, whatever a column is called."""
    return tuple(f"{key}={_in_grammar(value)}" for key, value in overrides.items())
