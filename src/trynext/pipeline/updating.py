"""A whole update: the stream, its checkpoints and its record in MLflow."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trynext.data.readers.reading import read_chunks
from trynext.data.table import Table
from trynext.data.writing import write_table
from trynext.errors import InputError
from trynext.formatting import counted
from trynext.persistence.model_folder import load_model, save_model
from trynext.pipeline.checkpoints import checkpoints
from trynext.pipeline.display import Display
from trynext.pipeline.mlflow.live import LiveRun, live
from trynext.pipeline.mlflow.tracking import TrackingError
from trynext.pipeline.run_files import write_json
from trynext.settings import Settings
from trynext.tasks.supervised.online import Update, UpdateState


@dataclass
class _Record:
    run: LiveRun
    learning: Update
    written: UpdateState | None = None
    logged: int = 0  # points of the running cost

    @property
    def latest(self) -> UpdateState:
        assert self.learning.latest is not None
        return self.learning.latest

    def has_news(self) -> bool:
        return self.latest is not self.written

    def write(self, folder: Path) -> None:
        progress = self.latest
        save_model(progress.predictor, folder / "model")
        write_json(folder / "metrics.json", {"stream": progress.metrics})
        write_table(folder / "running_cost.csv", progress.curve)
        self.written = progress
        self.log(progress, len(progress.curve["rows"]) - 1)  # the last window is still filling

    def log(self, progress: UpdateState, stop: int) -> None:
        new = {name: values[self.logged : stop].tolist() for name, values in progress.curve.items()}
        steps, self.logged = new.pop("rows"), stop
        self.run.add_curves({name: list(zip(steps, values, strict=True)) for name, values in new.items()})


def _first_lesson(learning: Update, chunks: Iterator[Table]) -> Table:
    for chunk in chunks:
        learning.learn([chunk])
        if learning.latest:
            return chunk
    raise InputError(" ".join(["There is no row to learn from.", *learning.skips(), "Check the input."]))


def _shown(chunks: Iterator[Table], learning: Update, display: Display) -> Iterator[Table]:
    for chunk in chunks:
        display.progress(counted(learning.cost.rows, "row"))
        yield chunk


def update(
    original: Path,
    source: Path,
    out: Path,
    settings: Settings,
    *,
    rate: float | None,
    seconds: float,
    command: str,
    display: Display,
    show: Callable[[UpdateState, bool], None],
) -> bool:
    """Whether the user stopped it. `show` gets that and the result, before the wait for MLflow.

    `out` is untouched until a row has been learned.
    """
    learning, ended = Update(load_model(original), rate), False
    chunks = read_chunks(source, settings.read, learning.formats, lenient=True)
    params = {"updated_from": str(original.resolve()), "rate": str(rate or "auto")}
    try:
        with live(settings.track, out.resolve().name, params, {"command": command}) as run:
            with display.step("Learning row by row"):
                example = _first_lesson(learning, chunks).take(slice(100))
                record = _Record(run, learning)
                # Ctrl-C is the usual end of an endless stream.
                with checkpoints(out, record.write, seconds, record.has_news), suppress(KeyboardInterrupt):
                    learning.learn(_shown(chunks, learning, display))
                    ended = True
            last = record.latest
            show(last, not ended)
            record.log(last, len(last.curve["rows"]))
            step = int(last.metrics["rows"])
            run.add_curves({f"stream_{name}": [(step, value)] for name, value in last.metrics.items()})
            run.add_result(out, last.predictor, example)
    except TrackingError as error:
        print(f"trynext: the model is in {out}, but MLflow did not record it: {error}", file=sys.stderr)
    return not ended
