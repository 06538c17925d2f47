"""`Stored` values as JSON beside NumPy arrays. Reading builds `Stored` dataclasses and nothing else."""

import dataclasses
import json
from pathlib import Path
from typing import IO, Any

import numpy as np

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.persistence.fields import checked
from trynext.persistence.stored import Stored
from trynext.persistence.tags import tag_of, type_of

OBJECTS, ARRAYS = "objects.json", "arrays.npz"
_PLAIN = {type(None), bool, int, float, str}


class _Writer:
    """Lists each object and array once, parts before wholes, so that what was shared stays shared."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self.seen: dict[int, tuple[Any, Any]] = {}  # holds each value, so that its id is not reused

    def encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, list):
            return [item if type(item) in _PLAIN else self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(value)), self.encode(list(value.values()))]}
        if isinstance(value, bytes):
            return {"bytes": self.encode(np.frombuffer(value, np.uint8))}
        if id(value) not in self.seen:
            self.seen[id(value)] = value, self._add(value)
        return self.seen[id(value)][1]

    def _add(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"cells": self.encode(value.tolist())}
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if getattr(value, "format", None) == "csr":
            return {"csr": self.encode([value.data, value.indices, value.indptr, value.shape])}
        if not (isinstance(value, Stored) and dataclasses.is_dataclass(value)):
            raise InputError(
                f"A {type(value).__name__} cannot be saved. A model must be a dataclass that subclasses"
                " trynext.Model and holds numbers, text, arrays, and lists or dictionaries of these."
            )
        names = [field.name for field in dataclasses.fields(value) if field.init]
        fields = {name: self.encode(getattr(value, name)) for name in names}
        self.objects.append({"type": tag_of(type(value)), "fields": fields})
        return {"object": len(self.objects) - 1}


def _decode(value: Any, objects: list[Any], arrays: list[Array]) -> Any:
    if isinstance(value, list):
        return [item if type(item) in _PLAIN else _decode(item, objects, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    content = _decode(content, objects, arrays)
    match kind:
        case "object":
            return objects[content]
        case "array":
            return arrays[content]
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(zip(*content, strict=True))
        case "bytes":
            return content.tobytes()
        case "cells":
            return np.array(content, object)
        case "csr":
            from scipy.sparse import csr_array

            return csr_array(tuple(content[:3]), content[3])
    raise ValueError(f"{kind!r} is no kind of stored value")


def write(value: Stored, folder: Path) -> None:
    writer = _Writer()
    writer.encode(value)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OBJECTS).write_text(json.dumps(writer.objects, separators=(",", ":")), encoding="utf-8")
    np.savez(folder / ARRAYS, *writer.arrays, allow_pickle=False)


def build(entries: list[Any], archive: Path | IO[bytes], trust: bool, check: bool = False) -> Any:
    """The last of `entries`. With `check`, every field must have the type that its class declares."""
    with np.load(archive, allow_pickle=False) as opened:
        arrays = [opened[f"arr_{number}"] for number in range(len(opened))]
    objects: list[Any] = []
    for entry in entries:
        if entry is None:
            objects.append(None)
            continue
        kind = type_of(entry["type"], trust)
        values = {name: _decode(value, objects, arrays) for name, value in entry["fields"].items()}
        objects.append(checked(kind, values) if check else kind(**values))
    return objects[-1]


def read(folder: Path, trust: bool) -> Any:
    return build(json.loads((folder / OBJECTS).read_bytes()), folder / ARRAYS, trust)
