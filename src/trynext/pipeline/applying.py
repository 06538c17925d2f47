"""A saved model applied to a table. The command line, Python and the model server all call this."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from trynext.data.readers.reading import copy_of, read_chunks
from trynext.data.table import Table
from trynext.diagnostics.shift.gross import ShiftWatch
from trynext.errors import InputError
from trynext.formatting import counted, input_heading
from trynext.settings.reading import ReadSettings
from trynext.tasks.predictor import NO_EXTRAS, Extras, Predictor

if TYPE_CHECKING:
    import pandas as pd

Note = Callable[[str], None]


def _chunks(predictor: Predictor, data: Any, options: ReadSettings, copied: Sequence[str]) -> Iterator[Table]:
    if isinstance(data, str | os.PathLike):
        options = replace(options, every_row=options.every_row is not False)
        return read_chunks(os.fspath(data), options, predictor.formats, copied=copied)
    from trynext.data.readers.frames import from_frame

    return iter([from_frame(data, predictor.formats, options=options)])


def predict_chunks(
    predictor: Predictor,
    data: Any,
    options: ReadSettings,
    note: Note,
    *,
    typed: bool,
    copied: Sequence[str] = (),
    extras: Extras = NO_EXTRAS,
) -> Iterator[dict[str, Any]]:
    """One answer for each row of a DataFrame or a file, after the `copied` columns of a file.

    Classes are in the target's own type if `typed`, and otherwise in the user's spelling.
    """
    rows, oddities = 0, Counter[str]()
    watch = ShiftWatch(getattr(predictor, "encoder", None))
    for chunk in _chunks(predictor, data, options, copied):
        for text in chunk.notes:
            note(text)
        predictions = predictor.predict(chunk)
        columns = predictor.typed(predictions.columns) if typed else predictions.columns
        columns = columns | predictor.extra_columns(chunk, predictions, extras)
        yield {input_heading(name, columns): chunk[copy_of(name)] for name in copied} | columns
        rows += len(chunk)
        oddities.update(predictions.oddities)
        watch.add(chunk)
    if rows == 0 and isinstance(data, str | os.PathLike):
        raise InputError(f"{Path(data).name or data} has no rows to predict for.")
    if shifts := watch.found():
        from trynext.report.shift import gross_shift_warning

        note(gross_shift_warning(shifts))
    for oddity, count in oddities.items():
        note(f"{counted(count, 'row')} {oddity}.")


def predict_frame(
    predictor: Predictor,
    data: Any,
    options: ReadSettings,
    note: Note,
    *,
    typed: bool = True,
    extras: Extras = NO_EXTRAS,
) -> "pd.DataFrame":
    """All the answers, with the index of `data` if it is a pandas DataFrame."""
    import pandas as pd

    chunks = list(predict_chunks(predictor, data, options, note, typed=typed, extras=extras))
    columns = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    return pd.DataFrame(columns, index=data.index if isinstance(data, pd.DataFrame) else None)
