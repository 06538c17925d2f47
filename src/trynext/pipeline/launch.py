"""A whole run: the stages, then the run folder, then MLflow."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from trynext.data.overwriting import refuse_overwrite
from trynext.pipeline.checks import data_files
from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow.messages import Entry
from trynext.pipeline.moved_rows import warn_of_moved_rows
from trynext.pipeline.params import as_params, commented
from trynext.pipeline.publishing import read_record, replace_text, run_folder
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import stages_of
from trynext.settings import Settings

SETTINGS, TIMINGS = "settings.yaml", "timings.json"


def read_timings(folder: Path) -> dict[str, float]:
    return read_record(folder / TIMINGS, dict[str, float])


def add_timings(folder: Path, timings: Mapping[str, float]) -> None:
    with suppress(OSError):  # a full disk must not turn a finished run into a failure
        replace_text(folder / TIMINGS, json.dumps({**read_timings(folder), **timings}, indent=2) + "\n")


def entry_for(run: Run, folder: Path, name: str, tags: Mapping[str, str]) -> Entry:
    from trynext.pipeline.mlflow.entry import entry_of  # these imports overlap MLflow's

    seconds = sum(spent for stage, spent in read_timings(folder).items() if stage != "track")
    tags = {"command": run.command, "data_hash": run.data or "", **tags}
    return entry_of(run.settings, run.outcomes, folder, name, tags, seconds)


@contextmanager
def failure_told(folder: Path) -> Iterator[None]:
    """A failure to record is told, and costs nothing else."""
    try:
        yield
    except Exception as error:
        print(
            f"trynext: the results are in {folder}, but MLflow did not record them: {error}", file=sys.stderr
        )
    except KeyboardInterrupt:
        print(f"trynext: the results are in {folder}, but MLflow may lack them.", file=sys.stderr)
        raise


def track(run: Run, folder: Path, name: str, tags: Mapping[str, str]) -> bool:
    """Record a published run, and say whether that is done with."""
    if not run.settings.track.enabled:
        return True
    with failure_told(folder), run.timed("track", "Recording in MLflow"):
        tracking.prepare(run.settings)
        tracking.submit(entry_for(run, folder, name, tags))
        return True
    return False


def building(settings: Settings, out: Path, more: Sequence[str] = ()) -> AbstractContextManager[Path]:
    """The folder in which a run is built before it moves to `out`. `more` are files beyond the stages'."""
    files = [*(file for stage in stages_of(settings.task) for file in stage.files), TIMINGS, SETTINGS, *more]
    if settings.task != "ocr":
        refuse_overwrite([out / file for file in files], list(map(Path, data_files(settings).values())))
    return run_folder(out, files)


def write_records(run: Run, built: Path) -> None:
    (built / SETTINGS).write_text(commented(as_params(run.settings)), encoding="utf-8")
    add_timings(built, run.timings)


def publish(run: Run, out: Path, store: Path | None = None) -> None:
    """Run the stages into `out`."""
    with building(run.settings, out) as built:
        run.all_stages(built, store)
        write_records(run, built)
    warn_of_moved_rows(run.settings, run.outcomes, out)


def launch(
    run: Run, out: Path, name: str, tags: Mapping[str, str], show: Callable[[Run, Path], None] | None = None
) -> None:
    """`show` comes before MLflow, which may be slow to answer."""
    publish(run, out)
    try:
        if show:
            show(run, out)
    finally:  # a reader that has had enough, such as `head`, costs no record
        track(run, out, name, tags)
        add_timings(out, run.timings)


def show_result(run: Run, folder: Path) -> None:
    from rich.console import Console

    from trynext.report.terminal import summary

    console = Console(markup=False, highlight=False, emoji=False)
    console.print("", summary(run.outcomes), "", sep="\n")
    console.print(f"Report: {folder / 'report.html'}", soft_wrap=True)
