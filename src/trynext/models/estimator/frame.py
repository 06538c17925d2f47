"""The user's DataFrame again, from the typed columns that it was read into."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from trynext.data.features import Features
from trynext.data.origin import Origin
from trynext.data.readers.origins import holds_text, typed_values
from trynext.data.table import Column, ColumnFormat


def users_frame(rows: Features, formats: Sequence[ColumnFormat]) -> pd.DataFrame:
    """Those columns of `rows.data`, with the names and dtypes that they had in training."""

    free_text = {vocabulary.column for vocabulary in rows.schema.vocabularies}
    columns = {}
    for format in formats:
        origin = format.origin or Origin(format.name, "")
        column = rows.data.column(format.name)
        if column.kind == "string":
            # Vectorisers refuse NaN.
            blank = "" if format.name in free_text else np.nan
            values = typed_values(format, column.levels) if format.origin else column.levels
            series = pd.Series(np.array([*values, blank], object)[column.values], dtype=object)
            series = series if origin.dtype == "object" else series.infer_objects()
        else:
            series = _quantities(column, origin.dtype)
        columns[origin.label] = _cast(series, origin, is_text=column.kind == "string")
    return pd.DataFrame(columns, index=range(len(rows)))


def _quantities(column: Column, dtype: str) -> pd.Series:
    series = pd.Series(column.values)
    if column.kind == "time" or dtype.startswith("timedelta"):
        return pd.to_timedelta(series, unit="s")
    if column.kind != "date":
        return series
    dates = pd.to_datetime((series * 1e6).round(), unit="us")
    zone = getattr(pd.api.types.pandas_dtype(dtype), "tz", None) if dtype.startswith("datetime") else None
    return dates if zone is None else dates.dt.tz_localize("UTC").dt.tz_convert(zone)


def _cast(series: pd.Series, origin: Origin, is_text: bool) -> Any:
    """In the origin's dtype, unless that cannot hold these values, as int64 cannot hold 2.5 or a blank."""
    if not origin.dtype or (holds_text(origin) and not is_text):
        return series
    if origin.dtype == "category":
        categories = list(dict.fromkeys([*origin.categories, *series.dropna().unique()]))
        return series.astype(pd.CategoricalDtype(categories, origin.ordered))
    try:
        cast = series.astype(origin.dtype)
    except (TypeError, ValueError, OverflowError):
        return series
    if cast.dtype.kind not in "biu":
        return cast
    return cast if cast.astype(float).equals(series.astype(float)) else series
