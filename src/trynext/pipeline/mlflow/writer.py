"""Writing one run to MLflow, within its limits on keys and values."""

import json
import os
import re
import shutil
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import mlflow.pyfunc
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, Metric, Param
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema
from packaging.requirements import Requirement

import trynext
from trynext.pipeline.mlflow.messages import Entry, Receipt, Served, Store
from trynext.pipeline.mlflow.store import experiment_id, limit_requests

Value = TypeVar("Value")

LONGEST_KEY, LONGEST_VALUE = 240, 6000
RESULTS = (
    "report.html", "metrics.json", "selection.json", "diagnosis.json", "ceiling.json", "settings.yaml",
    "suspects.csv", "steps.json", "tables/*.csv",
)  # fmt: skip
# The packages whose versions can change what a model answers.
PINNED = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "lightgbm")

os.environ.setdefault("MLFLOW_UV_AUTO_DETECT", "false")  # else the folder's uv.lock joins the model


def safe_keys(values: Mapping[str, Value]) -> dict[str, Value]:
    """The same values under distinct keys that MLflow takes: one bad key would lose a whole batch."""
    safe: dict[str, Value] = {}
    for key, value in values.items():
        parts = re.sub(r"[^\w./ -]", "_", key)[:LONGEST_KEY].split("/")
        name = stem = "/".join(re.sub(r"^\.|^$", "_", part) for part in parts)
        count = 1
        while name in safe:
            count += 1
            name = f"{stem}_{count}"
        safe[name] = value
    return safe


def _shortened(values: Mapping[str, str]) -> dict[str, str]:
    return {
        k: v if len(v) <= LONGEST_VALUE else v[: LONGEST_VALUE - 1] + "…"
        for k, v in safe_keys(values).items()
    }


def requirements(own: metadata.Distribution, extras: str) -> tuple[list[str], list[str] | None]:
    """A model's requirements and code paths. An index may give the bare name trynext to another package."""
    pinned = [f"{name}=={metadata.version(name)}" for name in PINNED]
    if origin := json.loads(own.read_text("direct_url.json") or "{}"):
        vcs = origin.get("vcs_info")
        source = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
        return [f"trynext{extras} @ {source}", *pinned], None
    # The installer did not record where this copy came from, so the model carries it.
    needs = map(Requirement, own.requires or ())
    wanted = [need for need in needs if not need.marker or need.marker.evaluate({"extra": extras[1:-1]})]
    others = [f"{need.name}{need.specifier}" for need in wanted if need.name not in PINNED]
    return [*others, *pinned], [str(Path(trynext.__file__).parent)]


def _schema(columns: Mapping[str, str]) -> Schema:
    return Schema([ColSpec(AnyType() if kind == "any" else kind, name) for name, kind in columns.items()])


@contextmanager
def _closed(close: Callable[[Any], object], status: str) -> Iterator[None]:
    """Call `close` with `status` after the block, or with FAILED if that raises an error."""
    try:
        yield
    except Exception:
        limit_requests()  # the server may be the cause
        with suppress(Exception):
            close("FAILED")
        raise
    close(status)


@contextmanager
def _sigterm_deferred() -> Iterator[None]:
    received = []
    before = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
        for number in received:
            signal.raise_signal(number)


def _log_files(client: MlflowClient, run_id: str, folder: Path) -> None:
    with TemporaryDirectory() as gathered:
        for file in (file for pattern in RESULTS for file in folder.glob(pattern)):
            copy = gathered / file.relative_to(folder)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(file, copy)
        client.log_artifacts(run_id, gathered)


def _params(served: Served) -> ParamSchema | None:
    kinds = {bool: "boolean", float: "double"}
    specs = [ParamSpec(name, kinds[type(default)], default) for name, default in served.params.items()]
    return ParamSchema(specs) if specs else None


def _log_model(client: MlflowClient, experiment: str, run_id: str, folder: Path, served: Served) -> str:
    """The result says why the model was left out, if it was.

    `pyfunc.log_model` would also load the model, run it, and read back each of the run's metrics.
    """
    needed, code = requirements(metadata.distribution("trynext"), served.extras)
    try:
        model_id = client.create_logged_model(experiment, "model", source_run_id=run_id).model_id
    except MlflowException as error:
        if error.get_http_status_code() != 404:
            raise
        return "MLflow recorded the run without its model, which needs a server with MLflow 3. Upgrade it."
    with _closed(partial(client.finalize_logged_model, model_id), "READY"):
        with TemporaryDirectory() as saved:
            mlflow.pyfunc.save_model(
                saved,
                loader_module="trynext.pipeline.serving",
                data_path=str(folder),
                mlflow_model=Model(run_id=run_id, model_id=model_id),
                signature=ModelSignature(_schema(served.inputs), _schema(served.outputs), _params(served)),  # type: ignore[arg-type]
                input_example=pd.DataFrame(served.example),
                pip_requirements=needed,
                code_paths=code,
            )
            client.log_model_artifacts(model_id, saved)
        client.log_outputs(run_id, [LoggedModelOutput(model_id, step=0)])
    return ""


def _log_values(client: MlflowClient, run_id: str, entry: Entry) -> None:
    now = round(1000 * time.time())
    curves = safe_keys(entry.metrics).items()
    metrics = [Metric(key, value, now, step) for key, points in curves for step, value in points]
    params = [Param(key, value) for key, value in _shortened(entry.params).items()]
    client.log_batch(run_id, metrics, params, synchronous=True)
    if entry.params:
        client.log_dict(run_id, {"params": entry.params, "tags": entry.tags}, "parameters.json")
    for name, table in safe_keys(entry.tables).items():
        client.log_table(run_id, table, f"tables/{name}.json")


def write(client: MlflowClient, store: Store, entry: Entry, open_runs: dict[str, MlflowClient]) -> Receipt:
    """`open_runs` keeps the runs that the caller must close, should their job never do so."""
    experiment = experiment_id(client, store, entry.experiment)
    limit_requests(seconds=15, retries=1)  # the server is up, and uploads may take longer
    tags = _shortened({key: value for key, value in entry.tags.items() if value})
    start = round(1000 * (time.time() - entry.seconds))
    with _sigterm_deferred():  # a run whose id is not known could not be closed
        run_id = entry.run_id or client.create_run(experiment, start, tags, entry.name[:250]).info.run_id
        open_runs[run_id] = client

    def close(status: str) -> None:
        if entry.status != "RUNNING":
            client.set_terminated(run_id, status)
            del open_runs[run_id]

    warning = ""
    with _closed(close, entry.status):
        _log_values(client, run_id, entry)
        if entry.folder:
            _log_files(client, run_id, Path(entry.folder))
        if entry.model:
            warning = _log_model(client, experiment, run_id, Path(entry.folder, "model"), entry.model)
    return Receipt(run_id, warning=warning)
