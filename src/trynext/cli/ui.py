"""trynext ui: MLflow's pages for this project's runs."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from trynext.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, help="the port on 127.0.0.1 (default: 5000)")


def run(arguments: Namespace) -> None:
    from trynext.pipeline.mlflow.relocation import follow_move
    from trynext.pipeline.mlflow.tracking import current_store

    store = current_store()
    if store.artifacts is None:
        print("MLFLOW_TRACKING_URI names a server, which has its own pages: open them in a browser.")
        return
    if not store.uri and not Path(store.root, "mlflow.db").is_file():
        raise InputError(
            f"{store.root} holds no mlflow.db. Go to the folder where you ran `trynext run` or `dvc repro`."
        )
    if not store.uri:
        follow_move(store)
    print(
        f"The runs will be at http://127.0.0.1:{arguments.port} in a few seconds. Ctrl-C stops.", flush=True
    )
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--backend-store-uri", store.address]
    command += ["--host", "127.0.0.1", "--port", str(arguments.port), "--workers", "1"]
    os.chdir(store.root)
    # Four workers and the job runners, which nothing here uses, would take 2.5 GB.
    os.execve(sys.executable, command, {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})
