"""Keep the chosen recommender, and score its ratings and its lists on the test ratings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import share_interval
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import RMSE, find_metric
from trynext.evaluation.scores import Estimate, Score
from trynext.evaluation.summary import all_scores
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.implicit_factors import fit_implicit_factors
from trynext.models.recommender.ranking import HeldOutLists, Ranker
from trynext.models.recommender.ratings import Ratings, grouped_by, joined
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training, point_values
from trynext.tasks.recommender.baselines import mean_predictions, most_popular, warm_and_cold
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit
from trynext.tasks.recommender.predictor import RatingsPredictor


def _shares(pair: tuple[Score, Score], lists: HeldOutLists, k: int) -> dict[str, Estimate]:
    estimates = (share_interval(score, lists.users, len(lists.users)) for score in pair)
    return dict(zip((f"precision_at_{k}", f"recall_at_{k}"), estimates, strict=True))


@dataclass(frozen=True)
class ListScores:
    """Precision and recall at k."""

    users: int
    model: dict[str, Estimate]
    popular: dict[str, Estimate]


@dataclass(frozen=True)
class RatingsTraining:
    training: Training
    predictor: RatingsPredictor
    # For all, warm and cold test ratings: their count, and the RMSE of the model and of each mean.
    beside_means: dict[str, tuple[int, dict[str, float]]]
    lists: ListScores | None


def _rating_errors(factors: Factors, part: Ratings, metric: Metric, held_out: bool) -> dict[str, Estimate]:
    evaluation = Evaluation(part, factors.predict(part), metric)
    subsets = warm_and_cold(factors, part) if held_out else {}
    return all_scores(evaluation) | {
        f"rmse_{name}": evaluation[rows].estimate(RMSE) for name, rows in subsets.items() if rows.any()
    }


def _beside_means(
    factors: Factors, train: Ratings, test: Ratings
) -> Iterator[tuple[str, tuple[int, dict[str, float]]]]:
    predictions = {"model": factors.predict(test), **mean_predictions(factors, train, test)}
    for name, rows in {"all": np.ones(len(test), bool), **warm_and_cold(factors, test)}.items():
        errors = {
            who: RMSE(test.value[rows], each[rows]).value if rows.any() else math.nan
            for who, each in predictions.items()
        }
        yield name, (int(rows.sum()), errors)


def _refitted(job: Job, selection: RatingsSelection, everything: Ratings) -> Ranker:
    learner, ranker = job.task.learners(job.settings)[selection.chosen.model], selection.ranker
    factors, by_user = (
        learner.fit_one(everything, selection.chosen.params),
        learner.arranged(everything).by_user[0],
    )
    implicit = ranker.implicit and fit_implicit_factors(by_user, everything.items, job.settings.seed)
    return replace(ranker, factors=factors, implicit=implicit)


def run(job: Job) -> RatingsTraining:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    ranker, factors, k = selection.ranker, selection.ranker.factors, job.settings.recommender.top
    parts, metric = {"train": split.train, "cv": split.cv, "test": split.test}, find_metric(selection.metric)
    intervals = {name: _rating_errors(factors, part, metric, name != "train") for name, part in parts.items()}
    on_test = None
    for name, earlier in (("cv", [split.train]), ("test", [split.train, split.cv])):
        lists = HeldOutLists.of(parts[name], earlier, selection.liked)
        if len(lists.users):
            intervals[name] |= (own := _shares(lists.precision_and_recall(ranker, k), lists, k))
            if name == "test":
                on_test = ListScores(
                    len(lists.users), own, _shares(most_popular(factors, lists, k), lists, k)
                )
    everything = joined(list(parts.values()))
    if job.settings.select.refit:
        ranker = _refitted(job, selection, everything)
    predictor = RatingsPredictor(
        split.names, ranker, grouped_by(everything.user, everything.users, everything.item)[0]
    )
    score = Evaluation(split.test, factors.predict(split.test), metric).score()
    training = Training(
        predictor=predictor, metrics=point_values(intervals), intervals=intervals, test_score=score
    )
    return RatingsTraining(
        training, predictor, dict(_beside_means(factors, split.train, split.test)), on_test
    )
