"""JSON: a list of records, or one record on each line."""

import json
from collections.abc import Iterator
from typing import Any

from trynext.data.readers.cells import Cells, from_objects
from trynext.data.readers.limits import check_sheet
from trynext.errors import InputError
from trynext.formatting import listed

_REMEDY = 'Save a list of objects, or one object on each line, as to_json(orient="records") does in pandas.'


def _records(text: str) -> list[Any]:
    is_list = text.lstrip().startswith("[")
    records: list[Any] = []
    for number, document in enumerate([text] if is_list else text.split("\n"), 1):
        try:
            records += json.loads(document) if is_list else [json.loads(document)] if document.strip() else []
        except ValueError as error:
            where = "The file" if is_list else f"Line {number:,}"
            raise InputError(f"{where} is not whole JSON ({error}). {_REMEDY}") from None
    return records


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """{"a": {"b": 1}} has the field "a.b"."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def read_records(text: str) -> Cells:
    try:
        records = _records(text)
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"The JSON holds rows that are not objects. {_REMEDY}")
        rows = [dict(_fields(record)) for record in records]
    except RecursionError:
        raise InputError(f"The JSON is nested too deeply. {_REMEDY}") from None
    if len(records) == 1 and not text.lstrip().startswith("["):
        values = records[0].values()
        if any(isinstance(value, list) for value in values) or all(isinstance(v, dict) for v in values):
            raise InputError(f"The JSON is one object that holds others, and not a table's rows. {_REMEDY}")
    names = dict.fromkeys(name for row in rows for name in row)
    check_sheet(len(rows), len(names))
    columns = {name: [row.get(name) for row in rows] for name in names}
    lists = [name for name, cells in columns.items() if any(isinstance(cell, list) for cell in cells)]
    return Cells(
        {name: from_objects(cells) for name, cells in columns.items() if name not in lists},
        notes=(f"Columns of lists are left out: {listed(lists)}.",) if lists else (),
    )
