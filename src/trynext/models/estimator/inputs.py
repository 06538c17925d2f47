"""Rows in the form that a user's estimator expects."""

from typing import Any, Literal

import numpy as np

from trynext.contracts.rows import Rows
from trynext.features.joined import every_feature
from trynext.features.space import Space

Form = Literal["frame", "sparse", "dense"]


def form_for(estimator: Any, train: Rows) -> Form:
    """An estimator that picks columns for itself gets a frame; any other gets scaled, complete numbers."""
    from sklearn.compose import ColumnTransformer
    from sklearn.utils import get_tags

    if any(isinstance(part, ColumnTransformer) for part in estimator.get_params().values()):
        return "frame"
    takes_sparse = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
    return "sparse" if takes_sparse and train.words is not None else "dense"


def inputs(rows: Rows, form: Form) -> Any:
    if form == "frame":
        return _frame(rows)
    return every_feature(rows) if form == "sparse" else Space(rows.layout).points(rows)


def _frame(rows: Rows) -> Any:
    """Numbers in the user's units and categories in the user's spelling, with their blanks, and texts."""
    import pandas as pd

    layout = rows.layout
    columns = {
        category.name: np.array([level or np.nan for level in (*category.levels, "(other)")], object)[codes]
        for category, codes in zip(layout.categories, rows.codes.T, strict=True)
    }
    numbers = {number.name: values for number, values in zip(layout.numbers, rows.numbers.T, strict=True)}
    if rows.texts is not None:
        columns |= {vocabulary.column: rows.texts[:, j] for j, vocabulary in enumerate(layout.vocabularies)}
    return pd.DataFrame(numbers | {name: values for name, values in columns.items() if name not in numbers})
