"""Opening MLflow's store: a new database safely among parallel jobs, and a server without a long wait."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import LifecycleStage
from mlflow.exceptions import MlflowException

from trynext.pipeline.tracking_messages import Store

_USERS_VARIABLES = dict(os.environ)
# Without this tag the UI opens an experiment on its pages for language models, where no run is listed.
_FOR_MODEL_TRAINING = {"mlflow.experimentKind": "custom_model_development"}


def _be_patient(seconds: int, retries: int) -> None:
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
    if store.address.startswith("sqlite"):
        database = Path(sqlalchemy.make_url(store.address).database or "")
        if not database.exists():
            _create(database)
    elif store.address.startswith(("postgresql", "mysql", "mssql")):
        sqlalchemy.create_engine(store.address).connect().close()  # MLflow would retry for minutes
    return MlflowClient(store.address)


def experiment_id(client: MlflowClient, store: Store, name: str) -> str:
    """A run's first request, so a server that is down is given up here. Uploads may then take longer."""
    _be_patient(seconds=5, retries=0)
    experiment = client.get_experiment_by_name(name)
    _be_patient(seconds=60, retries=2)
    if experiment is None:
        try:
            return client.create_experiment(name, store.artifacts, _FOR_MODEL_TRAINING)
        except MlflowException:
            if (experiment := client.get_experiment_by_name(name)) is None:  # else a parallel job made it
                raise
    if experiment.lifecycle_stage == LifecycleStage.DELETED:
        raise MlflowException(f"the experiment {name!r} was deleted. Restore it, or set track.experiment.")
    return experiment.experiment_id
