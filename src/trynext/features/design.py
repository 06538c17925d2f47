"""The design matrix of learners that need scaled numbers and no blanks."""

from typing import Any

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.data.features import Category, Features, Schema

# A category's commonest levels get dense columns; the long tail joins the words in the sparse block.
DENSE_LEVELS = 128


def standardised(rows: Features, clip: bool = False) -> Array:
    """(x - mean) / scale, with blanks at the mean. `clip` holds values to the training range."""
    numbers = rows.schema.numbers
    x = rows.numbers
    if clip:
        x = np.clip(x, [number.low for number in numbers], [number.high for number in numbers])
    x = x - np.array([number.mean for number in numbers])
    x /= np.array([number.scale for number in numbers])
    np.copyto(x, 0.0, where=np.isnan(x))
    return x


def _dense_levels(category: Category) -> tuple[str, ...]:
    return category.levels[:DENSE_LEVELS]


def dense_names(schema: Schema) -> list[tuple[str, str]]:
    """The name of each column of `dense`, and the user's column that it comes from."""
    names = [(number.name, number.column) for number in schema.numbers]
    names += [(f"{number.name} is blank", number.column) for number in schema.numbers if number.has_blanks]
    for category in schema.categories:
        names += [
            (f"{category.name} = {level or '(blank)'}", category.column) for level in _dense_levels(category)
        ]
    return names


def dense_width(schema: Schema) -> int:
    flags = sum(number.has_blanks for number in schema.numbers)
    return len(schema.numbers) + flags + sum(len(_dense_levels(category)) for category in schema.categories)


def dense(rows: Features, dtype: Any = np.float64, clip: bool = False) -> Array:
    """Standardised numbers, then a flag for each number that has blanks, then one-hot categories."""
    x = np.empty((len(rows), dense_width(rows.schema)), dtype)
    fill_dense(rows, x, clip)
    return x


def fill_dense(rows: Features, x: Array, clip: bool = False) -> None:
    """Write `dense(rows)` into `x`, which is contiguous by rows or by columns."""
    schema, count = rows.schema, len(rows.schema.numbers)
    flagged = [j for j, number in enumerate(schema.numbers) if number.has_blanks]
    x[:, :count] = standardised(rows, clip)
    if flagged:
        x[:, count : count + len(flagged)] = np.isnan(rows.numbers[:, flagged])
    if schema.categories:
        widths = np.array([len(_dense_levels(category)) for category in schema.categories])
        x[:, count + len(flagged) :] = 0
        columns = rows.codes + (count + len(flagged) + np.cumsum(widths) - widths)
        down, across = (stride // x.itemsize for stride in x.strides)
        cells = across * columns + down * np.arange(len(x))[:, None]
        x.reshape(-1, order="A")[cells[rows.codes < widths]] = 1


def sparse_names(schema: Schema) -> list[tuple[str, str]]:
    """The name of each column of `sparse`, and the user's column that it comes from."""
    names = [(word, vocabulary.column) for vocabulary in schema.vocabularies for word in vocabulary.words]
    for category in schema.categories:
        names += [(f"{category.name} = {level}", category.column) for level in category.levels[DENSE_LEVELS:]]
    return names


def sparse(rows: Features) -> Sparse | None:
    """Word weights, then the rarer levels of many-levelled categories. None if there are neither."""
    tails = [len(category.levels) - DENSE_LEVELS for category in rows.schema.categories]
    if all(width <= 0 for width in tails):
        return rows.words
    from scipy.sparse import csr_array, hstack

    blocks = [] if rows.words is None else [rows.words]
    for codes, width in zip(rows.codes.T - DENSE_LEVELS, tails, strict=True):
        if width > 0:
            hit = np.flatnonzero((codes >= 0) & (codes < width)).astype(np.int32)
            blocks.append(csr_array((np.ones(len(hit), np.float32), (hit, codes[hit])), (len(rows), width)))
    return hstack(blocks, format="csr")


def every_feature(rows: Features) -> Array | Sparse:
    x, words = dense(rows), sparse(rows)
    if words is None:
        return x
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(x), words], format="csr")
