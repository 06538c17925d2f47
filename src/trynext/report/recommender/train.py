"""A recommender's test scores beside its baselines, and an example of its lists."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trynext.formatting import counted, number
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.report.models.descent import cost_figure
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training
from trynext.tasks.recommender.predictor import RatingsPredictor
from trynext.tasks.recommender.train import ListScores, RatingsTraining


def beside_means(errors: dict[str, tuple[int, dict[str, float]]]) -> Figure:
    table: dict = {
        "test ratings": [name.replace("_", " ") for name in errors],
        "count": [count for count, _ in errors.values()],
    }
    predictors, cold = list(errors["all"][1]), errors["cold_user"][0]
    table |= {name: [rmse[name] for _, rmse in errors.values()] for name in predictors}
    rival = min(predictors[1:], key=lambda name: table[name][0])
    caption = f"Test RMSE is {number(table['model'][0])}, against {number(table[rival][0])} for the {rival}."
    if cold:
        caption += f" Users without training ratings gave {counted(cold, 'rating')}."
    else:
        caption += (
            f" No test user is cold; one who is gets the item mean, at {number(table['item mean'][0])}."
        )
    return Figure("baselines", "RMSE beside the means, warm and cold", caption, table)


def _beside_popular(found: ListScores, liked: float, k: int) -> Figure:
    bars = {
        f"{name.replace('_', ' ')}, {who}": each[name]
        for name in found.popular
        for who, each in (("model", found.model), ("most popular", found.popular))
    }
    table = {"list": list(bars), **interval_columns(bars.values())}
    caption = (
        f"Of the top {k} unseen items for {counted(found.users, 'user')}, {table['value'][0]:.1%}"
        f" got a test rating of {number(liked, 3)} or more, against {table['value'][1]:.1%} of the"
        " most popular. Items that a user never rated count as misses, so both are underestimates."
    )
    chart = Bars(label="list", value="value", low="low", high="high")
    return Figure("lists", f"Precision and recall at {k}", caption, table, chart)


def _example(predictor: RatingsPredictor) -> Iterator[Figure]:
    counts = predictor.ranker.factors.history.user_counts
    warm = np.flatnonzero(counts)
    user = predictor.names.users[warm[np.argsort(counts[warm], kind="stable")[len(warm) // 2]]]
    caption = "The list for a user with a typical number of ratings."
    if predictor.ranker.popularity:
        who = "many users" if predictor.ranker.implicit is None else "users with the same habits"
        caption += (
            f" It leans to items that {who} rate (recommender.popularity={predictor.ranker.popularity:g})."
        )
    if (listing := predictor.recommend(user))["item"]:
        yield Figure("example_list", f"Top items for user {user}", caption, dict(listing))


def present(result: RatingsTraining, job: Job) -> Training:
    split, selection = job.inputs["split"], job.inputs["select"]
    figures = [beside_means(result.beside_means)]
    if result.lists:
        figures.append(_beside_popular(result.lists, selection.liked, job.settings.recommender.top))
    figures += _example(result.predictor)
    if trace := selection.ranker.factors.trace:
        figures.append(cost_figure(trace))
    note = (
        f"The saved model knows only the {len(split.train):,} training ratings. Before using it, set"
        " select.refit=true to fit it again on all of them after scoring."
    )
    if job.settings.select.refit:
        note = (
            "The saved model was fitted again on all"
            f" {len(split.train) + len(split.cv) + len(split.test):,} ratings"
            " (select.refit). The scores are those of the fit on training ratings."
        )
    return replace(result.training, figures=tuple(figures), notes=(note,))
