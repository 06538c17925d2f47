"""An `improve` in MLflow: its run folder is the parent run, and each step a child."""

from pathlib import Path

import msgspec

from trynext.pipeline.improve.launch import Improved
from trynext.pipeline.launch import add_timings, entry_for, failure_told
from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow.messages import Curves, Entry
from trynext.pipeline.runner import Run
from trynext.report.improvement import action_of
from trynext.tasks.improvement import ImprovementPath


def _gain(name: str, value: float | None, low: float | None, high: float | None) -> Curves:
    ends = {name: value, f"{name}_low": low, f"{name}_high": high}
    return {key: [(0, end)] for key, end in ends.items() if end is not None and abs(end) < float("inf")}


def _child(run: Run, path: ImprovementPath, number: int, parent: str) -> Entry:
    from trynext.pipeline.mlflow.entry import entry_of

    step, metric = path.steps[number], path.metric
    tags = {"mlflow.parentRunId": parent, "step": str(number), "command": run.command}
    outcomes = {name: outcome for name, outcome in run.outcomes.items() if name not in ("train", "steps")}
    entry = entry_of(run.settings, outcomes, Path(), f"{number}: {action_of(step)}", tags, 0)
    scores = _gain(f"cv_{metric}", step.cv, None, None) | _gain(f"test_{metric}", step.test, None, None)
    if advice := step.advice:
        scores |= _gain("gain", advice.gain, advice.low, advice.high)
    seconds = sum(run.timings.values())
    return msgspec.structs.replace(entry, folder="", seconds=seconds, metrics=scores | entry.metrics)


def track_steps(improved: Improved, folder: Path) -> None:
    path, end = improved.path, improved.runs[-1]
    if not end.settings.track.enabled:
        return
    with failure_told(folder), end.timed("track", "Recording in MLflow"):
        tracking.prepare(end.settings)
        entry = entry_for(end, folder, folder.resolve().name, {"improve": path.ending})
        if gain := path.test_gain:
            entry.metrics |= _gain("test_gain", gain.value, gain.low, gain.high)
        parent = tracking.submit(entry)
        for number, run in enumerate(improved.runs):
            tracking.submit(_child(run, path, number, parent))
    add_timings(folder, end.timings)
