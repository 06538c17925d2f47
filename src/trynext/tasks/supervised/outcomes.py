"""What the supervised stages hand to each other."""

from dataclasses import dataclass
from typing import Self

from trynext.arrays import Array
from trynext.diagnostics.by_refitting.curve import Curve
from trynext.evaluation.splitters import OutOfFold
from trynext.models.learner import Model
from trynext.selection.scorer import Finalist
from trynext.selection.supervised import ModelChoice
from trynext.tasks.outcomes import Outcome, Selection


@dataclass(frozen=True, kw_only=True)
class SupervisedSelection(Selection):
    finalists: tuple[Finalist, ...]  # the chosen one first
    baseline: Finalist  # the best constant
    cv_rows: Array  # the file's rows that `cv_predictions` are for
    train_predictions: Array  # of the chosen model, on the first fold

    @classmethod
    def of(cls, choice: ModelChoice) -> Self:
        return cls(
            metric=choice.scorer.metric.name,
            chosen=choice.finalists[0].candidate,
            candidates=choice.candidates,
            finalists=choice.finalists,
            baseline=choice.baseline,
            train_predictions=choice.train_predictions,
            cv_rows=choice.scorer.cv.data.row,
        )

    @property
    def threshold(self) -> float:
        """0.5, unless there are two classes and another was chosen."""
        return self.finalists[0].threshold


@dataclass(frozen=True, kw_only=True)
class SupervisedCurves(Outcome):
    curve: Curve
    plain_curve: Curve  # the same fits, in `Experiment.plain_metric`
    out_of_fold: OutOfFold  # of training rows, unless the CV rows are those of several folds
    model: Model  # the curve's last point on the first fold, which takes `Features`
    is_proxy: bool  # whether that is a cheaper proxy for the chosen model
    at_half: Array | None  # what its point at about half of the rows predicts for the rows of `at_full`
    at_full: Array  # what its last point predicts for the first CV rows: those of the folds that it used
