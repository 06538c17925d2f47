"""Whether a recommender needs more ratings or another model, with each remedy measured."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.job import Job
from trynext.contracts.learner import Params
from trynext.contracts.numerals import number, spelled
from trynext.contracts.outcomes import Advice, Diagnosis, Estimate, Finding
from trynext.contracts.settings import Settings
from trynext.diagnostics import verdict
from trynext.diagnostics.curve import Curve
from trynext.diagnostics.forecast import FARTHEST, outlook_of
from trynext.models.recommender.learners import Collaborative, Evidence
from trynext.models.recommender.ranking import Audience
from trynext.models.recommender.ratings import Ratings
from trynext.numerics import scores
from trynext.numerics.intervals import interval, positive_interval
from trynext.numerics.metrics import METRICS
from trynext.numerics.scores import Score
from trynext.tasks.recommender.baselines import mean_predictions, most_popular, warm_and_cold
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit, thinned
from trynext.tasks.unsupervised import families_for

FEWEST_CV_RATINGS, LARGEST_RANK = 50, 256
# Cold ratings are worth a remedy from this share of the CV ratings.
MANY_COLD = 0.05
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


def _remedies(
    settings: Settings, selection: RatingsSelection
) -> Iterator[tuple[str, Params, dict[str, Any]]]:
    """What lies just outside the search: each remedy's name, its one candidate, and its other overrides."""
    chosen = selection.chosen
    tried = [candidate.params for candidate in selection.candidates if candidate.model == chosen.model]
    rank, penalty = chosen.params["rank"], chosen.params["lambda"]
    if isinstance(families_for(settings, "recommender")[chosen.model], Collaborative):
        if rank == max(params["rank"] for params in tried) and 2 * rank <= LARGEST_RANK:
            larger = max(2 * rank, 8)
            yield (
                f"Raise the rank to {larger}",
                {"rank": larger, "lambda": penalty},
                {"recommender.ranks": [larger]},
            )
        if settings.recommender.solver != "als":
            overrides = {"recommender.solver": "als", "recommender.ranks": [rank]}
            yield "Use alternating least squares, with biases", chosen.params, overrides
    same_rank = {"recommender.ranks": [rank]}
    if penalty == max(params["lambda"] for params in tried):
        more = max(float(f"{3 * penalty:.2g}"), 10.0)
        yield f"Raise lambda to {more:g}", {"rank": rank, "lambda": more}, same_rank
    if penalty == min(params["lambda"] for params in tried) > 0:
        less = min(float(f"{penalty / 3:.2g}"), 10.0)
        yield f"Lower lambda to {less:g}", {"rank": rank, "lambda": less}, same_rank


def _measured(
    settings: Settings, split: RatingsSplit, selection: RatingsSelection, now: Score
) -> Iterator[tuple[Advice, verdict.Rival]]:
    metric, cv, seen = METRICS[selection.metric], thinned(split.cv), thinned(split.train)
    remedies, evidence = list(_remedies(settings, selection)), Evidence(split.train, split.features)
    for action, params, overrides in remedies:
        overrides = {**overrides, "select.lambdas": [params["lambda"]]}
        family = families_for(settings.changed(overrides), "recommender")[selection.chosen.model]
        factors = family.fit(evidence, params)
        on_train, on_cv = (metric(part.value, factors.predict(part.user, part.item)) for part in (seen, cv))
        gain = metric.gain(on_cv, now, cv.unit, len(remedies))
        yield (
            Advice(action, gain.value, gain.low, gain.high, spelled(overrides)),
            verdict.Rival(gain, on_train.value),
        )


def _ranking(cv: Ratings, predicted: Array) -> Estimate:
    """How well the model tells high ratings from low ones, as ROC AUC."""
    high = cv.value > cv.value.mean()
    return interval(scores.roc_auc(high, predicted), cv.unit) if high.any() else Estimate(0.5, 0.0, 1.0)


def _lists(settings: Settings, split: RatingsSplit, selection: RatingsSelection) -> Iterator[Finding]:
    audience, k = Audience.of(split.cv, [split.train], selection.liked), settings.recommender.top
    if len(audience.users) < 2:
        return
    ours, theirs = (
        audience.judge(selection.ranker, k)[0],
        most_popular(selection.ranker.factors, audience, k)[0],
    )
    lead = interval(Score(ours.value - theirs.value, ours.influence - theirs.influence), audience.users)
    if lead.low <= 0:
        message = (
            f"Its lists {'are worse than' if lead.high < 0 else 'only tie with'} the most popular items at"
            f" finding what users go on to like: CV precision at {k} is {ours.value:.3f} against"
            f" {theirs.value:.3f}."
        )
        yield Finding("popularity", (), message)


def _cold_start(split: RatingsSplit, shares: dict[str, float]) -> Iterator[Advice]:
    if shares["cold_user"] >= MANY_COLD:
        detail = (
            f"{shares['cold_user']:.0%} of CV ratings are by users without history, who get the item's mean."
        )
        yield Advice("Ask new users to rate a few items", detail=detail)
    if shares["cold_item"] >= MANY_COLD and split.features is None:
        detail = (
            f"{shares['cold_item']:.0%} of CV ratings are of items without history. Name a table in"
            " data.items."
        )
        yield Advice("Describe the items, for content-based recommendation", detail=detail)


def run(job: Job) -> Diagnosis:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    curve: Curve = job.inputs["curves"].curve
    settings, metric, factors = job.settings, METRICS[selection.metric], selection.ranker.factors
    cv, outlook = thinned(split.cv), outlook_of(curve)
    predicted = factors.predict(cv.user, cv.item)
    now = metric(cv.value, predicted)
    means = {
        name: metric(cv.value, mean) for name, mean in mean_predictions(factors, split.train, cv).items()
    }
    trials, error = list(_measured(settings, split, selection, now)), positive_interval(now, cv.unit)
    train, lead = selection.chosen.train, metric.gain(now, means["global mean"], cv.unit)
    evidence = verdict.Evidence(
        enough_rows=len(cv) >= FEWEST_CV_RATINGS,
        baseline=means["global mean"].value,
        train=train,
        cv=error,
        gap=Estimate(error.value - train, error.low - train, error.high - train),
        ranking=_ranking(cv, predicted),
        lead=lead,
        beats_baseline=lead.low > 0,
        rivals=tuple(rival for _, rival in trials),
        fall=curve.fall_from(min(curve.nearest(0.5), len(curve.sizes) - 2)) if outlook else None,
        more_rows=outlook.gain(4) if outlook else verdict.NOTHING,
        most_rows=outlook.gain(FARTHEST).value if outlook else 0.0,
        goal=settings.diagnose.goal,
        tolerance=settings.diagnose.tolerance,
    )
    judgement = verdict.judge(evidence)
    helps = [advice for advice, rival in trials if evidence.matters(rival.gain)]
    if judgement.rows_would_help and outlook:
        gain = outlook.gain(2)
        detail = "The gain is for twice the ratings, forecast from the learning curve."
        helps.append(
            Advice("Get more ratings for each user and item", gain.value, gain.low, gain.high, (), detail)
        )
    elif judgement.verdict == "inconclusive":
        helps.append(
            Advice("Get more ratings for each user and item", detail="More would settle the question.")
        )
    rival = min(means, key=lambda name: means[name].value)
    shares = {name: float(np.mean(group)) for name, group in warm_and_cold(factors, split.cv).items()}
    cold, headline = list(_cold_start(split, shares)), HEADLINES[judgement.verdict]
    steps = [*sorted(helps, key=lambda advice: -(advice.gain or 0)), *cold]
    if shares["warm"] < 0.5 and evidence.enough_rows:
        headline = f"Cold start: {1 - shares['warm']:.0%} of CV ratings have a new user or a new item"
        steps.sort(key=lambda advice: advice not in cold)
    return Diagnosis(
        verdict=judgement.verdict,
        headline=headline,
        evidence=f"{metric.label} is {number(train, 3)} on training ratings and"
        f" {number(selection.chosen.cv, 3)} on CV ratings, where the best of the means, the {rival}, has"
        f" {number(means[rival].value, 3)}.",
        advice=tuple(steps) or (LAST_STEP,),
        did_not_help=tuple(advice for advice, _ in trials if advice not in helps),
        forecast=outlook.forecasts() if outlook and judgement.verdict != "no_signal" else (),
        findings=tuple(_lists(settings, split, selection)),
    )
