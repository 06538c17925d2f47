"""What can be gained without retraining: recalibration, a threshold, a model of the residuals."""

from dataclasses import dataclass, replace

from trynext.arrays import Array
from trynext.diagnostics.from_predictions.confusion import OperatingPoint, operating_point
from trynext.diagnostics.from_predictions.corrections import (
    Recalibration,
    decided,
    fit_recalibration,
    folds_of,
    recalibrated,
)
from trynext.diagnostics.from_predictions.residual_trees import fit_residuals
from trynext.evaluation.decision_metrics import decision_metric
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import ERROR, F1, LOG_LOSS
from trynext.evaluation.scores import Estimate
from trynext.selection.decision import Promise, promise
from trynext.selection.threshold import ThresholdRule, choose_threshold, is_skewed
from trynext.settings.decision import Decision
from trynext.settings.thresholds.evaluating import CorrectionLimits

TRIES = 2  # of the three, one is measured in a metric of its own


@dataclass(frozen=True)
class Gain:
    metric: Metric
    before: float
    gain: Estimate

    @classmethod
    def of(cls, new: Evaluation, old: Evaluation, metric: Metric, tries: int = TRIES) -> "Gain":
        return cls(metric, old.score(metric).value, replace(new, metric=metric).gain_over(old, tries))

    @property
    def after(self) -> float:
        return self.before + (self.gain.value if self.metric.higher_is_better else -self.gain.value)

    @property
    def share(self) -> float:
        """Of the loss that there was."""
        return self.gain.value / (self.metric.loss(self.before) or 1)

    @property
    def helps(self) -> bool:
        return self.gain.low > 0 and self.share >= CorrectionLimits.LEAST_GAIN


@dataclass(frozen=True)
class NewThreshold:
    now: OperatingPoint
    then: OperatingPoint  # at the threshold that all the rows choose; its scores are out of fold
    gain: Gain | None  # unless it keeps a promise
    promise: Promise | None = None
    decision: Decision | None = None


@dataclass(frozen=True)
class LeftSignal:
    gain: Gain  # over the model as it is
    beyond: Gain  # over the recalibrated model, which is what the columns add
    columns: dict[str, Estimate]
    corrected: Evaluation


@dataclass(frozen=True)
class Corrections:
    rows: int = 0
    recalibration: tuple[Recalibration, Gain] | None = None
    threshold: NewThreshold | None = None
    residuals: LeftSignal | None = None


def _aim(evaluation: Evaluation, rule: ThresholdRule) -> tuple[Metric, ThresholdRule]:
    """What a threshold is to serve, and the rule that finds it."""
    if isinstance(rule, Decision):
        return decision_metric(rule), rule
    if isinstance(rule, str) or (is_skewed(evaluation.data) and not evaluation.metric.uses_threshold):
        return F1, "f1"
    return ERROR, Decision("miss_cost", 1.0)


def _threshold(evaluation: Evaluation, fold: Array, given: ThresholdRule) -> NewThreshold:
    metric, rule = _aim(evaluation, given)
    labels = decided(evaluation, fold, rule)
    now = operating_point(evaluation, evaluation.threshold)
    then = replace(operating_point(labels, 0.5), threshold=choose_threshold(evaluation, rule))
    if metric.uses_threshold:
        return NewThreshold(now, then, Gain.of(labels, evaluation, metric))
    assert isinstance(rule, Decision)
    return NewThreshold(now, then, None, promise(evaluation, rule), rule)


def _residuals(
    own: Evaluation, calibrated: Evaluation, fold: Array, rule: ThresholdRule, seed: int
) -> LeftSignal | None:
    smooth = LOG_LOSS if own.classes else own.metric
    if not (fit := fit_residuals(own, fold, smooth, seed)):
        return None
    fitted = slice(len(fit.corrected))
    own, calibrated, fold = own[fitted], calibrated[fitted], fold[fitted]
    corrected = scored = replace(own, predictions=fit.corrected)
    if own.metric.uses_threshold and len(own.classes) == 2:  # its probabilities need a threshold of their own
        scored = decided(corrected, fold, _aim(own, rule)[1])
    return LeftSignal(
        Gain.of(scored, own, own.metric), Gain.of(corrected, calibrated, smooth), fit.columns, corrected
    )


def measure_corrections(
    own: Evaluation, rule: ThresholdRule, has_probabilities: bool, seed: int
) -> Corrections:
    """The rows must be in a random order."""
    limits = CorrectionLimits
    if len(own) < limits.FEWEST_ROWS or own.data.group_count < limits.FOLDS or own.y.min() == own.y.max():
        return Corrections()
    fold = folds_of(own.group, limits.FOLDS if len(own) < limits.AMPLE_ROWS else limits.FEW_FOLDS, seed + 2)
    calibrated, recalibration, threshold = recalibrated(own, fold), None, None
    if has_probabilities or not own.classes:
        recalibration = (
            fit_recalibration(own),
            Gain.of(calibrated, own, LOG_LOSS if own.classes else own.metric),
        )
    if has_probabilities and len(own.classes) == 2:
        threshold = _threshold(own, fold, rule)
    return Corrections(len(own), recalibration, threshold, _residuals(own, calibrated, fold, rule, seed))
