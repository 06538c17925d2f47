"""What the final model shows of itself, and what the user should know of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from trynext.evaluation.metrics import find_metric
from trynext.evaluation.scores import Estimate
from trynext.formatting import counted, number
from trynext.report.figure import Figure, Lines
from trynext.report.models.figures import model_figures
from trynext.report.models.weights import associated_words
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Finding, Training
from trynext.tasks.supervised.full_data_refit import FullDataFit, SizePoint
from trynext.tasks.supervised.train import SupervisedTraining


def _all_rows_figure(
    points: Sequence[SizePoint], gains: Sequence[Estimate], label: str, caption: str
) -> Figure:
    margins = [(gain.high - gain.low) / 2 for gain in gains]
    scores = [point.evaluation.score().value for point in points]
    table: dict[str, Any] = {
        "rows": [point.size for point in points],
        "cv": scores,
        "low": [score - margin for score, margin in zip(scores, margins, strict=True)],
        "high": [score + margin for score, margin in zip(scores, margins, strict=True)],
    }
    labels = {"x_label": "training rows", "y_label": f"CV {label}"}
    chart = Lines(x="rows", y="cv", low="low", high="high", log_x=True, **labels)  # type: ignore[arg-type]
    caption += " The band is a 95% interval for the difference from the last point."
    return Figure("all_rows_curve", "Is all of the table needed?", caption, table, chart)


def _need(points: Sequence[SizePoint], gains: Sequence[Estimate], negligible: float, label: str) -> str:
    """`gains` are those of the last point over each."""
    last = points[-1].size
    point, gain = next((p, g) for p, g in zip(points, gains, strict=True) if g.high <= negligible)
    if point.size < last:
        return (
            f"{point.size:,} training rows are enough: going on to {last:,} gained nothing that matters"
            f" (at most {number(max(gain.high, 0), 2)} of {label})."
        )
    point, gain = points[-2], gains[-2]
    verdict = "The further rows were worth having" if gain.low > 0 else "The further rows may have helped"
    return (
        f"{verdict}: going from {point.size:,} training rows to {last:,} gained {number(gain.value, 2)} of"
        f" {label} ({number(gain.low, 2)} to {number(gain.high, 2)})."
    )


def _beyond_the_sample(fit: FullDataFit, name: str, label: str) -> tuple[list[str], list[Figure]]:
    if not fit.points:
        note = (
            f"The model ({name}) needs its rows in memory,"
            f" so it was fitted on the sample's {fit.rows:,} training"
            f" rows, of {fit.total:,}. Raise stream.sample_rows to give it more;"
            " linear, logistic and neural_network use all."
        )
        return [note] * (fit.rows < fit.total), []
    need = _need(fit.points, fit.gains, fit.negligible, label)
    if fit.rows < fit.points[-1].size:
        need = f"Going on to {fit.points[-1].size:,} rows made the network worse on CV rows."
    used = f"all {fit.total:,}" if fit.rows == fit.total else f"{fit.rows:,} of the {fit.total:,}"
    return [f"The model was fitted on {used} training rows. {need}"], [
        _all_rows_figure(fit.points, fit.gains, label, need)
    ]


def _learned_from(result: SupervisedTraining, training_rows: int) -> list[str]:
    rows = len(result.scored.rows)
    if rows == training_rows:
        return []
    return [
        f"The test score is that of the chosen model after it had learned from all {rows:,} train and CV"
        f" rows. The train and CV scores are those of fits on about {training_rows:,} rows."
    ]


def _refit(result: SupervisedTraining, settings: Settings) -> Iterator[str]:
    if result.refitted_on:
        reason = "select.refit" if settings.select.refit else "split.time: the newest matter most"
        yield (
            f"The saved model was refitted on all {result.refitted_on:,} rows ({reason}). "
            "The scores and figures are those from before it saw the test rows."
        )
    elif settings.select.refit:
        yield "select.refit was ignored, as it needs every row in memory. Set engine=memory."
    elif settings.split.time is not None:
        yield (
            "The saved model knows nothing of the newest rows, which were kept for CV and testing. Before "
            "predicting the future, set engine=memory to have it refitted on all rows."
        )


def present(result: SupervisedTraining, job: Job) -> Training:
    rows, selection = result.scored.rows, job.inputs["select"]
    notes, figures = _learned_from(result, len(job.inputs["split"].train)), list[Figure]()
    if result.beyond_sample:
        label = find_metric(selection.metric).label
        notes, figures = _beyond_the_sample(result.beyond_sample, selection.chosen.model, label)
    figures += model_figures(result.scored.single, rows)
    if all(figure.name != "telling_words" for figure in figures):
        figures += associated_words(rows)
    notes += [f"{counted(count, 'test row')} {oddity}." for oddity, count in result.oddities.items()]
    findings = tuple(Finding("refit", (), message) for message in _refit(result, job.settings))
    return replace(result.training, figures=tuple(figures), notes=tuple(notes), findings=findings)
