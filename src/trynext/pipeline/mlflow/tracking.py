"""Recording a finished run in MLflow.

Importing MLflow and opening its database take as long as fitting a small table. So a second process
does that meanwhile, then writes every run of this one, and MLflow is never imported here.
"""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress

import msgspec

from trynext.pipeline.mlflow.messages import CLOSING_SECONDS, Entry, Receipt, Request, Store
from trynext.pipeline.project import tracking_root
from trynext.settings import Settings

# One for each server, since a writer takes that server's credentials from the environment as it starts.
_writers: dict[str, subprocess.Popen] = {}
_exchange = threading.Lock()  # held from a request to its receipt


class TrackingError(Exception):
    """MLflow did not record a run."""


def current_store() -> Store:
    names = ("TRACKING_URI", "EXPERIMENT_NAME", "EXPERIMENT_ID")
    return Store(str(tracking_root()), *(os.environ.get(f"MLFLOW_{name}", "") for name in names))


@atexit.register
def stop() -> None:
    """End the writers. Each has a moment to close its open runs, which a frozen server would not allow."""
    while _writers:
        _, writer = _writers.popitem()
        writer.terminate()
        try:
            with suppress(subprocess.TimeoutExpired):
                writer.wait(CLOSING_SECONDS)
        finally:
            writer.kill()
            writer.wait()


def _send(request: Request) -> subprocess.Popen:
    if request.store.uri not in _writers:
        # -P keeps the user's own modules out of its imports. In a session of its own, it outlives a killed
        # job just long enough to close the run that it is writing.
        _writers[request.store.uri] = subprocess.Popen(
            [sys.executable, "-P", "-m", "trynext.pipeline.mlflow.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
    writer = _writers[request.store.uri]
    assert writer.stdin
    with suppress(BrokenPipeError), open(writer.stdin.fileno(), "wb", closefd=False) as pipe:
        pipe.write(msgspec.json.encode(request) + b"\n")  # if it has died, the missing receipt says so
    return writer


def start() -> None:
    """Start loading MLflow and opening its database, without waiting for either."""
    if (store := current_store()).uri not in _writers:
        with _exchange:
            _send(Request(store))


def prepare(settings: Settings) -> None:
    if settings.track.enabled:
        start()


def submit(entry: Entry) -> str:
    """Wait until `entry` is written, and give MLflow's id for its run."""
    store = current_store()
    with _exchange:
        try:
            writer = _send(Request(store, entry))
            assert writer.stdout
            line = writer.stdout.readline()
        except BaseException:
            stop()  # or the next entry would get this one's receipt
            raise
        if not line:
            _writers.pop(store.uri, None)
            raise TrackingError(f"the process that writes to MLflow ended with status {writer.wait()}")
    receipt = msgspec.json.decode(line, type=Receipt)
    if receipt.error:
        raise TrackingError(receipt.error)
    if receipt.warning:
        print(f"trynext: {receipt.warning}", file=sys.stderr)
    return receipt.run_id
