"""The errors stage: how the chosen model goes wrong on CV rows."""

from dataclasses import dataclass

from trynext.arrays import Array
from trynext.diagnostics.from_predictions.calibration import Calibration, calibration
from trynext.diagnostics.from_predictions.confusion import confusion_matrix
from trynext.diagnostics.from_predictions.residuals import Residuals, residuals
from trynext.evaluation.evaluation import Evaluation
from trynext.tasks.job import Job
from trynext.tasks.supervised.experiment import Experiment


@dataclass(frozen=True)
class ErrorAnalysis:
    evaluation: Evaluation
    confusion: Array | None = None
    calibration: Calibration | None = None
    residuals: Residuals | None = None


def analyse_errors(evaluation: Evaluation) -> ErrorAnalysis:
    if evaluation.classes:
        return ErrorAnalysis(evaluation, confusion_matrix(evaluation), calibration(evaluation))
    return ErrorAnalysis(evaluation, residuals=residuals(evaluation))


def run(job: Job) -> ErrorAnalysis:
    return analyse_errors(Experiment.of(job).evaluation)
