"""The learning curve: the chosen recommender on fewer and fewer of the training ratings."""

import numpy as np

from trynext.contracts.job import Job
from trynext.diagnostics.curve import Point, curve_sizes, summarise
from trynext.diagnostics.curve_exhibit import curve_exhibit
from trynext.diagnostics.forecast import outlook_of
from trynext.models.recommender.learners import Evidence
from trynext.numerics.intervals import positive_interval
from trynext.numerics.metrics import METRICS
from trynext.tasks.recommender.outcomes import RatingsCurves, RatingsSelection, RatingsSplit, thinned
from trynext.tasks.unsupervised import families_for

POINTS, REPEATS, FEWEST_RATINGS = 7, 3, 20
# Beyond this many training ratings, one draw is as good as several.
ONE_DRAW_FROM = 1_000_000


def run(job: Job) -> RatingsCurves:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    settings, train, cv = job.settings, split.train, thinned(split.cv)
    metric, family = METRICS[selection.metric], families_for(settings, "recommender")[selection.chosen.model]
    repeats = (
        1 if split.by_time else settings.curves.repeats or (REPEATS if len(train) < ONE_DRAW_FROM else 1)
    )
    points = []
    for size in curve_sizes(len(train), settings.curves.points or POINTS, FEWEST_RATINGS):
        job.progress(f"{size:,} ratings")
        on_train, on_cv = [], []
        for draw in range(repeats if size < len(train) else 1):
            subset, factors = train, selection.ranker.factors
            if size < len(train):
                # The ratings are in a fair order, so any run of them is a fair subset.
                subset = train[(np.arange(size) + draw * len(train) // repeats) % len(train)]
                factors = family.fit(Evidence(subset, split.features), selection.chosen.params)
            seen = thinned(subset)
            on_train.append(
                positive_interval(metric(seen.value, factors.predict(seen.user, seen.item)), seen.unit)
            )
            on_cv.append(metric(cv.value, factors.predict(cv.user, cv.item)))
        points.append(Point(size, on_train, on_cv))
    curve = summarise(points, cv.unit)
    remark = (
        "Each row is a rating." if split.by_time else "Rows are ratings by the same users of the same items."
    )
    if curve.train[-1] < curve.train.max() - curve.train_margin[-1]:
        remark += " Train error falls where there are enough of them for tastes to outweigh the fixed lambda."
    return RatingsCurves(
        curve=curve, exhibits=(curve_exhibit(curve, metric.label, outlook_of(curve), (), remark),)
    )
