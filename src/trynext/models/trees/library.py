"""LightGBM, through its C API.

Its Python package imports scikit-learn and pandas, which takes longer than most of our fits and most of
the time that `predict` may take. Every call here releases the interpreter's lock.
"""

import ctypes
import weakref
from collections.abc import Mapping
from ctypes import byref, c_int, c_int64, c_void_p
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array, Sparse

FLOAT32, FLOAT64, INT32, INT64 = range(4)
ROW_MAJOR = 1
QUIET = {"num_threads": 1, "verbosity": -1}


class LightGbmError(RuntimeError):
    pass


@cache
def _library() -> ctypes.CDLL:
    package = find_spec("lightgbm")
    assert package is not None and package.origin is not None
    files = Path(package.origin).parent.glob("*/lib_lightgbm.*")
    library = ctypes.CDLL(str(next(file for file in files if file.suffix in (".so", ".dylib", ".dll"))))
    library.LGBM_GetLastError.restype = ctypes.c_char_p
    return library


def _call(name: str, *arguments: Any) -> None:
    pointers = [value.ctypes if isinstance(value, np.ndarray) else value for value in arguments]
    if getattr(_library(), f"LGBM_{name}")(*pointers):
        raise LightGbmError(_library().LGBM_GetLastError().decode().partition(" at /")[0])


def _spelled(options: Mapping[str, Any]) -> bytes:
    return " ".join(f"{key}={value}" for key, value in {**QUIET, **options}.items()).encode()


def _matrix(x: Array | Sparse) -> tuple[str, tuple[Any, ...]]:
    """The suffix of the functions that take a matrix like `x`, and the arguments that describe it."""
    if isinstance(x, np.ndarray):
        return "Mat", (np.ascontiguousarray(x, np.float64), FLOAT64, *x.shape, ROW_MAJOR)
    arrays = x.indptr.astype(np.int64), INT64, x.indices.astype(np.int32), x.data.astype(np.float64), FLOAT64
    return "CSR", (*arrays, c_int64(len(x.indptr)), c_int64(x.nnz), c_int64(x.shape[1]))


class Dataset:
    """Rows in bins: their own, or those of the dataset that they are `like`."""

    def __init__(
        self, x: Array | Sparse, y: Array, options: Mapping[str, Any], like: "Dataset | None" = None
    ) -> None:
        self.rows, self.handle = len(y), c_void_p()
        kind, matrix = _matrix(x)
        reference = like.handle if like else None
        _call(f"DatasetCreateFrom{kind}", *matrix, _spelled(options), reference, byref(self.handle))
        weakref.finalize(self, _call, "DatasetFree", self.handle)
        _call("DatasetSetField", self.handle, b"label", y.astype(np.float32), len(y), FLOAT32)


class Booster:
    def __init__(self, maker: str, *arguments: Any) -> None:
        self.handle, outputs = c_void_p(), c_int()
        _call(maker, *arguments, byref(self.handle))
        weakref.finalize(self, _call, "BoosterFree", self.handle)
        _call("BoosterGetNumClasses", self.handle, byref(outputs))
        self.outputs = outputs.value
        self.datasets: tuple[Dataset, ...] = ()

    @classmethod
    def start(cls, options: Mapping[str, Any], train: Dataset, *watched: Dataset) -> "Booster":
        booster = cls("BoosterCreate", train.handle, _spelled(options))
        booster.datasets = (train, *watched)
        for dataset in watched:
            _call("BoosterAddValidData", booster.handle, dataset.handle)
        return booster

    @classmethod
    def from_text(cls, text: bytes) -> "Booster":
        return cls("BoosterLoadModelFromString", text, byref(c_int()))

    def grow(self, rounds: int) -> None:
        for _ in range(rounds):
            _call("BoosterUpdateOneIter", self.handle, byref(c_int()))

    def rounds(self) -> int:
        """The rounds that added trees. One that finds no split adds none."""
        count = c_int()
        _call("BoosterGetCurrentIteration", self.handle, byref(count))
        return count.value

    def current(self, dataset: int) -> Array:
        """[m, outputs] predictions for one of its datasets, which boosting keeps up to date."""
        out = np.empty((self.outputs, self.datasets[dataset].rows))
        _call("BoosterGetPredict", self.handle, dataset, byref(c_int64()), out)
        return out.T

    def predict(self, x: Array | Sparse) -> Array:
        """[m, outputs]"""
        out = np.empty((x.shape[0], self.outputs))
        kind, matrix = _matrix(x)
        plain_and_all_rounds = 0, 0, -1
        arguments = *matrix, *plain_and_all_rounds, _spelled({}), byref(c_int64()), out
        _call(f"BoosterPredictFor{kind}", self.handle, *arguments)
        return out

    def gains(self, features: int) -> Array:
        """How much each feature's splits lowered the training cost."""
        out, all_rounds, by_gain = np.empty(features), -1, 1
        _call("BoosterFeatureImportance", self.handle, all_rounds, by_gain, out)
        return out

    def text(self, rounds: int, room: int) -> bytes:
        """The first `rounds` rounds in LightGBM's model format. `room` is a guess at its length."""
        buffer, length = ctypes.create_string_buffer(room), c_int64()
        _call("BoosterSaveModelToString", self.handle, 0, rounds, 0, c_int64(room), byref(length), buffer)
        return buffer.value if length.value <= room else self.text(rounds, length.value)
