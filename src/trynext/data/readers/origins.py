"""Recording the types of a DataFrame's columns, and giving values back in them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trynext.data.origin import Origin, Value
from trynext.data.table import ColumnFormat, Table, shortest_spelling

_BOOLEANS = {"false": False, "true": True}
_TEXT_TYPES = ("object", "str", "string")


def _value(cell: Any) -> Value:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if type(cell) in (bool, int, float) else str(cell)


def origin_of(series: Any) -> Origin:
    label, dtype = _value(series.name), str(series.dtype)
    if dtype == "category":
        return Origin(label, dtype, tuple(map(_value, series.cat.categories)), bool(series.cat.ordered))
    # An object column may hold anything, and only its strings are text.
    if dtype == "object":
        from pandas.api.types import infer_dtype

        dtype = dtype if infer_dtype(series) == "string" else ""
    return Origin(label, dtype)


def with_origins(table: Table, series: Mapping[str, Any]) -> Table:
    """`series` holds the pandas column that each of the table's columns was read from."""
    columns = {
        name: replace(column, format=replace(column.format, origin=origin_of(series[name])))
        for name, column in table.columns.items()
    }
    return replace(table, columns=columns)


def holds_text(origin: Origin) -> bool:
    if origin.dtype == "category":
        return all(isinstance(category, str) for category in origin.categories)
    return origin.dtype in _TEXT_TYPES


def typed_values(format: ColumnFormat, texts: Sequence[str]) -> list[Value]:
    """Values from their spellings: in the DataFrame's own type, or as pandas would read a file."""
    origin = format.origin or Origin(format.name, "")
    if origin.dtype == "category":
        spelled = {
            shortest_spelling(value) if isinstance(value, float) else str(value).strip(): value
            for value in origin.categories
        }
        spelled |= {str(value).strip(): value for value in origin.categories}
        return [spelled.get(text, text) for text in texts]
    if holds_text(origin):
        return list(texts)
    if format.kind == "number":
        known = {spelling: number for number, spelling in format.spellings.items()}
        numbers = [known[text] if text in known else float(text) for text in texts]
        whole = all(number.is_integer() for number in numbers) and "float" not in origin.dtype.lower()
        return [int(number) if whole else number for number in numbers]
    if origin.dtype.lower().startswith(("int", "uint")) and all(
        text.lstrip("-").isdecimal() for text in texts
    ):
        return [int(text) for text in texts]
    if all(text.lower() in _BOOLEANS for text in texts):
        return [_BOOLEANS[text.lower()] for text in texts]
    return list(texts)
