"""MATLAB files, laid out as in the course: examples in the rows of X and their labels in y."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import scipy.io
from scipy.sparse import issparse

from trynext.arrays import Array
from trynext.data.readers.cells import Cells, WholeFile, whole_if_possible
from trynext.data.readers.limits import check_sheet
from trynext.errors import InputError
from trynext.formatting import listed

_PARTS = ("", "train", "val", "test")
_NOT_NUMBERS = ("char", "cell", "struct", "object", "function", "opaque", "unknown")
Matrices = dict[str, Array]


def _matrices(path: str) -> Matrices:
    try:
        found = {name: shape for name, shape, kind in scipy.io.whosmat(path) if kind not in _NOT_NUMBERS}
        for longest, *others in (sorted(shape, reverse=True) for shape in found.values()):
            check_sheet(longest, math.prod(others))
        loaded = scipy.io.loadmat(path, variable_names=list(found))
    except InputError:
        raise
    except (NotImplementedError, ValueError, TypeError, IndexError, scipy.io.matlab.MatReadError) as error:
        raise InputError(f"The .mat file cannot be read ({error}). Save it with save(..., '-v7').") from None
    dense = {name: loaded[name].toarray() if issparse(loaded[name]) else loaded[name] for name in found}
    return {
        name: x.astype(float) for name, x in dense.items() if x.ndim == 2 and x.size > 1 and np.isrealobj(x)
    }


def _ratings(matrices: Matrices) -> tuple[Matrices, str]:
    items, users = np.nonzero(matrices["R"])
    columns = {"user": users + 1.0, "item": items + 1.0, "rating": matrices["Y"][items, users]}
    return columns, "Y (items by users) is read where R is 1, as 'user', 'item' and 'rating', counted from 1."


def _numbered(name: str, matrix: Array) -> Matrices:
    return {name + str(j + 1) * (matrix.shape[1] > 1): column for j, column in enumerate(matrix.T)}


def _examples(matrices: Matrices, parts: list[str]) -> tuple[Matrices, str]:
    xs = [matrices[f"X{part}"] for part in parts]
    ys = [matrices.get(f"y{part}", matrices.get(f"Y{part}")) for part in parts]
    if len({x.shape[1] for x in xs}) > 1 or any(
        y is not None and y.size != len(x) for x, y in zip(xs, ys, strict=True)
    ):
        shapes = ", ".join(f"{name} is {x.shape[0]} x {x.shape[1]}" for name, x in matrices.items())
        raise InputError(f"The matrices do not fit together ({shapes}). Give y one label for each row of X.")
    columns = {f"X{j + 1}": column for j, column in enumerate(np.vstack(xs).T)}
    if any(y is not None for y in ys):
        labels = [np.full(len(x), np.nan) if y is None else y.ravel() for x, y in zip(xs, ys, strict=True)]
        columns["y"] = np.concatenate(labels)
    note = (
        f"The rows of {listed([f'X{part}' for part in parts])} are stacked in that order, and split afresh."
    )
    return columns, note if len(parts) > 1 else ""


def _table(path: str) -> tuple[Matrices, str]:
    matrices = _matrices(path)
    if "Y" in matrices and "R" in matrices and matrices["Y"].shape == matrices["R"].shape:
        return _ratings(matrices)
    if parts := [part for part in _PARTS if f"X{part}" in matrices]:
        return _examples(matrices, parts)
    upright = {name: x.T if len(x) == 1 else x for name, x in matrices.items()}
    if len({len(x) for x in upright.values()}) != 1:
        raise InputError(
            f"The .mat file holds no table: its 2-D matrices are {listed(list(matrices)) or 'none'}."
            " Save the examples as the rows of X, and any labels as y."
        )
    return {key: column for name, x in upright.items() for key, column in _numbered(name, x).items()}, ""


@dataclass(frozen=True)
class MatFile(WholeFile):
    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        columns, _ = _table(self.path)
        yield Cells({name: whole_if_possible(np.ascontiguousarray(columns[name])) for name in wanted})


def open_mat(path: str) -> MatFile:
    columns, note = _table(path)
    rows = len(next(iter(columns.values())))
    check_sheet(rows, len(columns))
    return MatFile(path, tuple(columns), True, (note,) if note else (), rows)
