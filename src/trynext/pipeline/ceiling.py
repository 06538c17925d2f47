"""A ceiling analysis made outside a run, published as a run is: ceiling.json, a report and an MLflow run."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from trynext.diagnostics import ceiling
from trynext.diagnostics.ceiling_table import Ceiling
from trynext.pipeline.launch import track
from trynext.pipeline.mlflow.tracking import prepare
from trynext.pipeline.publishing import run_folder
from trynext.pipeline.run_files import write_json
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import stages_of
from trynext.report.ceiling import ceiling_outcome
from trynext.settings import Settings
from trynext.settings.data import DataSettings
from trynext.tasks.outcomes import CeilingOutcome

FILES = ("ceiling.json", "report.html", "tables")


def publish(run: Run, analyse: Callable[[], CeilingOutcome], out: Path, show: bool = False) -> Ceiling:
    with run_folder(out, FILES) as built:
        prepare(run.settings)
        with run.timed("ceiling", "Analysing ceilings"):
            outcome = run.outcomes["ceiling"] = analyse()
        write_json(built / "ceiling.json", outcome.ceiling.record())
        run.compute(replace(stages_of(run.settings.task)[-1], inputs=("ceiling",)), built)  # the report
    if show:
        print(f"\n{outcome.ceiling}\n\nReport: {out / 'report.html'}", flush=True)
    track(run, out, out.resolve().name, {})
    return outcome.ceiling


def ceiling_analysis(
    *arguments: Any, out: str | Path | None = None, track: bool = True, **options: Any
) -> Ceiling:
    """Score a pipeline as it is, then with its stages made perfect: cumulatively, and each alone.

        ceiling_analysis({"find": (find, perfect_find), "name": (name, perfect_name)}, zip(inputs, truths))

    `trynext.diagnostics.ceiling.ceiling_analysis` describes the arguments. With `out`, that folder gets
    ceiling.json and report.html, and MLflow records them unless `track` is false.
    """
    if out is None:
        return ceiling.ceiling_analysis(*arguments, **options)
    settings = Settings(data=DataSettings(path=Path(out).resolve().name)).changed({"track.enabled": track})
    return publish(
        Run(settings), lambda: ceiling_outcome(ceiling.ceiling_analysis(*arguments, **options)), Path(out)
    )
