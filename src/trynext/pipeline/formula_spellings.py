"""features.add is a list of "name = formula". A mapping from names to formulas is taken for one."""

from collections.abc import Iterator, Mapping
from typing import Any

from trynext.features.formulas.syntax import definition

KEY = "features.add"


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from (definition(str(name), str(formula)) for name, formula in value.items())
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _items(item) if isinstance(item, Mapping) else [item]
    elif value is not None:
        yield value


def formula_list(value: Any) -> list[Any]:
    return list(_items(value))
