"""Keep the chosen recommender, and score its ratings and its lists on the test ratings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.job import Job
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Estimate, Training
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.habits import learn_habits
from trynext.models.recommender.learners import Evidence
from trynext.models.recommender.ranking import Audience, Ranker
from trynext.models.recommender.ratings import Ratings, grouped_by, joined
from trynext.numerics import scores
from trynext.numerics.intervals import interval, positive_interval, share_interval
from trynext.numerics.scores import Score
from trynext.tasks.recommender.baselines import beside_means, most_popular, warm_and_cold
from trynext.tasks.recommender.outcomes import RatingsSelection, RatingsSplit
from trynext.tasks.recommender.predictor import RatingsPredictor
from trynext.tasks.unsupervised import families_for


def _rating_errors(factors: Factors, part: Ratings, held_out: bool) -> dict[str, Estimate]:
    y, predicted = part.value, factors.predict(part.user, part.item)
    found = {
        "cost": positive_interval(scores.mean((predicted - y) ** 2 / 2), part.unit),
        "rmse": positive_interval(scores.rmse(y, predicted), part.unit),
        "mae": positive_interval(scores.mean(np.abs(predicted - y)), part.unit),
        "r2": interval(scores.r2(y, predicted), part.unit),
    }
    for name, group in warm_and_cold(factors, part).items() if held_out else ():
        if group.any():
            found[f"rmse_{name}"] = positive_interval(
                scores.rmse(y[group], predicted[group]), part.unit[group]
            )
    return found


def _shares(pair: tuple[Score, Score], audience: Audience, k: int) -> dict[str, Estimate]:
    estimates = (share_interval(score, audience.users, len(audience.users)) for score in pair)
    return dict(zip((f"precision_at_{k}", f"recall_at_{k}"), estimates, strict=True))


def _beside_popular(
    selection: RatingsSelection, audience: Audience, k: int, ours: dict[str, Estimate]
) -> Exhibit:
    theirs = _shares(most_popular(selection.ranker.factors, audience, k), audience, k)
    bars = {
        f"{name.replace('_', ' ')}, {who}": found[name]
        for name in theirs
        for who, found in (("model", ours), ("most popular", theirs))
    }
    table: dict = {"list": list(bars)}
    table |= {name: [getattr(bar, name) for bar in bars.values()] for name in ("value", "low", "high")}
    caption = (
        f"Of the top {k} unseen items for {counted(len(audience.users), 'user')}, {table['value'][0]:.1%}"
        f" got a test rating of {number(selection.liked, 3)} or more, against {table['value'][1]:.1%} of the"
        " most popular. Items that a user never rated count as misses, so both are underestimates."
    )
    chart = Bars(label="list", value="value", low="low", high="high")
    return Exhibit("lists", f"Precision and recall at {k}", caption, table, chart)


def _example(predictor: RatingsPredictor) -> Iterator[Exhibit]:
    counts = predictor.ranker.factors.history.user_counts
    warm = np.flatnonzero(counts)
    user = predictor.names.users[warm[np.argsort(counts[warm], kind="stable")[len(warm) // 2]]]
    caption = "The list for a user with a typical number of ratings."
    if predictor.ranker.popularity:
        who = "many users" if predictor.ranker.habits is None else "users with the same habits"
        caption += (
            f" It leans to items that {who} rate (recommender.popularity={predictor.ranker.popularity:g})."
        )
    if (listing := predictor.recommend(user))["item"]:
        yield Exhibit("example_list", f"Top items for user {user}", caption, dict(listing))


def _refitted(settings: Settings, selection: RatingsSelection, evidence: Evidence) -> Ranker:
    chosen, ranker = selection.chosen, selection.ranker
    factors = families_for(settings, "recommender")[chosen.model].fit(evidence, chosen.params)
    habits = ranker.habits and learn_habits(evidence.by_user[0], evidence.ratings.items, settings.seed)
    return replace(ranker, factors=factors, habits=habits)


def run(job: Job) -> Training:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    ranker, factors, k = selection.ranker, selection.ranker.factors, job.settings.recommender.top
    parts = {"train": split.train, "cv": split.cv, "test": split.test}
    intervals = {name: _rating_errors(factors, part, name != "train") for name, part in parts.items()}
    exhibits = [beside_means(factors, split.train, split.test)]
    for name, earlier in (("cv", [split.train]), ("test", [split.train, split.cv])):
        audience = Audience.of(parts[name], earlier, selection.liked)
        if len(audience.users):
            intervals[name] |= _shares(audience.judge(ranker, k), audience, k)
            if name == "test":
                exhibits.append(_beside_popular(selection, audience, k, intervals[name]))
    everything = joined(list(parts.values()))
    seen = grouped_by(everything.user, everything.users, everything.item)[0]
    note = (
        f"The saved model knows only the {len(split.train):,} training ratings. Before using it, set"
        " select.refit=true to fit it again on all of them after scoring."
    )
    if job.settings.select.refit:
        ranker = _refitted(job.settings, selection, Evidence(everything, split.features))
        note = (
            f"The saved model was fitted again on all {len(everything):,} ratings (select.refit). The scores"
            " are those of the fit on training ratings."
        )
    predictor = RatingsPredictor(split.names, ranker, seen)
    return Training(
        predictor=predictor,
        metrics={part: {name: e.value for name, e in found.items()} for part, found in intervals.items()},
        intervals=intervals,
        notes=(note,),
        exhibits=(*exhibits, *_example(predictor), *([factors.trace.exhibit()] if factors.trace else [])),
    )
