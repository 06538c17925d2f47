"""A run's model as an MLflow pyfunc that answers as `trynext predict` does."""

import base64
import io
import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trynext.data.table import Column, Table
from trynext.errors import InputError
from trynext.persistence.model_folder import load_model
from trynext.pipeline.mlflow.messages import Served
from trynext.report.digest import last
from trynext.settings.reading import ReadSettings
from trynext.tasks.outcomes import Outcome, Training
from trynext.tasks.predictor import NO_EXTRAS, Extras, Predictor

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
    """Inputs may be of any type, as in a file: MLflow would refuse `7` for a double, or make "7.0" of it."""
    example = table.take(slice(EXAMPLE_ROWS))
    names = [form.name for form in predictor.formats]
    answers = predictor.typed(predictor.predict(example).columns)
    return Served(
        inputs=dict.fromkeys(names, "any"),
        outputs={name: _OUTPUT_TYPES.get(values.dtype.kind, "string") for name, values in answers.items()},
        example={name: _cells(example[name]) for name in names},
        params={"interval": 0.0, "explain": False},  # MLflow needs a default, so 0 is no interval
    )


@contextmanager
def _bad_input_as_400() -> Iterator[None]:
    from mlflow.exceptions import MlflowException

    try:
        yield
    except InputError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from error


def _as_rows(frame: Any) -> Any:
    """The frame with one value in each cell. MLflow makes one row of lists of a JSON object of strings."""
    import pandas as pd

    lists = frame.iloc[0].to_dict() if len(frame) == 1 else {}
    if lists and all(isinstance(column, list) for column in lists.values()):
        if len(set(map(len, lists.values()))) > 1:
            raise InputError("The columns differ in length. Send one value for each row in every column.")
        frame = pd.DataFrame(lists)
    for name, cells in frame.items():
        if cells.dtype == object and any(map(pd.api.types.is_list_like, cells)):
            raise InputError(f"A cell of {name!r} holds several values. Send one value for each row.")
    return frame


class TableModel:
    def __init__(self, predictor: Predictor, signature: Any) -> None:
        self.predictor = predictor
        types = {column["name"]: column["type"] for column in signature.outputs.to_dict()}
        self.typed = types.get("prediction") != "string"

    def _answers(self, data: Any, extras: Extras = NO_EXTRAS) -> Any:
        from trynext.pipeline.applying import predict_frame

        return predict_frame(
            self.predictor, data, ReadSettings(), _LOG.warning, typed=self.typed, extras=extras
        )

    def predict(self, frame: Any, params: Any = None) -> Any:
        asked = params or {}
        with _bad_input_as_400():
            return self._answers(
                _as_rows(frame), Extras(asked.get("interval") or None, asked.get("explain", False))
            )

    def cells_of(self, path: str) -> Any:
        """A file's cells as they are spelled, under the model's names."""
        import pandas as pd

        from trynext.data.readers.reading import copy_of, read_chunks

        names = [form.name for form in self.predictor.formats]
        with _bad_input_as_400():
            chunks = list(
                read_chunks(path, ReadSettings(every_row=True), self.predictor.formats, copied=names)
            )
        return pd.DataFrame(
            {n: [cell for chunk in chunks for cell in chunk[copy_of(n)].texts()] for n in names}
        )

    def predict_csv(self, body: bytes) -> Any:
        with _bad_input_as_400(), TemporaryDirectory() as folder:
            (file := Path(folder, "request.csv")).write_bytes(body)
            return self._answers(file)


def _route_csv_requests(table_model: TableModel, logged: Any) -> None:
    """In MLflow's scoring server, give this model the bytes of its CSV requests."""
    # No public interface serves: the server calls pandas.read_csv before any code of the model, and a
    # signature sets only the dtypes. By then short rows are padded, a long first row has shifted every
    # column, and `NA` is a blank.
    if not (server := sys.modules.get("mlflow.pyfunc.scoring_server")):
        return
    original, original_parser = server.invocations, server.parse_csv_input

    def invocations(data: bytes, content_type: str, model: Any, input_schema: Any) -> Any:
        is_csv = content_type.lower().replace(" ", "") in ("text/csv", "text/csv;charset=utf-8")
        if not is_csv or model.metadata.model_uuid != logged.model_uuid:
            return original(data, content_type, model, input_schema)
        server.predictions_to_json(table_model.predict_csv(data), text := io.StringIO())
        return server.InvocationsResponse(text.getvalue(), 200, "application/json")

    def parse_csv_input(csv_input: Any, schema: Any = None) -> Any:  # for `mlflow models predict`
        is_file = isinstance(csv_input, str) or csv_input is sys.stdin
        if not is_file or schema != logged.signature.inputs:
            return original_parser(csv_input, schema)
        return table_model.cells_of("-" if csv_input is sys.stdin else csv_input)

    vars(server).update(invocations=invocations, parse_csv_input=parse_csv_input)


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
        with _bad_input_as_400():
            return _as_rows(frame)["photo"].map(self._words).to_frame("words")


def _load_pyfunc(path: str) -> TableModel | PhotoModel:
    """MLflow calls this by name. A model that holds the user's own code opens only on their word."""
    model = load_model(Path(path), trust=os.environ.get("TRYNEXT_TRUST_MODEL") == "1")
    if not isinstance(model, Predictor):
        return PhotoModel(model)
    from mlflow.models import Model

    logged = Model.load(next(up for up in Path(path).absolute().parents if (up / "MLmodel").is_file()))
    table_model = TableModel(model, logged.signature)
    _route_csv_requests(table_model, logged)
    return table_model
