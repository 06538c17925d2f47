"""Rows in the form that a user's estimator expects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from trynext.data.features import Features
from trynext.data.origin import Origin
from trynext.data.table import ColumnFormat
from trynext.features.dense import DenseFeatures
from trynext.features.design import every_feature
from trynext.features.encoder import columns_of
from trynext.settings import Settings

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
    from trynext.data.readers.names import tidy_name
    from trynext.data.readers.origins import holds_text, origin_of

    parsed = {settings.data.target, settings.split.time, *settings.read.numbers}
    names = (tidy_name(str(label)) for label, series in frame.items() if holds_text(origin_of(series)))
    return [name for name in names if name not in parsed]


def forms_for(estimator: Any, train: Features) -> list[Form]:
    """The forms to offer, in order. A `FunctionTransformer` may be written for a frame or for numbers."""
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.utils import get_tags

    # Principal components are not among the user's columns.
    has_source = set(columns_of(train.schema)) <= set(train.data.columns)
    if picks_columns(estimator):
        return ["source" if has_source else "frame"]
    takes_sparse = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
    numbers: Form = "sparse" if takes_sparse and train.words is not None else "dense"
    return ["source", numbers] if has_source and _contains(estimator, FunctionTransformer) else [numbers]


def formats_for(train: Features, form: Form) -> tuple[ColumnFormat, ...]:
    """The columns that this form takes from `train.data`. They are saved, so they keep no cell."""
    if form not in ("source", "frame"):
        return ()
    formats = (train.data.table[name].format for name in train.data.columns)
    return tuple(replace(_with_booleans(each), spellings={}, levels=(), typical=0.0) for each in formats)


def _with_booleans(format: ColumnFormat) -> ColumnFormat:
    """pandas reads a file's True and False as booleans."""
    if format.origin is None and {level.lower() for level in format.levels} == {"true", "false"}:
        return replace(format, origin=Origin(format.name, "bool"))
    return format


def inputs(rows: Features, form: Form, formats: Sequence[ColumnFormat]) -> Any:
    if form == "source":
        from trynext.models.estimator.frame import users_frame

        frame = users_frame(rows, formats)
        if not rows.schema.added:
            return frame
        added = _feature_frame(replace(rows, schema=replace(rows.schema, vocabularies=())))
        return frame.assign(**{name: added[name].to_numpy() for name in rows.schema.added if name in added})
    if form == "frame":
        return _feature_frame(rows)
    return every_feature(rows) if form == "sparse" else DenseFeatures(rows.schema).points(rows)


def _feature_frame(rows: Features) -> Any:
    """The layout's numbers, then its categories and texts."""
    import pandas as pd

    schema = rows.schema
    columns = {
        category.name: np.array([level or np.nan for level in (*category.levels, "(other)")], object)[codes]
        for category, codes in zip(schema.categories, rows.codes.T, strict=True)
    }
    numbers = {number.name: values for number, values in zip(schema.numbers, rows.numbers.T, strict=True)}
    texts = (vocabulary.column for vocabulary in schema.vocabularies)
    columns |= {name: np.array(rows.data.column(name).texts(), object) for name in texts}
    return pd.DataFrame(numbers | {name: values for name, values in columns.items() if name not in numbers})
