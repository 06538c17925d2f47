"""How the CV error depends on how much is known of the user, and of the item."""

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.job import Job
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Outcome
from trynext.models.recommender.ratings import Ratings
from trynext.numerics import scores
from trynext.numerics.intervals import positive_interval
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit, thinned

BANDS = {0: "none (cold)", 1: "1 to 4", 5: "5 to 19", 20: "20 to 99", 100: "100 or more"}
FEWEST_UNITS = 5


def _by_history(who: str, counts: Array, cv: Ratings, predicted: Array) -> Exhibit | None:
    band = np.searchsorted(list(BANDS), counts, side="right") - 1
    groups = {name: band == j for j, name in enumerate(BANDS.values())}
    groups = {name: group for name, group in groups.items() if len(np.unique(cv.unit[group])) >= FEWEST_UNITS}
    if len(groups) < 2:
        return None
    errors = [positive_interval(scores.rmse(cv.value[g], predicted[g]), cv.unit[g]) for g in groups.values()]
    table: dict = {"training ratings": list(groups), "CV ratings": [int(g.sum()) for g in groups.values()]}
    table |= {name: [getattr(error, name) for error in errors] for name in ("value", "low", "high")}
    caption = (
        f"RMSE is {number(errors[0].value, 3)} for the {who}s with the fewest training ratings, and"
        f" {number(errors[-1].value, 3)} for those with the most."
    )
    chart = Bars(label="training ratings", value="value", low="low", high="high", x_label="CV RMSE")
    return Exhibit(f"error_by_{who}", f"Error by the {who}'s number of ratings", caption, table, chart)


def run(job: Job) -> Outcome:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    factors, cv = selection.ranker.factors, thinned(split.cv)
    predicted, history = factors.predict(cv.user, cv.item), factors.history
    counts = {"user": history.user_counts[cv.user], "item": history.item_counts[cv.item]}
    return Outcome(
        exhibits=tuple(filter(None, (_by_history(*pair, cv, predicted) for pair in counts.items())))
    )
