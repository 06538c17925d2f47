"""Predictions by the user's own fitted model: any object with `predict`, or a function of a DataFrame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trynext.arrays import Array
from trynext.data.readers.origins import typed_values
from trynext.data.table import Column, Table
from trynext.errors import InputError
from trynext.features.columns import is_free_text
from trynext.formatting import listed
from trynext.pipeline.evaluating.given import array_output, target_labels
from trynext.pipeline.evaluating.source import Answers, Source, table_from
from trynext.settings import Settings
from trynext.tasks.evaluating.outputs import Output

# Where scikit-learn, XGBoost, CatBoost and LightGBM keep the names of the columns that they were fitted to.
_NAMES = ("feature_names_in_", "feature_names", "feature_names_", "feature_name")


def _fitted_names(model: Any) -> list[Any]:
    found: Any = next((names for key in _NAMES if (names := getattr(model, key, None)) is not None), [])
    return list(found() if callable(found) else found)


def _series(column: Column, like: pd.Series) -> pd.Series:
    """Other values, in the dtype of `like` if it can hold them."""
    values = column.values
    if column.kind == "string":
        values = np.array([*typed_values(column.format, column.levels), np.nan], object)[values]
    series = pd.Series(values, like.index)
    if column.kind == "time":
        return pd.to_timedelta(series, unit="s")
    if like.dtype.kind in "iub" and column.kind == "number" and (values != values.round()).any():
        return series
    try:
        return series.astype(like.dtype)
    except (TypeError, ValueError):
        return series


class OwnPredictions(Source):
    def __init__(self, model: Any, labels: Sequence[str] = ()) -> None:
        # An XGBoost Booster's `predict` takes only a DMatrix.
        methods = (getattr(model, name, None) for name in ("predict_proba", "inplace_predict", "predict"))
        method = next(filter(None, methods), model)
        if not callable(method):
            raise InputError(
                f"The model is a {type(model).__name__}, which has no `predict`. Give a fitted model, a"
                " function of a DataFrame or a run folder, or give its output as predictions=."
            )
        self.model, self.method, self.name = model, method, getattr(model, "__name__", type(model).__name__)
        classes = getattr(model, "classes_", None)
        self.labels = tuple(labels) or tuple(map(str, () if classes is None else classes))

    def _selections(self, frame: pd.DataFrame, table: Table, settings: Settings) -> Iterator[Any]:
        """What to index the frame by to get the model's input, likeliest first."""
        data = settings.data
        labels = {
            name: (column.format.origin.label if column.format.origin else name)
            for name, column in table.columns.items()
        }
        inputs = [
            label for name, label in labels.items() if name not in (data.target, data.weight, *data.drop)
        ]
        if names := _fitted_names(self.model):
            own = {str(label).replace(" ", "_"): label for label in frame.columns} | {
                c: c for c in frame.columns
            }
            if all(name in own for name in names):
                yield [own[name] for name in names]
                return
            if len(missing := [str(name) for name in names if name not in own]) < len(names):
                raise InputError(f"The frame has no column {listed(missing)}, which the model needs. Add it.")
        yield inputs
        roles = [
            labels.get(str(name)) for name in (settings.split.group, settings.split.time, *settings.errors.by)
        ]
        if (fewer := [label for label in inputs if label not in roles]) != inputs:
            yield fewer
        # A text pipeline takes one column, and no frame.
        texts = [label for name, label in labels.items() if label in inputs and table[name].kind == "string"]
        free = [label for name, label in labels.items() if label in texts and is_free_text(table[name])]
        if len(only := free or texts) == 1:
            yield only[0]

    def _answer(self, method: Callable[[Any], Any], labels: Sequence[str], inputs: Any) -> Output:
        try:
            values = method(inputs)
        except Exception as error:
            raise InputError(
                f"{self.name} could not predict for the frame ({type(error).__name__}: {error}). It must be"
                " fitted. List the columns that it does not take in data.drop, or give its output as"
                " predictions=."
            ) from error
        return array_output(self.name, values, len(inputs), labels)

    def read(self, data: Any, settings: Settings, is_reference: bool = False) -> Answers:
        frame = data.to_pandas() if hasattr(data, "to_pandas") else data
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                "A model of your own is given the data as it is. Pass a DataFrame, and not a file."
            )
        table, errors = table_from(frame, settings), []
        answer = partial(self._answer, self.method, self.labels or target_labels(table, settings))
        for selection in self._selections(frame, table, settings):
            try:
                output = answer(frame[selection])
                break
            except InputError as error:
                errors.append(error)
        else:
            raise errors[0]

        def ask(rows: Array, changed: Mapping[str, Column]) -> Output:
            some = frame.iloc[rows].copy()
            for name, column in changed.items():
                label = origin.label if (origin := table[name].format.origin) else name
                if (
                    column.kind == "string" or some[label].dtype.kind in "iufbm"
                ):  # numbers in text stay as spelled
                    some[label] = _series(column, some[label])
            return answer(some[selection])

        has_rule = len(output.columns) == 2 and all(
            hasattr(self.model, m) for m in ("predict", "predict_proba")
        )
        decisions = (
            self._answer(self.model.predict, (), frame[selection]) if has_rule and not is_reference else None
        )
        return Answers(table, [output], ask, decisions)
