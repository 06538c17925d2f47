"""Artifacts follow a project that was moved or copied.

MLflow stores absolute paths and has no call that changes them, so this updates its database.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from trynext.pipeline.mlflow.messages import EXPERIMENT_TAG, Store

_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_LOCATIONS = """
    SELECT DISTINCT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id)
    WHERE key = ? AND value = ? AND artifact_location LIKE 'file:%/mlruns' AND artifact_location != ?
"""


def _came_from(old: Path, new: Path, runs: list[str]) -> bool:
    """Otherwise `old` belongs to another project, which shares the database."""
    return not old.exists() or any((new / run).exists() for run in runs)


def follow_move(store: Store) -> None:
    database, new = Path(store.root, "mlflow.db"), Path(store.root, "mlruns")
    if not database.is_file():
        return
    with closing(sqlite3.connect(database)) as connection, connection:
        for (uri,) in connection.execute(_LOCATIONS, (*EXPERIMENT_TAG, new.as_uri())).fetchall():
            old = Path(url2pathname(urlsplit(uri).path))
            runs = connection.execute("SELECT run_uuid FROM runs WHERE instr(artifact_uri, ?) = 1", [uri])
            if not _came_from(old, new, [run for (run,) in runs]):
                continue
            for table, column in _PATH_COLUMNS:
                connection.executemany(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                    f" WHERE instr({column} || '/', :old || '/') = 1",
                    [{"old": uri, "new": new.as_uri()}, {"old": str(old), "new": str(new)}],
                )
