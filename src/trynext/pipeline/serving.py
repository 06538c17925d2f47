"""A run's model as an MLflow pyfunc that answers as `trynext predict` does."""

import base64
import io
import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import Outcome, Predictor, Training
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import Column, Table
from trynext.pipeline.tracking_messages import Served
from trynext.report.digest import last
from trynext.saved.folder import load_model

EXAMPLE_ROWS = 3
_LOG = logging.getLogger("trynext")
_OUTPUT_TYPES = {"f": "double", "i": "long", "b": "boolean"}


def _cells(column: Column) -> list[Any]:
    if column.kind == "string":
        return column.texts()
    cells = column.values.tolist() if column.kind == "number" else column.texts()
    if column.format.unit == "%":
        cells = [f"{cell:.10g}%" for cell in cells]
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
    """Inputs may be of any type, as in a file, unless MLflow would then lose some of their values."""
    from trynext.pipeline.served_inputs import csv_losses

    example = table.take(slice(EXAMPLE_ROWS))
    names = [form.name for form in predictor.formats]
    strings = {name for name, loss in csv_losses(predictor).items() if loss.needs_string_type}
    answers = predictor.typed(predictor.predict(example).columns)
    return Served(
        inputs={name: "string" if name in strings else "any" for name in names},
        outputs={name: _OUTPUT_TYPES.get(values.dtype.kind, "string") for name, values in answers.items()},
        example={name: _cells(example[name]) for name in names},
    )


@contextmanager
def _bad_input_as_400() -> Iterator[None]:
    from mlflow.exceptions import MlflowException

    try:
        yield
    except InputError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from error


def _strings(schema: Any) -> set[str]:
    return {column["name"] for column in schema.to_dict() if column["type"] == "string"}


class TableModel:
    def __init__(self, predictor: Predictor, signature: Any) -> None:
        from trynext.pipeline.served_inputs import csv_losses

        self.predictor, self.losses = predictor, csv_losses(predictor)
        self.strings = _strings(signature.inputs)
        self.typed = "prediction" not in _strings(signature.outputs)

    def predict(self, frame: Any, params: Any = None) -> Any:
        from trynext.pipeline.applying import predict_frame
        from trynext.pipeline.served_inputs import restored

        with _bad_input_as_400():
            frame = restored(frame, self.losses, self.strings)
            return predict_frame(self.predictor, frame, Read(), _LOG.warning, typed=self.typed)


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
                raise InputError(f"Give each photo as the base64 of an image file. {error}") from error
        return json.dumps([word.to_json() | {"conf": round(word.confidence, 3)} for word in words])

    def predict(self, frame: Any, params: Any = None) -> Any:
        from trynext.pipeline.served_inputs import as_rows

        with _bad_input_as_400():
            return as_rows(frame)["photo"].map(self._words).to_frame("words")


def _load_pyfunc(path: str) -> TableModel | PhotoModel:
    """MLflow calls this by name. A model that holds the user's own code opens only on their word."""
    model = load_model(Path(path), trust=os.environ.get("TRYNEXT_TRUST_MODEL") == "1")
    if not isinstance(model, Predictor):
        return PhotoModel(model)
    from mlflow.models import Model

    logged = next(folder for folder in Path(path).absolute().parents if (folder / "MLmodel").is_file())
    return TableModel(model, Model.load(logged).signature)
