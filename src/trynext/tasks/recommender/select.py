"""Choose the family, its rank and lambda, and how far lists lean to popular items, all on CV ratings."""

from functools import partial

import numpy as np

from trynext.errors import InputError
from trynext.evaluation.intervals import paired_gain
from trynext.models.families import supported
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.implicit_factors import fit_implicit_factors
from trynext.models.recommender.learners import TrainingRatings
from trynext.models.recommender.ranking import HeldOutLists, Ranker
from trynext.selection.coordinate_search import coordinate_search
from trynext.selection.scorer import Scorer
from trynext.selection.search import Search
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit

LEANS = (0.0, 0.1, 0.2, 0.4, 0.8, 1.6)
# The learners multiply ratings in single precision.
LARGEST_RATING = float(np.finfo(np.float32).max) ** 0.5


def _ranker(settings: Settings, train: TrainingRatings, factors: Factors, lists: HeldOutLists) -> Ranker:
    """The least lean to popular items whose lists are not clearly worse than the best."""
    options = settings.recommender
    leans = LEANS if options.popularity == "auto" else (options.popularity,)
    implicit = fit_implicit_factors(train.by_user[0], lists.items, settings.seed) if any(leans) else None
    rankers = [
        Ranker(factors, lean, options.min_ratings, each)
        for lean in leans
        for each in ([None, implicit] if lean else [None])
    ]
    if len(rankers) == 1 or len(lists.users) < 2:
        return rankers[0]
    balances = [lists.balance(ranker, options.top) for ranker in rankers]
    best = max(balances, key=lambda score: score.value)
    pairs = zip(rankers, balances, strict=True)
    return next(
        ranker for ranker, own in pairs if paired_gain(best, own, lists.users, higher_is_better=True).low <= 0
    )


def run(job: Job) -> RatingsSelection:
    split: RatingsSplit = job.inputs["split"]
    settings, train = job.settings, split.train
    if (largest := max(np.abs(part.value).max() for part in (train, split.cv))) > LARGEST_RATING:
        raise InputError(
            f"The ratings reach {largest:.3g}, and the limit is {LARGEST_RATING:.2g}. If that stands for a"
            " blank, add it to read.missing; otherwise rescale the column."
        )
    search = Search(train, Scorer(job.task.metric(settings, split.cv.data), split.cv))
    families, unsupported = supported(job.task.learners(settings), train)

    def cv_error(name: str, rank: int, penalty: float) -> float:
        job.progress(f"{name}, rank {rank}, lambda {penalty:g}")
        return search.run(name, families[name], [{"rank": rank, "lambda": penalty}])[0].cv

    for name, learner in families.items():
        coordinate_search(
            learner.ranks(train), settings.select.lambdas, float(train.value.std()), partial(cv_error, name)
        )
    chosen, factors = search.best.finalist.candidate, search.best.finalist.model
    assert isinstance(factors, Factors)
    liked = factors.history.mean if settings.recommender.liked is None else settings.recommender.liked
    lists = HeldOutLists.of(split.cv, [train], liked)
    return RatingsSelection(
        metric=search.scorer.metric.name,
        chosen=chosen,
        candidates=tuple(search.candidates),
        ranker=_ranker(settings, families[chosen.model].arranged(train), factors, lists),
        liked=liked,
        unsupported=unsupported,
    )
