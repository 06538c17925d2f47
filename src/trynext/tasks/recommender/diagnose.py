"""Whether a recommender needs more ratings or another model, with each remedy measured."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trynext.diagnostics.by_refitting.curve import Curve
from trynext.diagnostics.by_refitting.forecast import Extrapolation, extrapolate
from trynext.diagnostics.by_refitting.remedies import measure_remedies
from trynext.diagnostics.verdict import NOTHING, FitSummary, Verdict, reach_verdict
from trynext.evaluation.intervals import paired_gain
from trynext.evaluation.metrics import find_metric
from trynext.evaluation.scores import Estimate
from trynext.evaluation.summary import ranking_ability
from trynext.models.learner import Remedy
from trynext.models.recommender.ranking import HeldOutLists
from trynext.selection.scorer import Finalist, Scorer
from trynext.selection.search import fit_candidate
from trynext.settings import Settings
from trynext.settings.thresholds.unsupervised import RecommenderLimits
from trynext.settings.thresholds.verdict import ForecastLimits
from trynext.tasks.job import Job
from trynext.tasks.recommender.baselines import mean_predictions, most_popular, warm_and_cold
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit, thinned


@dataclass(frozen=True)
class ListsBesidePopular:
    """CV precision at k."""

    model: float
    popular: float
    lead: Estimate


@dataclass(frozen=True)
class RatingsDiagnosis:
    fit: FitSummary
    verdict: Verdict
    extrapolation: Extrapolation | None
    means: dict[str, float]  # the CV error of each mean
    shares: dict[str, float]  # of the CV ratings that are warm, and cold
    lists: ListsBesidePopular | None


def _remedies(settings: Settings, selection: RatingsSelection, can_grow: bool) -> Iterator[Remedy]:
    """What lies just outside the search. Each names a single candidate."""
    chosen = selection.chosen
    tried = [candidate.params for candidate in selection.candidates if candidate.model == chosen.model]
    rank, penalty = chosen.params["rank"], chosen.params["lambda"]

    def at(rank: int, penalty: float) -> dict[str, Any]:
        return {"recommender.ranks": [rank], "select.lambdas": [penalty]}

    if (
        can_grow
        and rank == max(params["rank"] for params in tried)
        and 2 * rank <= RecommenderLimits.LARGEST_RANK
    ):
        yield Remedy(f"Raise the rank to {max(2 * rank, 8)}", at(max(2 * rank, 8), penalty))
    if can_grow and settings.recommender.solver != "als":
        yield Remedy(
            "Use alternating least squares, with biases", {"recommender.solver": "als"} | at(rank, penalty)
        )
    if penalty == max(params["lambda"] for params in tried):
        more = max(float(f"{3 * penalty:.2g}"), RecommenderLimits.FIRST_LAMBDA)
        yield Remedy(f"Raise lambda to {more:g}", at(rank, more))
    if penalty == min(params["lambda"] for params in tried) > 0:
        less = min(float(f"{penalty / 3:.2g}"), RecommenderLimits.FIRST_LAMBDA)
        yield Remedy(f"Lower lambda to {less:g}", at(rank, less))


def _beside_popular(split: RatingsSplit, selection: RatingsSelection, k: int) -> ListsBesidePopular | None:
    lists = HeldOutLists.of(split.cv, [split.train], selection.liked)
    if len(lists.users) < 2:
        return None
    ours, theirs = (
        lists.precision_and_recall(selection.ranker, k)[0],
        most_popular(selection.ranker.factors, lists, k)[0],
    )
    return ListsBesidePopular(
        ours.value, theirs.value, paired_gain(ours, theirs, lists.users, higher_is_better=True)
    )


def run(job: Job) -> RatingsDiagnosis:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    curve: Curve = job.inputs["curves"].curve
    settings, factors, name = job.settings, selection.ranker.factors, selection.chosen.model
    cv, extrapolation = thinned(split.cv), extrapolate(curve)
    scorer, chosen = (
        Scorer(find_metric(selection.metric), cv),
        Finalist(selection.chosen, factors, factors.predict(cv)),
    )

    def fitted(remedy: Remedy) -> tuple[Remedy, Finalist]:
        learner = job.task.learners(settings.changed(remedy.overrides))[name]
        return remedy, fit_candidate(name, learner, learner.grid(split.train)[0], split.train, scorer)

    remedies = _remedies(settings, selection, job.task.learners(settings)[name].learns_features)
    own, train = scorer.evaluation(chosen), selection.chosen.train
    means = {
        who: replace(own, predictions=each)
        for who, each in mean_predictions(factors, split.train, cv).items()
    }
    error, lead = own.estimate(), own.gain_over(means["global mean"])
    # A curve that steepens allows no forecast, but its last fall still shows that ratings help.
    fall = curve.fall_from(min(curve.nearest(0.5), len(curve.sizes) - 2)) if len(curve.sizes) > 2 else None
    fit = FitSummary(
        enough_rows=len(cv) >= RecommenderLimits.FEWEST_CV_RATINGS,
        baseline=means["global mean"].score().value,
        train=train,
        cv=error,
        gap=Estimate(error.value - train, error.low - train, error.high - train),
        ranking=ranking_ability(own),
        lead=lead,
        beats_baseline=lead.low > 0,
        remedies=tuple(measure_remedies(scorer, chosen, map(fitted, remedies))),
        fall=fall,
        more_rows=extrapolation.gain(4) if extrapolation else fall or NOTHING,
        most_rows=extrapolation.gain(ForecastLimits.FARTHEST).value if extrapolation else 0.0,
        goal=settings.diagnose.goal,
        tolerance=settings.diagnose.tolerance,
    )
    return RatingsDiagnosis(
        fit,
        reach_verdict(fit),
        extrapolation,
        {who: each.score().value for who, each in means.items()},
        {kind: float(np.mean(rows)) for kind, rows in warm_and_cold(factors, split.cv).items()},
        _beside_popular(split, selection, settings.recommender.top),
    )
