"""Whether each slice on which the chosen model fails looks fixable, or merely noisy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trynext.diagnostics.from_predictions.residuals import Bias, one_sided_bias
from trynext.diagnostics.from_predictions.slice_search import FoundSlice
from trynext.diagnostics.from_predictions.slices import error_slices
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import paired_gain
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Remedy
from trynext.settings.thresholds.errors import SliceLimits
from trynext.tasks.supervised.assessment import Assessment


@dataclass(frozen=True)
class ExplainedSlice:
    found: FoundSlice
    cause: Literal["remedy", "bias", "few_rows", "scale", "noise"]
    # The share of its error that a remedy or the last doubling of the rows removed; the ratio of scales; or
    # for noise among two classes, the positive share.
    amount: float = math.nan
    remedy: Remedy | None = None
    bias: Bias | None = None


def _fall(before: Evaluation, after: Evaluation, tries: int = 1) -> Estimate:
    return paired_gain(scores.mean(after.losses), scores.mean(before.losses), before.group, tries=tries)


def _by_remedy(assessment: Assessment, cv: Evaluation, found: FoundSlice) -> ExplainedSlice | None:
    scorer, results, own = assessment.experiment.scorer, assessment.fit.remedies, cv[found.inside]
    excess = own.losses.mean() - cv.losses[~found.inside].mean()
    cures = []
    for result in results:
        cure = _fall(own, scorer.evaluation(result.finalist)[np.flatnonzero(found.inside)], len(results))
        if cure.low > 0 and cure.value >= SliceLimits.FIXABLE_SHARE * excess:
            cures.append((result.advised, cure.value / own.losses.mean(), result.remedy))
    if not cures:
        return None
    _, share, remedy = max(cures, key=lambda cure: cure[:2])
    return ExplainedSlice(found, "remedy", share, remedy)


def _by_bias(assessment: Assessment, cv: Evaluation, found: FoundSlice) -> ExplainedSlice | None:
    bias = one_sided_bias(cv[found.inside])
    return ExplainedSlice(found, "bias", bias=bias) if bias else None


def _by_few_rows(assessment: Assessment, cv: Evaluation, found: FoundSlice) -> ExplainedSlice | None:
    half, full = assessment.curves.at_half, assessment.curves.at_full
    if not assessment.wants_rows or half is None:
        return None
    index = np.flatnonzero(found.inside[: len(half)])
    if len(index) < SliceLimits.FEWEST_ROWS:
        return None
    before = replace(cv[index], predictions=half[index])
    fall = _fall(before, replace(before, predictions=full[index]))
    if fall.low <= 0 or (share := fall.value / before.losses.mean()) < SliceLimits.FALLING_SHARE:
        return None
    return ExplainedSlice(found, "few_rows", share)


def _by_scale(assessment: Assessment, cv: Evaluation, found: FoundSlice) -> ExplainedSlice | None:
    inside = found.inside
    if cv.classes or cv.y.min() < 0 or cv.predictions[~inside].mean() <= 0:
        return None
    sizes = cv.predictions, np.abs(cv.y - cv.predictions)
    larger, worse = (each[inside].mean() / (each[~inside].mean() or 1) for each in sizes)
    explains = larger >= SliceLimits.LEAST_RATIO and worse < SliceLimits.LEAST_RATIO * larger
    return ExplainedSlice(found, "scale", float(larger)) if explains else None


def explained_slices(assessment: Assessment) -> Iterator[ExplainedSlice]:
    """Slices found on some out-of-fold errors and confirmed on others, each with its likeliest cause."""
    experiment, cv = assessment.experiment, assessment.experiment.evaluation
    searched = assessment.curves.out_of_fold.evaluation(experiment.train, cv.metric, cv.threshold)
    if experiment.fold_count > 1:  # the CV rows then hold the training rows too
        half = cv.data.boundary(len(cv) // 2)
        cv, searched = cv[:half], cv[half:]
    for found in error_slices(searched, cv):
        noise = ExplainedSlice(
            found, "noise", float(cv.y[found.inside].mean()) if len(cv.classes) == 2 else math.nan
        )
        causes = (
            explain(assessment, cv, found) for explain in (_by_remedy, _by_bias, _by_few_rows, _by_scale)
        )
        yield next(filter(None, causes), noise)
