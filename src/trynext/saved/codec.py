"""`Stored` values as JSON beside NumPy arrays. Reading builds trynext's own dataclasses and nothing else."""

import dataclasses
import json
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.settings.section import Section
from trynext.contracts.stored import Stored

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
        if isinstance(value, Section):
            names = list(value.__struct_fields__)
        elif isinstance(value, Stored) and dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value) if field.init]
        else:
            raise TypeError(f"A {type(value).__name__} cannot be stored.")
        fields = {name: self.encode(getattr(value, name)) for name in names}
        self.objects.append({"type": f"{type(value).__module__}.{type(value).__name__}", "fields": fields})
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


def _stored_class(path: str, trust: bool) -> type:
    module, _, name = path.rpartition(".")
    found = getattr(import_module(module), name) if module.startswith("trynext.") else None
    if not (isinstance(found, type) and issubclass(found, Stored | Section)):
        raise ValueError(f"{path!r} is not one of trynext's stored types")
    if getattr(found, "needs_trust", False) and not trust:
        raise InputError(
            "This model holds an estimator from outside trynext, and using it runs code that the model"
            " names. If you trust where it came from, add --trust (in Python, trust=True)."
        )
    return found


def write(value: Stored, folder: Path) -> None:
    writer = _Writer()
    writer.encode(value)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OBJECTS).write_text(json.dumps(writer.objects, separators=(",", ":")), encoding="utf-8")
    np.savez(folder / ARRAYS, *writer.arrays, allow_pickle=False)


def read(folder: Path, trust: bool) -> Any:
    with np.load(folder / ARRAYS, allow_pickle=False) as archive:
        arrays = [archive[f"arr_{number}"] for number in range(len(archive))]
    objects: list[Any] = []
    for entry in json.loads((folder / OBJECTS).read_bytes()):
        fields = {name: _decode(value, objects, arrays) for name, value in entry["fields"].items()}
        objects.append(_stored_class(entry["type"], trust)(**fields))
    return objects[-1]
