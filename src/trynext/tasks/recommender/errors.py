"""How the CV error depends on how much is known of the user, and of the item."""

from collections.abc import Iterator

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import RMSE
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds.unsupervised import RecommenderLimits
from trynext.tasks.job import Job
from trynext.tasks.recommender.outcomes import thinned

# For "user" and for "item": by the least training ratings of each band, its CV ratings and their RMSE.
ErrorByHistory = dict[str, dict[int, tuple[int, Estimate]]]


def _by_band(cv: Evaluation, counts: Array) -> Iterator[tuple[int, tuple[int, Estimate]]]:
    band = np.searchsorted(RecommenderLimits.BANDS, counts, side="right") - 1
    for j, least in enumerate(RecommenderLimits.BANDS):
        if (part := cv[band == j]).data.group_count >= RecommenderLimits.FEWEST_BAND_GROUPS:
            yield least, (len(part), part.estimate())


def run(job: Job) -> ErrorByHistory:
    factors, cv = job.inputs["select"].ranker.factors, thinned(job.inputs["split"].cv)
    evaluation, history = Evaluation(cv, factors.predict(cv), RMSE), factors.history
    counts = {"user": history.user_counts[cv.user], "item": history.item_counts[cv.item]}
    return {who: dict(_by_band(evaluation, each)) for who, each in counts.items()}
