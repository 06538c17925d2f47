import io
import math

import numpy as np
import pandas as pd
import pytest
from task_runs import figure, predict, recorded, run_task

import trynext
from trynext.errors import InputError
from trynext.evaluation.partition import TEST, TRAIN
from trynext.pipeline.serving import signature_of
from trynext.selection.coordinate_search import coordinate_search
from trynext.settings.data import DataSettings
from trynext.settings.selection import LAMBDAS
from trynext.tasks.recommender import diagnose
from trynext.tasks.recommender.columns import rating_columns

QUICK = "recommender.ranks=[2]", "select.lambdas=[1,3]", "curves.repeats=1"


def two_camps(users=150, items=60, density=0.5):
    """Even users like even items, and odd users odd ones."""
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((users, items)) < density)
    rating = np.clip(np.where((user + item) % 2, 2, 4) + rng.normal(0, 0.3, len(user)), 1, 5)
    return pd.DataFrame({"user": user, "item": item, "rating": rating.round(1)})


@pytest.fixture(scope="module")
def camps():
    """With an item that only six users rated, all of them with full marks."""
    rare = pd.DataFrame({"user": range(0, 12, 2), "item": 99, "rating": 5.0})
    frame = pd.concat([two_camps(), rare[:4]], ignore_index=True)
    return frame, run_task("recommender", frame, *QUICK)


def test_lists_are_personal_unseen_and_not_topped_by_a_rare_item(camps):
    frame, run = camps
    for user in range(20, 40):
        items = {int(item) for item in run.train.predictor.recommend(user, 5)["item"]}
        assert {item % 2 for item in items} == {user % 2}
        assert not items & {99, *frame.item[frame.user == user]}
    assert "99" not in run.train.predictor.recommend("stranger")["item"]
    assert {int(item) % 2 for item in run.train.predictor.similar(7)["item"]} == {1}


def test_it_beats_the_means_and_the_most_popular(camps):
    rmse, lists = (figure(camps[1].train, name).table for name in ("baselines", "lists"))
    assert rmse["model"][0] < 0.4 < 0.9 < min(rmse["item mean"][0], rmse["user mean"][0])
    assert lists["value"][0] > 1.5 * lists["value"][1]


def test_a_new_user_gets_the_items_mean_and_a_new_item_the_global_mean(camps):
    frame, run = camps
    train = frame[run.split.parts == TRAIN]
    found = predict(run, pd.DataFrame({"user": [777, 3, 777], "item": [5, 888, 888]}))["prediction"]
    assert found == pytest.approx([train.rating[train.item == 5].mean(), *[train.rating.mean()] * 2])


def test_cold_users_are_scored_apart():
    frame = two_camps()
    frame.loc[::8, "user"] = 1000 + frame.index[::8]
    run = run_task("recommender", frame, *QUICK)
    assert run.train.metrics["test"]["rmse_warm"] < 0.5 < 0.9 < run.train.metrics["test"]["rmse_cold_user"]
    assert "Ask new users to rate a few items" in [advice.action for advice in run.diagnose.advice]


def test_lists_follow_habits_where_ratings_say_nothing():
    frame = two_camps(300, 200, 0.3).query("user % 4 == item % 4")
    frame = frame.assign(rating=np.random.default_rng(0).integers(1, 6, len(frame)))
    run = run_task("recommender", frame, *QUICK)
    items = [item for user in range(1, 100, 4) for item in run.train.predictor.recommend(user)["item"]]
    assert np.mean([int(item) % 4 == 1 for item in items]) > 0.5  # twice what chance gives
    assert run.diagnose.verdict == "no_signal"


def test_too_low_a_rank_is_high_bias_and_the_remedy_works():
    rng = np.random.default_rng(0)
    frame = two_camps(density=0.9)
    frame["rating"] = np.sum(
        rng.normal(size=(150, 5))[frame.user] * rng.normal(size=(60, 5))[frame.item], axis=1
    )
    run = run_task("recommender", frame, *QUICK)
    assert run.diagnose.verdict in ("high_bias", "both")
    advice = run.diagnose.advice[0]
    again = run_task("recommender", frame, *advice.overrides, until="select")
    assert run.select.chosen.cv - again.select.chosen.cv == pytest.approx(advice.gain)


def test_test_ratings_influence_nothing(camps):
    frame, before = camps
    after = run_task(
        "recommender", frame.assign(rating=frame.rating.mask(before.split.parts == TEST, 9)), *QUICK
    )
    assert (after.select.candidates, after.diagnose) == (before.select.candidates, before.diagnose)
    assert after.train.predictor.recommend(3) == before.train.predictor.recommend(3)


def test_repeats_stay_together_and_time_is_respected():
    frame = pd.concat([two_camps(30, 20)] * 2, ignore_index=True).assign(when=lambda frame: frame.index // 7)
    parts = run_task("recommender", frame, until="split").split.parts
    assert np.array_equal(*np.split(parts, 2))
    assert (np.diff(run_task("recommender", frame, "split.time=when").split.parts) >= 0).all()


@pytest.mark.parametrize(("rank", "penalty"), [(2, 0.2), (32, 170), (8, 14)])
def test_the_walk_finds_the_valley_without_the_whole_grid(rank, penalty):
    tried = {}

    def trial(*point):
        assert point not in tried
        tried[point] = 1 + math.log(point[0] / rank) ** 2 + math.log((point[1] + 1e-6) / penalty) ** 2
        return tried[point]

    coordinate_search([2, 4, 8, 16, 32], LAMBDAS, 1.0, trial)
    assert min(tried, key=tried.get) == (rank, pytest.approx(penalty, rel=0.2))
    assert len(tried) < 20


def test_columns_are_found_by_name_or_place():
    assert rating_columns(DataSettings(), ["timestamp", "movieId", "userId", "rating"]) == (
        "userId",
        "movieId",
        "rating",
    )
    assert rating_columns(DataSettings(), [f"column{j}" for j in range(1, 5)]) == (
        "column1",
        "column2",
        "column3",
    )
    with pytest.raises(InputError, match=r"data\.item"):
        rating_columns(DataSettings(user="who"), ["who", "what", "stars"])


@pytest.mark.parametrize(
    ("change", "override", "message"),
    [
        ({}, "metric=f1", "rmse, mae"),
        ({}, "model=content_based", r"data\.items"),
        ({"rating": 1}, "seed=0", "is the same"),
        ({"rating": "good"}, "seed=0", "not numbers"),
    ],
)
def test_refusals(change, override, message):
    with pytest.raises(InputError, match=message):
        run_task("recommender", two_camps(20, 10).assign(**change), override)


def test_the_command_line_with_titles_tags_and_codes(cli, tmp_path):
    codes = np.array(["007", "7", *(f"{j:03}" for j in range(100, 159))])
    frame = two_camps()
    frame.assign(item=codes[frame.item]).to_csv("ratings.csv", index=False)
    genres = np.where(np.arange(61) % 2, "Drama|War", "Comedy|War")
    titles = [f"[b]Film, part {j}." for j in range(61)]
    pd.DataFrame({"item": codes, "title": titles, "genres": genres}).to_csv("items.csv", index=False)
    cli(
        "run",
        "ratings.csv",
        "model=content_based",
        "data.items=items.csv",
        "track.enabled=false",
        "--out",
        "run",
    )

    def listing(*arguments):
        return pd.read_csv(io.StringIO(cli("recommend", "run", *arguments).out), dtype=str)

    assert set(listing("--like", "007").item) < set(codes[2::2])
    assert set(listing("--like", "part 1.").title) < set(titles[3::2])
    assert listing("--user", 4, "--top", 3).item.tolist() == trynext.load("run").recommend(4, 3)["item"]
    assert "not personal" in cli("recommend", "run", "--user", "nobody").err
    assert "several titles" in cli("recommend", "run", "--like", "Film", status=2).err
    unrated = pd.DataFrame({"user": ["2", "3"], "item": codes[60]})
    assert trynext.load("run").predict(unrated).prediction.tolist() == pytest.approx([4, 2], abs=0.4)


def test_movielens_loads_without_a_header(reference, cli):
    folder = reference / "tables" / "ml-100k"
    items = f"data.items='{folder / 'u.item'}'"
    settings = "recommender.ranks=[8]", "select.lambdas=[13]", "curves.points=2", "track.enabled=false"
    cli("run", folder / "u.data", "task=recommender", items, *settings, "--out", "run")
    assert pd.read_json("run/metrics.json")["test"]["rmse"] < 0.935
    assert "Empire Strikes Back" in cli("recommend", "run", "--like", "Star Wars").out


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_the_scale_of_the_ratings_does_not_matter(scale):
    frame, options = two_camps(80, 40), ("recommender.ranks=[2]",)
    plain = run_task("recommender", frame, *options, until="select").select.chosen
    scaled = run_task("recommender", frame.assign(rating=scale * frame.rating), *options, until="select")
    assert scaled.select.chosen.cv / scale == pytest.approx(plain.cv, rel=0.01)


def test_a_split_by_user_is_called_a_cold_start():
    with recorded(diagnose) as found:
        diagnosis = run_task("recommender", two_camps(), "split.group=user", *QUICK).diagnose
    assert (found[0].shares["warm"], found[0].shares["cold_user"]) == (0, 1)
    assert diagnosis.headline.startswith("Cold start")
    assert diagnosis.advice[0].action == "Ask new users to rate a few items"


def test_a_little_rated_item_is_not_near_everything():
    frame = two_camps().query("item < 50 or user < 24")
    similar = run_task(
        "recommender", frame, "recommender.ranks=[2]", "select.lambdas=[12]"
    ).train.predictor.similar
    assert all({int(other) % 2 for other in similar(item)["item"]} == {item % 2} for item in range(60))


def test_ids_that_were_saved_as_floats_are_found(camps, tmp_path):
    frame, run = camps
    pairs = frame[["user", "item"]][:5]
    assert predict(run, pairs.astype(float).astype(str))["prediction"] == pytest.approx(
        predict(run, pairs)["prediction"]
    )
    pd.DataFrame({"item": np.arange(60.0), "title": [f"Film {j}" for j in range(60)]}).to_csv(
        items := tmp_path / "items.csv", index=False
    )
    names = run_task("recommender", frame, f"data.items='{items}'", until="split").split.names
    assert len(names.items) == 61 and names.titles[names.items.index("12")] == "Film 12"


def test_mlflow_is_given_the_models_signature(camps):
    served = signature_of(vars(camps[1]))
    assert (list(served.inputs), list(served.outputs)) == (["user", "item"], ["prediction"])


def test_a_refit_learns_the_held_out_users_and_changes_no_score():
    frame = two_camps()
    scored, refitted = (
        run_task("recommender", frame, "split.group=user", f"select.refit={refit}", *QUICK, until="train")
        for refit in ("false", "true")
    )
    user = frame.user[scored.split.parts == TEST].iloc[0]
    assert not scored.train.predictor.knows(user)
    assert {int(item) % 2 for item in refitted.train.predictor.recommend(user, 5)["item"]} == {user % 2}
    assert refitted.train.metrics == scored.train.metrics


def test_a_falling_curve_is_high_variance_even_where_it_allows_no_forecast(monkeypatch):
    monkeypatch.setattr(diagnose, "extrapolate", lambda curve: None)
    found = run_task("recommender", two_camps(density=0.15), *QUICK).diagnose
    assert found.verdict in ("high_variance", "both") and not found.forecast
