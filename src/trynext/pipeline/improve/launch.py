"""A whole `improve`: the search, then the test rows, then the last step's run folder."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trynext.errors import InputError
from trynext.evaluation.metrics import find_metric
from trynext.evaluation.scores import Estimate
from trynext.pipeline.improve.attempt import SCORING, Attempt
from trynext.pipeline.improve.reproducing import merged, params_lines
from trynext.pipeline.improve.search import StepSearch
from trynext.pipeline.launch import building, write_records
from trynext.pipeline.moved_rows import warn_of_moved_rows
from trynext.pipeline.run_files import WRITERS, write_json
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import stages_of
from trynext.report import improvement
from trynext.report.wording import family_name
from trynext.tasks.improvement import Ending, ImprovementPath, Step
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Advice, Outcome

STEPS = "steps.json"
# Callers put it before the user's overrides. Refitting follows the test, and so sways no step.
REFIT = "select.refit=true"


@dataclass(frozen=True)
class Improved:
    path: ImprovementPath
    runs: tuple[Run, ...]  # of each step
    interrupt: KeyboardInterrupt | None


def _test_score(attempt: Attempt) -> float | None:
    scores = getattr(attempt.run.outcomes.get("train"), "metrics", {})
    return scores.get("test", {}).get(attempt.selection.metric)


def _test_gain(start: Attempt, end: Attempt) -> Estimate | None:
    old, new = (getattr(each.run.outcomes["train"], "test_score", None) for each in (start, end))
    if start is end or old is None or new is None:
        return None
    split: Any = end.run.outcomes["split"]
    return find_metric(end.selection.metric).gain(new, old, split.test.data.group)


def _scored_path(search: StepSearch, ending: Ending) -> ImprovementPath:
    start, end = search.kept[0], search.kept[-1]
    end.compute(SCORING)
    start.score_without_refit()
    return ImprovementPath(
        metric=end.selection.metric,
        steps=tuple(
            Step(each.advice, family_name(each.selection.chosen), each.selection.chosen.cv, _test_score(each))
            for each in search.kept
        ),
        skipped=tuple(search.skipped.values()),
        ending=ending,
        test_gain=_test_gain(start, end),
        overrides=end.overrides,
        command=end.run.command,
        params=params_lines(end.run.settings, end.overrides),
    )


def _write(end: Attempt, path: ImprovementPath, built: Path, report: bool) -> None:
    """The run folder. A stage that an interrupt left undone stays empty."""
    run, (*stages, last) = end.run, stages_of(end.run.settings.task)
    outcomes: dict[str, Outcome] = {}
    for stage in stages:
        if stage.name in run.outcomes and (end.folder / stage.name).exists():
            shutil.copytree(end.folder / stage.name, built, dirs_exist_ok=True)
        outcomes[stage.name] = run.outcomes.get(stage.name, Outcome())
        if stage.name == "diagnose" and stage.name not in run.outcomes:
            outcomes[stage.name] = improvement.UNDIAGNOSED
            for name in stage.files:
                WRITERS[name](built / name, improvement.UNDIAGNOSED, Job(run.settings, outcomes, built))
    run.outcomes = outcomes | {"steps": improvement.present(path)}
    write_json(built / STEPS, improvement.record(path))
    if report:
        with run.timed(last.name, last.doing):
            run.compute(replace(last, inputs=(*last.inputs, "steps")), built)


def _improve(search: StepSearch, start: Run, overrides: Sequence[str], built: Path, report: bool) -> Improved:
    def finish(ending: Ending, interrupt: KeyboardInterrupt | None) -> Improved:
        path = _scored_path(search, ending)
        _write(search.kept[-1], path, built, report)
        return Improved(path, tuple(each.run for each in search.kept), interrupt)

    ending: Ending = "interrupted"
    try:
        return finish(ending := search.run(start, overrides), None)
    except KeyboardInterrupt as interrupt:
        if not search.kept:
            raise
        search.announce(len(search.kept), None)
        return finish(ending, interrupt)


def improve(
    prepare: Callable[[Sequence[str]], Run],
    overrides: Sequence[str],
    out: Path | None,
    announce: Callable[[int, Advice | None], None] = lambda number, advice: None,
) -> Improved:
    """`prepare` makes a run from overrides. `announce` hears of each step, and with None of an interrupt."""
    overrides = merged(overrides)
    start = prepare(overrides)
    if "select" not in (stage.name for stage in stages_of(start.settings.task)):
        raise InputError(f"task={start.settings.task} gives no steps to apply. Use `trynext run`.")
    if out is None:
        with TemporaryDirectory() as scratch:
            return _improve(
                StepSearch(Path(scratch), prepare, announce), start, overrides, Path(scratch), False
            )
    with building(start.settings, out, [STEPS]) as built, TemporaryDirectory(dir=built) as scratch:
        improved = _improve(StepSearch(Path(scratch), prepare, announce), start, overrides, built, True)
        write_records(improved.runs[-1], built)
    warn_of_moved_rows(start.settings, improved.runs[-1].outcomes, out)
    return improved
