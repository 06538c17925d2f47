"""The OCR pipeline's score against the amount of artificial data."""

from trynext.evaluation.scores import Estimate
from trynext.report.figure import Figure, Lines, interval_columns
from trynext.tasks.job import Job
from trynext.tasks.ocr.train import OcrTraining
from trynext.tasks.outcomes import Training


def _curve_figure(curve: dict[int, Estimate], kind: str) -> Figure:
    sizes, scores = list(curve), list(curve.values())
    caption = (
        f"Word F1 on {kind}s goes from {scores[0].value:.3f} to {scores[-1].value:.3f} as the character"
        f" classifier's scenes go from {sizes[0]:,} to {sizes[-1]:,}. Each point is the same short training"
        " on artificial data alone, so the curve flattens sooner than full training would."
    )
    chart = Lines(
        x="scenes",
        y="f1",
        low="low",
        high="high",
        log_x=True,
        x_label="artificial scenes",
        y_label="CV word F1",
    )
    table = {"scenes": sizes, **interval_columns(scores, "f1")}
    return Figure(
        "synthetic_learning_curve", "Score against the amount of artificial data", caption, table, chart
    )


def present(result: OcrTraining, job: Job) -> Training:
    figures = (_curve_figure(result.curve, job.inputs["ocr_synthesize"].kind),) if result.curve else ()
    return Training(predictor=result.reader, metrics={}, figures=figures)
