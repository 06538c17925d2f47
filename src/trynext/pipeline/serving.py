"""A run's model as an MLflow pyfunc that answers as `trynext predict` does."""

import base64
import io
import json
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import Outcome, Predictor, Training
from trynext.contracts.table import Column, Table
from trynext.pipeline.tracking_messages import Served
from trynext.report.digest import last
from trynext.saved.folder import load_model

EXAMPLE_ROWS = 3
_OUTPUT_TYPES = {"f": "double", "i": "long", "b": "boolean"}


def _cells(column: Column) -> list[Any]:
    cells = column.values.tolist() if column.kind == "number" else column.texts()
    return [None if blank else cell for cell, blank in zip(cells, column.blank, strict=True)]


def _blank_photo() -> str:
    from PIL import Image

    Image.new("RGB", (64, 32), "white").save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


def signature_of(outcomes: Mapping[str, Outcome]) -> Served | None:
    """None for a run that trained nothing."""
    if not (training := last(outcomes, Training)):
        return None
    if not isinstance(training.predictor, Predictor):
        return Served({"photo": "string"}, {"words": "string"}, {"photo": [_blank_photo()]}, extras="[ocr]")
    tables = (outcome.table for outcome in outcomes.values() if hasattr(outcome, "table"))
    return table_signature(training.predictor, next(tables))


def table_signature(predictor: Predictor, table: Table) -> Served:
    """Inputs may be of any type, as in a file: MLflow would refuse `7` for a double, or make "7.0" of it."""
    example = table.take(slice(EXAMPLE_ROWS))
    names = [form.name for form in predictor.formats]
    answers = predictor.predict(example).columns
    return Served(
        inputs=dict.fromkeys(names, "any"),
        outputs={name: _OUTPUT_TYPES.get(values.dtype.kind, "string") for name, values in answers.items()},
        example={name: _cells(example[name]) for name in names},
    )


def _keep_csv_as_text(names: list[str]) -> None:
    """Have MLflow's server hand over the cells of a CSV request for these columns as they were sent.

    Its own parser makes a blank of the category `NA` and 7 of the code `007` before any model sees
    them, and has no option against that.
    """
    import pandas as pd
    from mlflow.pyfunc import scoring_server

    theirs = scoring_server.parse_csv_input

    def parse(csv_input: Any, schema: Any = None) -> Any:
        if schema is None or schema.input_names() != names:
            return theirs(csv_input, schema)
        try:
            return pd.read_csv(csv_input, dtype=str, na_filter=False, index_col=False)
        except ValueError as error:
            raise _refusal(f"The request is not CSV: {error}") from error

    scoring_server.parse_csv_input = parse


def _refusal(message: str) -> Exception:
    from mlflow.exceptions import MlflowException

    return MlflowException.invalid_parameter_value(message)


class TableModel:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        _keep_csv_as_text([form.name for form in predictor.formats])

    def predict(self, frame: Any, params: Any = None) -> Any:
        import pandas as pd

        from trynext.tables.frames import from_frame

        try:
            answers = self.predictor.predict(from_frame(frame, self.predictor.formats)).columns
        except InputError as error:
            raise _refusal(str(error)) from error
        return pd.DataFrame({name: np.asarray(values) for name, values in answers.items()}, index=frame.index)


class PhotoModel:
    """Takes photos in base64, and gives each one's words as the JSON that `trynext read --jsonl` prints."""

    def __init__(self, reader: Any) -> None:
        self.reader = reader

    def _words(self, photo: str) -> str:
        with TemporaryDirectory() as folder:
            file = Path(folder, "photo")
            try:
                file.write_bytes(base64.b64decode(photo))
                words = self.reader.read(file)
            except (TypeError, ValueError) as error:
                raise _refusal(f"Give each photo as the base64 of an image file. {error}") from error
        return json.dumps([word.to_json() | {"conf": round(word.confidence, 3)} for word in words])

    def predict(self, frame: Any, params: Any = None) -> Any:
        return frame["photo"].map(self._words).to_frame("words")


def _load_pyfunc(path: str) -> TableModel | PhotoModel:
    """MLflow calls this by name. A model that holds the user's own code opens only on their word."""
    model = load_model(Path(path), trust=os.environ.get("TRYNEXT_TRUST_MODEL") == "1")
    return TableModel(model) if isinstance(model, Predictor) else PhotoModel(model)
