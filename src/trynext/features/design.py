"""The design matrix of learners that need scaled numbers and no blanks."""

from typing import Any

import numpy as np

from trynext.contracts.arrays import Array, Sparse
from trynext.contracts.rows import Category, Layout, Rows

# A category's commonest levels get dense columns; the long tail joins the words in the sparse block.
DENSE_LEVELS = 128


def standardised(rows: Rows, clip: bool = False) -> Array:
    """(x - mean) / scale, with blanks at the mean. `clip` holds values to the training range."""
    numbers = rows.layout.numbers
    x = rows.numbers
    if clip:
        x = np.clip(x, [number.low for number in numbers], [number.high for number in numbers])
    x = x - np.array([number.mean for number in numbers])
    x /= np.array([number.scale for number in numbers])
    np.copyto(x, 0.0, where=np.isnan(x))
    return x


def _dense_levels(category: Category) -> tuple[str, ...]:
    return category.levels[:DENSE_LEVELS]


def dense_names(layout: Layout) -> list[tuple[str, str]]:
    """The name of each column of `dense`, and the user's column that it comes from."""
    names = [(number.name, number.column) for number in layout.numbers]
    names += [(f"{number.name} is blank", number.column) for number in layout.numbers if number.has_blanks]
    for category in layout.categories:
        names += [
            (f"{category.name} = {level or '(blank)'}", category.column) for level in _dense_levels(category)
        ]
    return names


def dense_width(layout: Layout) -> int:
    flags = sum(number.has_blanks for number in layout.numbers)
    return len(layout.numbers) + flags + sum(len(_dense_levels(category)) for category in layout.categories)


def dense(rows: Rows, dtype: Any = np.float64, clip: bool = False) -> Array:
    """Standardised numbers, then a flag for each number that has blanks, then one-hot categories."""
    x = np.empty((len(rows), dense_width(rows.layout)), dtype)
    fill_dense(rows, x, clip)
    return x


def fill_dense(rows: Rows, x: Array, clip: bool = False) -> None:
    """Write `dense(rows)` into `x`, which is contiguous by rows or by columns."""
    layout, count = rows.layout, len(rows.layout.numbers)
    flagged = [j for j, number in enumerate(layout.numbers) if number.has_blanks]
    x[:, :count] = standardised(rows, clip)
    if flagged:
        x[:, count : count + len(flagged)] = np.isnan(rows.numbers[:, flagged])
    if layout.categories:
        widths = np.array([len(_dense_levels(category)) for category in layout.categories])
        x[:, count + len(flagged) :] = 0
        columns = rows.codes + (count + len(flagged) + np.cumsum(widths) - widths)
        down, across = (stride // x.itemsize for stride in x.strides)
        cells = across * columns + down * np.arange(len(x))[:, None]
        x.reshape(-1, order="A")[cells[rows.codes < widths]] = 1


def sparse_names(layout: Layout) -> list[tuple[str, str]]:
    """The name of each column of `sparse`, and the user's column that it comes from."""
    names = [(word, vocabulary.column) for vocabulary in layout.vocabularies for word in vocabulary.words]
    for category in layout.categories:
        names += [(f"{category.name} = {level}", category.column) for level in category.levels[DENSE_LEVELS:]]
    return names


def sparse(rows: Rows) -> Sparse | None:
    """Word weights, then the rarer levels of many-levelled categories. None if there are neither."""
    tails = [len(category.levels) - DENSE_LEVELS for category in rows.layout.categories]
    if all(width <= 0 for width in tails):
        return rows.words
    from scipy.sparse import csr_array, hstack

    blocks = [] if rows.words is None else [rows.words]
    for codes, width in zip(rows.codes.T - DENSE_LEVELS, tails, strict=True):
        if width > 0:
            hit = np.flatnonzero((codes >= 0) & (codes < width)).astype(np.int32)
            blocks.append(csr_array((np.ones(len(hit), np.float32), (hit, codes[hit])), (len(rows), width)))
    return hstack(blocks, format="csr")
