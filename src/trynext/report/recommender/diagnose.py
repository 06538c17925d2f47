"""A recommender's verdict and advice, in words."""

from collections.abc import Iterator

from trynext.evaluation.metrics import find_metric
from trynext.formatting import number
from trynext.report.advice import best_first, measured, remedy_advice
from trynext.settings.thresholds.unsupervised import RecommenderLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Advice, Diagnosis, Finding
from trynext.tasks.recommender.diagnose import ListsBesidePopular, RatingsDiagnosis
from trynext.tasks.recommender.outcomes import RatingsSplit

HEADLINES = {
    "high_variance": "High variance: the model has too few ratings for what it learns",
    "high_bias": "High bias: the model is too simple for these ratings",
    "both": "Both bias and variance: a richer model and more ratings would each help",
    "good_fit": "A good fit: neither more ratings nor another setting would change much",
    "no_signal": "No signal: the ratings do not depend on the user or the item",
    "inconclusive": "Inconclusive: these ratings cannot tell what limits the model",
}

LAST_STEP = Advice(
    "Try its lists on real users",
    detail="Nothing that was tried helps, and past ratings cannot show what users do with a list."
    " Get one with trynext recommend.",
)


def _cold_start(split: RatingsSplit, shares: dict[str, float]) -> Iterator[Advice]:
    if shares["cold_user"] >= RecommenderLimits.MANY_COLD:
        detail = (
            f"{shares['cold_user']:.0%} of CV ratings are by users without history, who get the item's mean."
        )
        yield Advice("Ask new users to rate a few items", detail=detail)
    if shares["cold_item"] >= RecommenderLimits.MANY_COLD and split.train.features is None:
        detail = (
            f"{shares['cold_item']:.0%} of CV ratings are of items without history. Name a table in"
            " data.items."
        )
        yield Advice("Describe the items, for content-based recommendation", detail=detail)


def _lists(found: ListsBesidePopular | None, k: int) -> Iterator[Finding]:
    if found and found.lead.low <= 0:
        message = (
            f"Its lists {'are worse than' if found.lead.high < 0 else 'only tie with'}"
            " the most popular items at"
            " finding what users go on to like:"
            f" CV precision at {k} is {found.model:.3f} against {found.popular:.3f}."
        )
        yield Finding("popularity", (), message)


def present(found: RatingsDiagnosis, job: Job) -> Diagnosis:
    fit, verdict, extrapolation, selection = (
        found.fit,
        found.verdict,
        found.extrapolation,
        job.inputs["select"],
    )
    helps = [remedy_advice(each) for each in fit.remedies if fit.matters(each.gain)]
    more = "Get more ratings for each user and item"
    if verdict.faults.rows_would_help and extrapolation:
        detail = "The gain is for twice the ratings, forecast from the learning curve."
        helps.append(measured(more, extrapolation.gain(2), detail=detail))
    elif verdict.faults.rows_would_help:
        helps.append(Advice(more, detail="The learning curve is still falling."))
    elif verdict.name == "inconclusive":
        helps.append(Advice(more, detail="More would settle the question."))
    cold, headline = list(_cold_start(job.inputs["split"], found.shares)), HEADLINES[verdict.name]
    steps = [*best_first(helps), *cold]
    if found.shares["warm"] < RecommenderLimits.MOSTLY_COLD and fit.enough_rows:
        headline = f"Cold start: {1 - found.shares['warm']:.0%} of CV ratings have a new user or a new item"
        steps = [*cold, *best_first(helps)]
    mean = min(found.means, key=found.means.__getitem__)
    return Diagnosis(
        verdict=verdict.name,
        headline=headline,
        evidence=f"{find_metric(selection.metric).label} is {number(fit.train, 3)} on training ratings and"
        f" {number(selection.chosen.cv, 3)} on CV ratings, where the best of the means, the {mean}, has"
        f" {number(found.means[mean], 3)}.",
        advice=tuple(steps) or (LAST_STEP,),
        did_not_help=tuple(remedy_advice(each) for each in fit.remedies if not fit.matters(each.gain)),
        forecast=extrapolation.forecasts() if extrapolation and verdict.name != "no_signal" else (),
        findings=tuple(_lists(found.lists, job.settings.recommender.top)),
    )
