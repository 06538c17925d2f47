"""Checking stored values against the annotations of the fields that they are for."""

from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints


def _matches(value: Any, hint: Any) -> bool:
    """Of a sequence only the first item is checked, as vocabularies and lists of ids are long."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_matches(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    kind = getattr(origin or hint, "__value__", origin or hint)  # NumPy's NDArray may be an alias
    kind = get_origin(kind) or kind
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return True
    if kind is float:
        return isinstance(value, int | float)
    if kind in (tuple, list) and isinstance(value, kind) and value and arguments:
        return _matches(value[0], arguments[0])
    return isinstance(value, kind)


_hints = cache(get_type_hints)


def checked(kind: type, values: dict[str, Any]) -> Any:
    """An instance of the dataclass `kind`. A field that is unknown, missing or mistyped is a `TypeError`."""
    hints = _hints(kind)
    for name, value in values.items():
        if name in hints and not _matches(value, hints[name]):
            raise TypeError(f"{kind.__name__}.{name} cannot be a {type(value).__name__}")
    return kind(**values)
