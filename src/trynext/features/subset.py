"""Rows without some of the user's columns, as `data.drop` would give them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from trynext.contracts.rows import Rows


def without_columns(rows: Rows, columns: Collection[str]) -> Rows:
    layout = rows.layout
    numbers = np.array([number.column not in columns for number in layout.numbers], bool)
    categories = np.array([category.column not in columns for category in layout.categories], bool)
    texts = np.array([vocabulary.column not in columns for vocabulary in layout.vocabularies], bool)
    words = None
    if rows.words is not None and texts.any():
        words = rows.words[:, np.repeat(texts, [len(vocabulary.words) for vocabulary in layout.vocabularies])]
    layout = replace(
        layout,
        numbers=tuple(compress(layout.numbers, numbers)),
        categories=tuple(compress(layout.categories, categories)),
        vocabularies=tuple(compress(layout.vocabularies, texts)),
    )
    return replace(
        rows,
        layout=layout,
        numbers=rows.numbers[:, numbers],
        codes=rows.codes[:, categories],
        words=words,
        source=rows.source and rows.source.select(name for name in rows.source.names if name not in columns),
    )
