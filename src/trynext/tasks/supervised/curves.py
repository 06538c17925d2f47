"""The curves stage: the chosen model's train and CV scores against the number of training rows."""

from dataclasses import dataclass, replace

from trynext.contracts.exhibit import Exhibit, Guide
from trynext.contracts.job import Job
from trynext.contracts.learner import Model
from trynext.contracts.numerals import figure
from trynext.contracts.outcomes import Outcome
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.diagnostics.curve import Curve
from trynext.diagnostics.curve_exhibit import curve_exhibit
from trynext.diagnostics.forecast import Outlook, outlook_of
from trynext.diagnostics.measuring import measure_curves
from trynext.diagnostics.refits import OutOfFold, Refits
from trynext.models.families import stand_in
from trynext.numerics.metrics import METRICS, Metric
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.outcomes import SupervisedSelection
from trynext.tasks.supervised.selection.judge import SKEWED_SHARE

FIXED_WORK, WORK_PER_ROW = 0.6, 3e-5  # the budget for a curve's fits, in the units of `Learner.work`


@dataclass(frozen=True, kw_only=True)
class Curves(Outcome):
    curve: Curve
    plain_curve: Curve  # the same fits, in `plain_metric`
    out_of_fold: OutOfFold
    model: Model  # the curve's last point
    half: Model  # its point at about half of the rows
    remark: str  # how the last differs from the chosen model, if it does


def is_skewed(train: Rows) -> bool:
    return len(train.layout.classes) == 2 and min(train.y.mean(), 1 - train.y.mean()) < SKEWED_SHARE


def plain_metric(metric: Metric, train: Rows) -> Metric:
    """The metric in which a gain is easiest to picture."""
    if metric.name not in ("log_loss", "roc_auc", "average_precision"):
        return metric
    return METRICS["f1" if is_skewed(train) else "error"]


def refits_of(settings: Settings, train: Rows, cv: Rows, selection: SupervisedSelection) -> Refits:
    metric, by_time = METRICS[selection.metric], settings.split.time is not None
    metrics = list(dict.fromkeys([metric, plain_metric(metric, train)]))
    return Refits(*stand_in(settings, selection.chosen), train, cv, by_time, metrics, selection.threshold)


def measure(settings: Settings, train: Rows, cv: Rows, selection: SupervisedSelection) -> Curves:
    refits = refits_of(settings, train, cv, selection)
    budget = FIXED_WORK + WORK_PER_ROW * len(train)
    plan = refits.plan(budget, settings.curves.points, settings.curves.repeats)
    fitted = (each.model for each in selection.finalists if each.candidate.params == refits.params)
    model = next(fitted, None) or refits.learner.fit_one(train, refits.params)
    measured, remark = measure_curves(refits, plan, model), ""
    if model is not selection.finalists[0].model:
        remark = (
            "To save time, this is the curve of a quicker stand-in for the chosen model, which itself scores"
            f" {figure(selection.chosen.cv)} on CV."
        )
    return Curves(
        curve=measured.curves[0],
        plain_curve=measured.curves[-1],
        out_of_fold=measured.out_of_fold,
        model=model,
        half=measured.half,
        remark=remark,
    )


def outlook_for(curves: Curves, selection: SupervisedSelection) -> Outlook | None:
    """The forecast for the chosen model, whose curve may be a stand-in's."""
    found, loss = outlook_of(curves.curve), METRICS[selection.metric].loss(selection.chosen.cv)
    return found.at_loss(loss) if found and loss > 0 else None


def exhibit(
    curves: Curves, selection: SupervisedSelection, outlook: Outlook | None = None, goal: float | None = None
) -> Exhibit:
    curve, baseline = curves.curve, selection.baseline.candidate.cv
    guides = [] if goal is None else [Guide(label="goal", y=goal)]
    # A baseline far above the curves would squeeze them flat.
    if METRICS[selection.metric].loss(baseline) < 1.25 * curve.cv.max():
        guides.append(Guide(label="baseline", y=baseline))
    return curve_exhibit(curve, METRICS[selection.metric].label, outlook, tuple(guides), curves.remark)


def run(job: Job) -> Curves:
    split: EncodedSplit = job.inputs["split"]
    selection: SupervisedSelection = job.inputs["select"]
    curves = measure(job.settings, split.train, split.cv, selection)
    return replace(curves, exhibits=(exhibit(curves, selection),))
