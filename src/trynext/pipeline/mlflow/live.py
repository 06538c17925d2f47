"""An MLflow run that grows while a job goes on, such as online learning from a pipe."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue

from trynext.data.table import Table
from trynext.pipeline.mlflow.entry import source_tags
from trynext.pipeline.mlflow.messages import Curves, Entry
from trynext.pipeline.mlflow.tracking import TrackingError, stop, submit
from trynext.pipeline.serving import table_signature
from trynext.settings import TrackSettings
from trynext.tasks.predictor import Predictor


class LiveRun:
    """Entries are written in order by one thread, so that the job never waits for MLflow."""

    def __init__(self, first: Entry, enabled: bool) -> None:
        self._last = Entry(first.experiment, first.name)
        self._waiting: SimpleQueue[Curves] = SimpleQueue()
        self._failure: TrackingError | None = None
        self._thread = ThreadPoolExecutor(1)
        if enabled:
            self._thread.submit(self._write, first)

    def _write(self, entry: Entry) -> None:
        try:
            self._last.run_id = submit(entry)
        except TrackingError as failure:
            self._failure = self._failure or failure

    def _flush(self) -> None:
        """Whatever has gathered behind a slow server goes as one entry."""
        curves: Curves = defaultdict(list)
        while not self._waiting.empty():
            for name, points in self._waiting.get().items():
                curves[name] += [(int(step), float(value)) for step, value in points if math.isfinite(value)]
        if curves and (run_id := self._last.run_id):
            self._write(Entry(self._last.experiment, self._last.name, run_id, "RUNNING", metrics=curves))

    def add_curves(self, curves: Curves) -> None:
        self._waiting.put(curves)
        self._thread.submit(self._flush)

    def add_result(self, folder: Path, predictor: Predictor, example: Table) -> None:
        """Have the finished `folder` and its model logged when the run closes."""
        self._last.folder, self._last.model = str(folder.resolve()), table_signature(predictor, example)

    def close(self, status: str) -> None:
        try:
            self._thread.shutdown()
        except KeyboardInterrupt:
            self._thread.shutdown(wait=False, cancel_futures=True)
            stop()
            raise
        self._last.status = status
        if self._last.run_id:
            self._write(self._last)
        if self._failure:
            raise self._failure


@contextmanager
def live(
    track: TrackSettings, name: str, params: Mapping[str, str], tags: Mapping[str, str]
) -> Iterator[LiveRun]:
    """A run that is closed however the block ends. A `TrackingError` is raised only after it ends well."""
    first = Entry(
        track.experiment, name, status="RUNNING", params=dict(params), tags={**source_tags(), **tags}
    )
    run = LiveRun(first, track.enabled)
    try:
        yield run
    except BaseException as error:
        with suppress(TrackingError):
            run.close("FINISHED" if isinstance(error, KeyboardInterrupt) else "FAILED")
        raise
    run.close("FINISHED")
