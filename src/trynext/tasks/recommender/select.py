"""Choose the family, its rank and lambda, and how far lists lean to popular items, all on CV ratings."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from trynext.contracts.errors import InputError
from trynext.contracts.exhibit import Exhibit, Guide, Lines
from trynext.contracts.job import Job
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Candidate
from trynext.contracts.settings import Settings
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.habits import learn_habits
from trynext.models.recommender.learners import Evidence
from trynext.models.recommender.ranking import Audience, Ranker
from trynext.numerics.intervals import interval
from trynext.numerics.metrics import METRICS
from trynext.numerics.scores import Score
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit, thinned
from trynext.tasks.recommender.search import explore
from trynext.tasks.unsupervised import families_for, metric_among

LEANS = (0.0, 0.1, 0.2, 0.4, 0.8, 1.6)
# The learners multiply ratings in single precision.
LARGEST_RATING = float(np.finfo(np.float32).max) ** 0.5


def _ranker(settings: Settings, evidence: Evidence, factors: Factors, audience: Audience) -> Ranker:
    """The least lean to popular items whose lists are not clearly worse than the best."""
    options = settings.recommender
    leans = LEANS if options.popularity == "auto" else (options.popularity,)
    habits = learn_habits(evidence.by_user[0], audience.items, settings.seed) if any(leans) else None
    rankers = [
        Ranker(factors, lean, options.min_ratings, each)
        for lean in leans
        for each in ([None, habits] if lean else [None])
    ]
    if len(rankers) == 1 or len(audience.users) < 2:
        return rankers[0]
    balances = [audience.balance(ranker, options.top) for ranker in rankers]
    best = max(balances, key=lambda score: score.value)
    shortfalls = (Score(best.value - each.value, best.influence - each.influence) for each in balances)
    return next(
        r for r, gap in zip(rankers, shortfalls, strict=True) if interval(gap, audience.users).low <= 0
    )


def _validation_curve(
    key: str, other: str, candidates: Sequence[Candidate], chosen: Candidate, label: str
) -> Exhibit:
    """CV and train error along `key`, where most were tried: at one value of `other`."""
    family = [candidate for candidate in candidates if candidate.model == chosen.model]
    held = [candidate.params[other] for candidate in (chosen, *family)]
    value = max(held, key=held[1:].count)
    line = sorted((c for c in family if c.params[other] == value), key=lambda c: c.params[key])
    table: dict = {
        key: [candidate.params[key] for candidate in line] * 2,
        "part": ["train"] * len(line) + ["CV"] * len(line),
        label: [candidate.train for candidate in line] + [candidate.cv for candidate in line],
    }
    best = min(line, key=lambda candidate: candidate.cv)
    caption = (
        f"With {other} at {value:g}, CV {label} is lowest at {key} {best.params[key]:g}: {number(best.cv)}."
    )
    guides = (Guide(label="chosen", x=chosen.params[key]),)
    chart = Lines(x=key, y=label, series="part", log_x=True, guides=guides, x_label=key, y_label=label)
    return Exhibit(f"validation_{key}", f"Choosing {key}", caption, table, chart)


def run(job: Job) -> RatingsSelection:
    split: RatingsSplit = job.inputs["split"]
    settings = job.settings
    metric = METRICS[metric_among(settings, "recommender", ["rmse", "mae"])]
    if (largest := max(np.abs(part.value).max() for part in (split.train, split.cv))) > LARGEST_RATING:
        raise InputError(
            f"The ratings reach {largest:.3g}, and the limit is {LARGEST_RATING:.2g}. If that stands for a"
            " blank, add it to read.missing; otherwise rescale the column."
        )
    evidence, families = Evidence(split.train, split.features), families_for(settings, "recommender")
    scored = thinned(split.train), split.cv
    candidates: list[Candidate] = []
    best: list[tuple[Candidate, Factors]] = []

    def trial(name: str, rank: int, penalty: float) -> float:
        job.progress(f"{name}, rank {rank}, lambda {penalty:g}")
        params = {"rank": rank, "lambda": penalty}
        factors = families[name].fit(evidence, params)
        errors = [metric(part.value, factors.predict(part.user, part.item)).value for part in scored]
        candidates.append(Candidate(name, params, *errors))
        best[:] = [min([*best, (candidates[-1], factors)], key=lambda pair: pair[0].cv)]
        return errors[1]

    objections = {name: family.objection(evidence) for name, family in families.items()}
    if all(objections.values()):
        raise InputError(f"model={settings.model} cannot be fitted. {next(iter(objections.values()))}")
    for name, family in families.items():
        if not objections[name]:
            spread = evidence.history.deviation
            explore(family.ranks(evidence), settings.select.lambdas, spread, partial(trial, name))
    chosen, factors = best[0]
    liked = factors.history.mean if settings.recommender.liked is None else settings.recommender.liked
    curves = [
        _validation_curve(key, other, candidates, chosen, metric.label)
        for key, other in (("lambda", "rank"), ("rank", "lambda"))
    ]
    return RatingsSelection(
        metric=metric.name,
        chosen=chosen,
        candidates=tuple(candidates),
        ranker=_ranker(settings, evidence, factors, Audience.of(split.cv, [split.train], liked)),
        liked=liked,
        notes=tuple(f"Skipped {name}. {objection}" for name, objection in objections.items() if objection),
        exhibits=tuple(curve for curve in curves if len(curve.table["part"]) > 2),
    )
