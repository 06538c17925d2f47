"""Rows in the form that a user's estimator expects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from trynext.contracts.origin import Origin
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.contracts.table import ColumnFormat
from trynext.features.encoder import columns_of
from trynext.features.joined import every_feature
from trynext.features.space import Space

# The user's own frame; a frame of the layout's features; scaled and complete numbers, sparse or dense.
Form = Literal["source", "frame", "sparse", "dense"]


def _contains(estimator: Any, kind: type) -> bool:
    return any(isinstance(part, kind) for part in estimator.get_params().values())


def picks_columns(estimator: Any) -> bool:
    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        return False
    from sklearn.compose import ColumnTransformer

    return _contains(estimator, ColumnTransformer)


def text_columns(estimator: Any, frame: Any, settings: Settings) -> list[str]:
    """The columns of strings that must stay as they are written, for an estimator that picks its own."""
    if not picks_columns(estimator) or getattr(frame, "ndim", 0) != 2 or not hasattr(frame, "iloc"):
        return []
    from trynext.tables.names import tidy_name
    from trynext.tables.origins import holds_text, origin_of

    parsed = {settings.data.target, settings.split.time, *settings.read.numbers}
    names = (tidy_name(str(label)) for label, series in frame.items() if holds_text(origin_of(series)))
    return [name for name in names if name not in parsed]


def forms_for(estimator: Any, train: Rows) -> list[Form]:
    """The forms to offer, in order. A `FunctionTransformer` may be written for a frame or for numbers."""
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.utils import get_tags

    # Principal components are not among the user's columns.
    has_source = train.source is not None and set(columns_of(train.layout)) <= set(train.source.names)
    if picks_columns(estimator):
        return ["source" if has_source else "frame"]
    takes_sparse = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
    numbers: Form = "sparse" if takes_sparse and train.words is not None else "dense"
    return ["source", numbers] if has_source and _contains(estimator, FunctionTransformer) else [numbers]


def formats_for(train: Rows, form: Form) -> tuple[ColumnFormat, ...]:
    """The columns that this form takes from `train.source`. They are saved, so they keep no cell."""
    if train.source is None or form not in ("source", "frame"):
        return ()
    formats = (column.format for column in train.source.table.columns.values())
    return tuple(replace(_with_booleans(each), spellings={}, levels=(), typical=0.0) for each in formats)


def _with_booleans(format: ColumnFormat) -> ColumnFormat:
    """pandas reads a file's True and False as booleans."""
    if format.origin is None and {level.lower() for level in format.levels} == {"true", "false"}:
        return replace(format, origin=Origin(format.name, "bool"))
    return format


def inputs(rows: Rows, form: Form, formats: Sequence[ColumnFormat]) -> Any:
    if form == "source":
        from trynext.models.estimator.frame import users_frame

        return users_frame(rows, formats)
    if form == "frame":
        return _feature_frame(rows)
    return every_feature(rows) if form == "sparse" else Space(rows.layout).points(rows)


def _feature_frame(rows: Rows) -> Any:
    """The layout's numbers, then its categories and texts."""
    import pandas as pd

    layout = rows.layout
    columns = {
        category.name: np.array([level or np.nan for level in (*category.levels, "(other)")], object)[codes]
        for category, codes in zip(layout.categories, rows.codes.T, strict=True)
    }
    numbers = {number.name: values for number, values in zip(layout.numbers, rows.numbers.T, strict=True)}
    if rows.source is not None:
        texts = (vocabulary.column for vocabulary in layout.vocabularies)
        columns |= {name: np.array(rows.source.column(name).texts(), object) for name in texts}
    return pd.DataFrame(numbers | {name: values for name, values in columns.items() if name not in numbers})
