"""What another scaling, or another number of components, would do."""

from dataclasses import dataclass, replace

import numpy as np

from trynext.data.features import Schema
from trynext.diagnostics.by_refitting.remedies import RemedyResult, measure_remedies
from trynext.evaluation.metrics import find_metric
from trynext.models.learner import Remedy
from trynext.selection.scorer import Finalist, Scorer
from trynext.settings.thresholds.unsupervised import PcaLimits
from trynext.tasks.job import Job
from trynext.tasks.pca.select import PcaSelection


def _in_one_unit(schema: Schema) -> bool:
    """Whether most columns span the same range, as pixels and answers to a survey do."""
    spans = np.array([number.high - number.low for number in schema.numbers if number.distinct > 1])
    return (
        len(spans) >= PcaLimits.FEWEST_ALIKE
        and not schema.categories
        and np.mean(spans >= PcaLimits.SAME_SPAN * spans.max()) > 0.5
    )


@dataclass(frozen=True)
class PcaDiagnosis:
    dominant: tuple[str, float] | None  # an unscaled feature that holds most of the variance, and its share
    unscaled: int | None  # the components needed without scaling, if clearly fewer
    wanted: float | None  # the share of variance that CV rows fall short of, if the components overfit
    more: RemedyResult | None  # enough components to make that up, if there are any


def _with_more(job: Job, k: int) -> RemedyResult:
    selection: PcaSelection = job.inputs["select"]
    cv = job.inputs["split"].cv[: selection.model.space.rows_that_fit]
    now, then = (
        Finalist(selection.chosen, each, each.predict(cv))
        for each in (selection.model, replace(selection.model, k=k))
    )
    remedy = Remedy(f"Keep {k} components, to retain as much of new rows", {"pca.components": k}, tries=1)
    return measure_remedies(Scorer(find_metric(selection.metric), cv), now, [(remedy, then)])[0]


def run(job: Job) -> PcaDiagnosis:
    selection: PcaSelection = job.inputs["select"]
    train, options, model = job.inputs["split"].train, job.settings.pca, selection.model
    components, names = model.components, model.space.names
    dominant = unscaled = wanted = more = None
    variances = components.directions**2 @ components.variances
    if not options.scale and len(names) > 1 and variances.max() > PcaLimits.DOMINANT * variances.sum():
        dominant = names[variances.argmax()][0], float(variances.max() / variances.sum())
    if options.scale and _in_one_unit(train.schema):
        learner = job.task.learners(job.settings.changed({"pca.scale": False}))[selection.chosen.model]
        k = learner.fit_one(train, {}).components.needed_for(options.variance)
        unscaled = k if k < PcaLimits.CLEARLY_FEWER * components.needed_for(options.variance) else None
    retained = float(components.retained[model.k - 1])
    if retained - selection.cv_retained[model.k - 1] > PcaLimits.OVERFIT:
        wanted = retained if options.components else options.variance
        enough = int(np.searchsorted(selection.cv_retained, wanted)) + 1
        more = _with_more(job, enough) if enough <= components.k else None
    return PcaDiagnosis(dominant, unscaled, wanted, more)
