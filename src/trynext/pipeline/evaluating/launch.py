"""A whole evaluation: its steps, then the folder, then MLflow."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from trynext.data.overwriting import refuse_overwrite
from trynext.data.writing import write_table
from trynext.errors import InputError
from trynext.pipeline import report_stage
from trynext.pipeline.evaluating.evidence import read_predicted, shift_of
from trynext.pipeline.evaluating.source import Source, is_file
from trynext.pipeline.launch import SETTINGS, TIMINGS, add_timings, track
from trynext.pipeline.params import as_params, commented
from trynext.pipeline.publishing import run_folder
from trynext.pipeline.run_files import diagnosis_record, write_json
from trynext.pipeline.runner import Run
from trynext.report.evaluating.outcomes import Evaluated, present
from trynext.tasks.evaluating.analysis import analyse
from trynext.tasks.job import Job

FILES = ("metrics.json", "diagnosis.json", "suspects.csv", "report.html", "tables", SETTINGS, TIMINGS)


def evaluate(run: Run, data: Any, source: Source, reference: Any = None) -> None:
    """Fill in the outcomes of `run`, and spell its settings as the table does."""
    with run.timed("read", "Reading the predictions"):
        predicted = read_predicted(data, source, reference, run.settings)
    run.settings, analysis, shift = predicted.settings, None, None
    if reference is not None or source.reference:
        with run.timed("shift", "Looking for shift"):
            shift = shift_of(predicted, source)
    with run.timed("diagnose", "Scoring and diagnosing"):
        if predicted.has_labels:
            analysis = analyse(predicted.models, predicted.rule, run.settings.seed)
        answers = predicted.answers
        chance_of = answers.outputs[0].chance_of
        found = Evaluated(predicted.models, analysis, shift, answers.table, chance_of, answers.warnings)
        run.outcomes = present(replace(found, reference_is_given=reference is not None), run.settings)


def _write(run: Run, folder: Path) -> None:
    outcomes: dict[str, Any] = run.outcomes
    write_json(folder / "metrics.json", outcomes["train"].metrics)
    write_json(folder / "diagnosis.json", diagnosis_record(outcomes["diagnose"], outcomes))
    write_table(folder / "suspects.csv", outcomes["diagnose"].suspects)
    (folder / SETTINGS).write_text(commented(as_params(run.settings)), encoding="utf-8")
    report_stage.run(Job(run.settings, outcomes, folder, command=run.command))


def launch(
    run: Run,
    data: Any,
    source: Source,
    reference: Any,
    out: Path,
    show: Callable[[Run, Path], None] | None = None,
) -> None:
    """`show` comes before MLflow, which may be slow."""
    inputs = [Path(each) for each in (data, reference) if is_file(each)]
    refuse_overwrite([out / file for file in FILES], inputs)
    if (out / "model").exists():
        raise InputError(
            f"{out} holds a run's model, which the evaluation would displace. Choose another --out."
        )
    with run_folder(out, FILES) as built:
        evaluate(run, data, source, reference)
        with run.timed("report", "Writing the report"):
            _write(run, built)
        add_timings(built, run.timings)
    try:
        if show:
            show(run, out)
    finally:
        track(run, out, out.resolve().name, {"kind": "evaluation"})
        add_timings(out, run.timings)
