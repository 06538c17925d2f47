"""A whole run: the stages, then the run folder, then MLflow."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from trynext.contracts.settings import Settings
from trynext.pipeline.fingerprints import data_hash
from trynext.pipeline.params import as_params, commented
from trynext.pipeline.publishing import replace_text, run_folder
from trynext.pipeline.runner import Run
from trynext.pipeline.table import stages_of

SETTINGS, TIMINGS = "settings.yaml", "timings.json"


def prepare(settings: Settings) -> None:
    """Begin loading MLflow, so that it is ready when the fitting ends."""
    if settings.track.enabled:
        from trynext.pipeline import tracking

        tracking.prepare(settings)


def read_timings(folder: Path) -> dict[str, float]:
    return json.loads((folder / TIMINGS).read_bytes()) if (folder / TIMINGS).exists() else {}


def write_timings(folder: Path, timings: Mapping[str, float]) -> None:
    replace_text(folder / TIMINGS, json.dumps(timings, indent=2) + "\n")


def track(run: Run, folder: Path, name: str, tags: Mapping[str, str]) -> bool:
    """Record a published run. A failure is told, and costs nothing else."""
    if not run.settings.track.enabled:
        return True
    from trynext.pipeline import tracking

    tags = {"command": run.command, **tags}
    seconds = sum(spent for stage, spent in read_timings(folder).items() if stage != "track")
    try:
        with run.timed("track", "Recording in MLflow"):
            tracking.record(run.settings, run.outcomes, folder, name, tags, seconds)
    except Exception as error:
        print(
            f"trynext: the results are in {folder}, but MLflow did not record them: {error}", file=sys.stderr
        )
        return False
    return True


def launch(run: Run, out: Path, name: str, tags: Mapping[str, str], store: Path | None = None) -> None:
    files = [file for stage in stages_of(run.settings.task) for file in stage.files]
    with run_folder(out, [*files, TIMINGS, SETTINGS]) as built:
        run.all_stages(built, store)
        (built / SETTINGS).write_text(commented(as_params(run.settings)), encoding="utf-8")
        write_timings(built, run.timings)
    if run.settings.track.enabled:
        track(run, out, name, {"data_hash": data_hash(run.settings), **tags})
        write_timings(out, run.timings)


def show_result(run: Run, folder: Path) -> None:
    from rich.console import Console

    from trynext.report.terminal import summary

    console = Console(markup=False, highlight=False, emoji=False)
    console.print("", summary(run.outcomes), "", sep="\n")
    console.print(f"Report: {folder / 'report.html'}", soft_wrap=True)
