"""Recording a finished run in MLflow.

Importing MLflow and opening its database take as long as fitting a small table. So a second process
does that meanwhile, then writes every run of this one, and MLflow is never imported here.
"""

import atexit
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings import Settings
from trynext.pipeline.project import tracking_root
from trynext.pipeline.tracking_messages import Entry, Receipt, Request, Store


class TrackingError(Exception):
    """MLflow did not record a run."""


def current_store() -> Store:
    return Store(str(tracking_root()), os.environ.get("MLFLOW_TRACKING_URI", ""))


def _stop(writer: subprocess.Popen) -> None:
    writer.terminate()
    writer.communicate()


@cache
def _writer(uri: str) -> subprocess.Popen:
    """One for each server, since it takes that server's credentials from the environment as it starts."""
    # -P keeps the user's own modules out of its imports. In a session of its own, it outlives a killed
    # job just long enough to close the run that it is writing.
    writer = subprocess.Popen(
        [sys.executable, "-P", "-m", "trynext.pipeline.tracking_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )
    atexit.register(_stop, writer)
    return writer


def _send(request: Request) -> subprocess.Popen:
    writer = _writer(request.store.uri)
    assert writer.stdin
    with suppress(BrokenPipeError), open(writer.stdin.fileno(), "wb", closefd=False) as pipe:
        pipe.write(msgspec.json.encode(request) + b"\n")  # if it has died, the missing receipt says so
    return writer


def prepare(settings: Settings) -> None:
    """Start loading MLflow and opening its database, without waiting for either."""
    if settings.track.enabled:
        _send(Request(current_store()))


def submit(entry: Entry) -> str:
    """Wait until `entry` is written, and give MLflow's id for its run."""
    writer = _send(Request(current_store(), entry))
    assert writer.stdout
    if not (line := writer.stdout.readline()):
        _writer.cache_clear()
        raise TrackingError(f"the process that writes to MLflow ended with status {writer.wait()}")
    receipt = msgspec.json.decode(line, type=Receipt)
    if receipt.error:
        raise TrackingError(receipt.error)
    return receipt.run_id


def record(
    settings: Settings,
    outcomes: Mapping[str, Outcome],
    folder: Path,
    name: str,
    tags: Mapping[str, str],
    seconds: float = 0,
) -> str | None:
    """Record the finished run in `folder`. The result is MLflow's id for it, or None if tracking is off."""
    if not settings.track.enabled:
        return None
    prepare(settings)
    from trynext.pipeline.tracking_entry import entry_of  # these imports overlap MLflow's

    return submit(entry_of(settings, outcomes, folder, name, tags, seconds))
