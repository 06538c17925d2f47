"""Settings as the KEY=VALUE words that Hydra reads."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any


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


def shell_words(words: Sequence[str]) -> str:
    """Quoted so that a shell hands them over unchanged: in double quotes, where that spares escapes."""
    plain = re.compile(r"""[^"$`!\\]*'[^"$`!\\]*""")
    return " ".join(f'"{word}"' if plain.fullmatch(word) else shlex.quote(word) for word in words)


def as_overrides(overrides: Mapping[str, Any]) -> tuple[str, ...]:
    """KEY=VALUE strings that Hydra reads back as these values, whatever a column is called."""
    return tuple(f"{key}={_in_grammar(value)}" for key, value in overrides.items())
