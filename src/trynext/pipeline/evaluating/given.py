"""Predictions that were made elsewhere: columns of the table or, in Python, arrays beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from trynext.data.readers.names import as_spelled, name_key
from trynext.data.table import Table
from trynext.errors import InputError
from trynext.formatting import counted, listed
from trynext.pipeline.evaluating.source import Answers, Source, number_column, table_from
from trynext.settings import Settings
from trynext.tasks.evaluating.outputs import Output, named_class


def _headings(word: str, columns: Sequence[str]) -> tuple[str, ...]:
    """Of a column's name, a pattern such as `p_*`, or names with commas between them."""
    if name_key(word) not in map(name_key, columns):
        if "*" in word and (found := [name for name in columns if fnmatchcase(name, word)]):
            return tuple(found)
        if "," in word:
            return as_spelled(word.split(","), columns, "--prediction")
    return as_spelled([word], columns, "--prediction")


def target_labels(table: Table, settings: Settings) -> Sequence[str]:
    """In scikit-learn's order."""
    if (column := table.columns.get(str(settings.data.target))) is None:
        return ()
    levels = column.as_labels().levels
    return sorted(levels) if column.kind == "string" else levels


def _are_one_model(outputs: Sequence[Output], labels: Sequence[str]) -> bool:
    """Whether the columns are each a class's probability: named after the classes, and adding up to 1."""
    columns = [output.single for output in outputs]
    if len(columns) < 2 or any(column is None or column.kind != "number" for column in columns):
        return False
    if len(columns) < len(labels) or not set(labels) <= {
        named_class(output.name, labels) for output in outputs
    }:
        return False
    totals = sum(column.values[:1000] for column in filter(None, columns))
    return len(labels) > 2 or bool(np.mean(np.abs(totals - 1) < 0.02) > 0.9)


def array_output(name: str, values: Any, rows: int, labels: Sequence[Any]) -> Output:
    """`labels` name the columns of a matrix that has no headings."""
    import pandas as pd

    from trynext.data.readers.frames import from_frame

    headings = list(values.columns) if hasattr(values, "columns") else None
    try:
        array = values if isinstance(values, pd.Series) else np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The predictions {name!r} are no array ({error}). Give one for each row."
        ) from error
    if array.ndim not in (1, 2) or len(array) != rows:
        found = (
            counted(len(array), "value" if array.ndim == 1 else "row")
            if array.ndim in (1, 2)
            else f"shape {array.shape}"
        )
        raise InputError(
            f"The predictions {name!r} have {found}, and the table has {counted(rows, 'row')}. The lengths"
            " must match: give one prediction for each row, in the table's order."
        )
    if array.ndim == 1 or array.shape[1] == 1:
        series = array if isinstance(array, pd.Series) else pd.Series(array.reshape(-1))
        if series.dtype.kind == "f":
            return Output(name, {name: number_column(name, series.to_numpy(float, na_value=np.nan))})
        column = from_frame(series.to_frame("prediction"))["prediction"]
        return Output(name, {name: column})
    if headings is None or headings == list(range(array.shape[1])):
        headings = list(labels)
        if len(headings) != array.shape[1]:
            raise InputError(
                f"The predictions {name!r} have {array.shape[1]:,} columns, and the target has"
                f" {len(labels):,} different values. Give one column, or name the class of each with"
                " labels=[...]."
            )
    try:
        matrix = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The probabilities {name!r} are not all numbers ({error}). Correct them."
        ) from error
    return Output(name, {str(h): number_column(str(h), matrix[:, k]) for k, h in enumerate(headings)})


def _check_order(name: str, values: Any, frame: Any) -> None:
    if not (hasattr(values, "iloc") and hasattr(frame, "iloc")) or values.index.equals(frame.index):
        return
    if len(values) == len(frame) and set(values.index) == set(frame.index):
        raise InputError(
            f"The predictions {name!r} have the frame's index in another order. Align them with"
            " .reindex(frame.index) or, if they are in the frame's order already, give .to_numpy()."
        )


class GivenPredictions(Source):
    def __init__(self, given: Mapping[str, Any], labels: Sequence[str] = ()) -> None:
        """`given` holds, for each model, the words that name its columns, or its array."""
        self.given, self.labels = given, tuple(labels)

    def _outputs(self, table: Table, data: Any, settings: Settings, is_reference: bool) -> list[Output]:
        outputs, labels = [], self.labels or target_labels(table, settings)
        columns = [name for name in table.columns if name != settings.data.target]
        for name, given in self.given.items():
            if isinstance(given, str):
                if name_key(given) == name_key(str(settings.data.target)) and given not in columns:
                    raise InputError(f"{given!r} is the target. Name the column of the predictions.")
                try:
                    outputs.append(Output(name, {each: table[each] for each in _headings(given, columns)}))
                except InputError:
                    if not is_reference:
                        raise
            elif not is_reference:
                _check_order(name, given, data)
                outputs.append(array_output(name, given, len(table), labels))
        return outputs

    def read(self, data: Any, settings: Settings, is_reference: bool = False) -> Answers:
        table = table_from(data, settings)
        outputs = self._outputs(table, data, settings, is_reference)
        named = [output for output in outputs if isinstance(self.given[output.name], str)]
        taken = {heading for output in named for heading in output.columns}
        if clash := sorted(taken & {settings.data.weight, settings.split.group, settings.split.time}):
            raise InputError(
                f"{listed(list(map(str, clash)))} has another role too. Name the predictions' own."
            )
        if len(named) == len(outputs) and _are_one_model(outputs, target_labels(table, settings)[:1001]):
            columns = {heading: column for output in outputs for heading, column in output.columns.items()}
            outputs = [Output(", ".join(columns), columns)]
        kept = {
            name: column
            for name, column in table.columns.items()
            if name not in taken - {*settings.errors.by}
        }
        return Answers(replace(table, columns=kept), outputs)
