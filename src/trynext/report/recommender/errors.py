"""A recommender's error by the number of ratings behind a user or an item."""

from trynext.evaluation.scores import Estimate
from trynext.formatting import number
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.settings.thresholds.unsupervised import RecommenderLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome
from trynext.tasks.recommender.errors import ErrorByHistory


def _band(least: int) -> str:
    above = next((each for each in RecommenderLimits.BANDS if each > least), None)
    return "none (cold)" if least == 0 else f"{least} to {above - 1}" if above else f"{least} or more"


def _by_history(who: str, bands: dict[int, tuple[int, Estimate]]) -> Figure:
    counts, errors = zip(*bands.values(), strict=True)
    table = {
        "training ratings": list(map(_band, bands)),
        "CV ratings": list(counts),
        **interval_columns(errors),
    }
    caption = (
        f"RMSE is {number(errors[0].value, 3)} for the {who}s with the fewest training ratings, and"
        f" {number(errors[-1].value, 3)} for those with the most."
    )
    chart = Bars(label="training ratings", value="value", low="low", high="high", x_label="CV RMSE")
    return Figure(f"error_by_{who}", f"Error by the {who}'s number of ratings", caption, table, chart)


def present(found: ErrorByHistory, job: Job) -> Outcome:
    return Outcome(figures=tuple(_by_history(who, bands) for who, bands in found.items() if len(bands) > 1))
