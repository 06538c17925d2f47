"""Opening MLflow's store: a new database safely among parallel jobs, and a server without a long wait."""

import os
import sqlite3
from contextlib import closing, suppress
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, LifecycleStage
from mlflow.exceptions import MlflowException

from trynext.pipeline.mlflow.messages import DATABASES, EXPERIMENT_TAG, Store
from trynext.pipeline.mlflow.relocation import follow_move

_USERS_VARIABLES = dict(os.environ)
_PLUGINS = {"azureml": "azureml-mlflow", "arn": "sagemaker-mlflow"}


def limit_requests(seconds: int = 5, retries: int = 0) -> None:
    """MLflow's own 7 retries of 2 minutes each would hold a finished job for a quarter of an hour."""
    for name, value in (("TIMEOUT", seconds), ("MAX_RETRIES", retries)):
        variable = f"MLFLOW_HTTP_REQUEST_{name}"
        os.environ[variable] = _USERS_VARIABLES.get(variable, str(value))


def _unsynced(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA synchronous=OFF")


def _build(database: Path) -> None:
    """MLflow builds its schema in hundreds of commits. They go to a draft that waits for no disk.

    The database appears whole or not at all, so that no job meets one that is half migrated.
    """
    with TemporaryDirectory() as drafts:
        draft = Store(drafts, "")
        sqlalchemy.event.listen(sqlalchemy.Engine, "connect", _unsynced)
        try:
            MlflowClient(draft.address)
        finally:
            sqlalchemy.event.remove(sqlalchemy.Engine, "connect", _unsynced)
        copy = Path(f"{database}.new")
        with (
            closing(sqlite3.connect(Path(drafts, "mlflow.db"))) as built,
            closing(sqlite3.connect(copy)) as kept,
        ):
            built.backup(kept)
        copy.replace(database)


def _create(database: Path) -> None:
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock := Path(f"{database}.lock")):
        if not database.exists():
            _build(database)
    with suppress(OSError):  # whoever takes the lock from now on finds the database, and does nothing
        lock.unlink()


def connect(store: Store) -> MlflowClient:
    if store.scheme == "sqlite":
        database = Path(sqlalchemy.make_url(store.address).database or "")
        if not database.exists():
            _create(database)
        elif database.resolve().parent == Path(store.root):
            follow_move(store)
    elif store.scheme in DATABASES:
        sqlalchemy.create_engine(store.address).connect().close()  # MLflow would retry for minutes
    elif store.scheme in _PLUGINS.keys() - entry_points(group="mlflow.tracking_store").names:
        raise MlflowException(
            f"{store.scheme}: addresses need the package {_PLUGINS[store.scheme]}. Install it."
        )
    return MlflowClient(store.address)


def _named(client: MlflowClient, store: Store, name: str) -> Experiment:
    if experiment := client.get_experiment_by_name(name):
        return experiment
    try:
        return client.get_experiment(client.create_experiment(name, store.artifacts, dict([EXPERIMENT_TAG])))
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):  # a parallel run made it
            return experiment
        raise


def experiment_id(client: MlflowClient, store: Store, name: str | None) -> str:
    """`name` comes before MLflow's variables, as `mlflow.set_experiment` does."""
    if name or not store.experiment_id:
        experiment = _named(client, store, name or store.experiment_name or "trynext")
    else:
        experiment = client.get_experiment(store.experiment_id)
        if store.experiment_name not in ("", experiment.name):
            raise MlflowException(
                "MLFLOW_EXPERIMENT_ID and MLFLOW_EXPERIMENT_NAME name different experiments. Unset one."
            )
    if experiment.lifecycle_stage == LifecycleStage.DELETED:
        raise MlflowException(
            f"the experiment {experiment.name!r} was deleted. Restore it, or set track.experiment."
        )
    return experiment.experiment_id
