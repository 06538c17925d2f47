"""A sweep records its jobs itself, as they end.

Launchers kill a job together with its child processes, which would leave its MLflow run open.
"""

import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec

from trynext.pipeline.launch import add_timings, failure_told
from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow.messages import Entry
from trynext.pipeline.publishing import replace_text

POLL_SECONDS = 0.2


def hand_over(entry: Entry, store: Path) -> None:
    replace_text(store / f"{Path(entry.folder).name}.entry", msgspec.json.encode(entry).decode())


@contextmanager
def recording(store: Path) -> Iterator[None]:
    """Record what is handed over to `store`. The end of the block waits for that, unless interrupted."""
    ended, interrupted = threading.Event(), threading.Event()

    def record_all() -> None:
        last_round = False
        while not last_round:
            last_round = ended.wait(POLL_SECONDS)
            for path in sorted(store.glob("*.entry"), key=lambda path: int(path.stem)):
                if interrupted.is_set():
                    return
                entry = msgspec.json.decode(path.read_bytes(), type=Entry)
                path.unlink()
                start = time.perf_counter()
                with failure_told(Path(entry.folder)):
                    tracking.submit(entry)
                add_timings(Path(entry.folder), {"track": round(time.perf_counter() - start, 3)})

    with ThreadPoolExecutor(1) as thread:
        recorded = thread.submit(record_all)
        try:
            try:
                yield
            finally:
                ended.set()
                if not isinstance(sys.exception(), KeyboardInterrupt):
                    recorded.result()
        except KeyboardInterrupt:
            interrupted.set()
            tracking.stop()
            raise
