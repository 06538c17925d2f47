from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat
from task_runs import assert_published

from trynext.evaluation.scores import rmse
from trynext.models.optimisers.gradient_check import check_gradient
from trynext.models.recommender import ridge
from trynext.models.recommender.joint import JointCost
from trynext.models.recommender.learners import Collaborative, ContentBased
from trynext.models.recommender.ranking import HeldOutLists
from trynext.models.recommender.ratings import Ratings, grouped_by
from trynext.settings import Settings


def listed(y, rated):
    """From [items, users] matrices."""
    item, user = (index.astype(np.int32) for index in np.nonzero(rated))
    return Ratings(y.shape[1], y.shape[0], user, item, 1.0 * y[item, user], user)


def planted():
    """Training and held-out ratings of rank 3 with noise of 0.1, and the items' true features."""
    rng = np.random.default_rng(0)
    x, draw = rng.normal(size=(80, 3)), rng.random((80, 120))
    y = 3 + x @ rng.normal(0, 0.5, (3, 120)) + rng.normal(0, 0.1, (80, 120))
    return listed(y, draw < 0.5), listed(y, draw > 0.9), x


@pytest.mark.parametrize("penalty", [0, 1.5])
def test_the_cost_of_exercise_8(reference, penalty):
    movies, params = (loadmat(reference / "course" / f"ex8_{name}.mat") for name in ("movies", "movieParams"))
    cost = JointCost(listed(movies["Y"][:5, :4], movies["R"][:5, :4]), penalty)
    value, _ = cost(np.vstack([params["X"][:5, :3], params["Theta"][:4, :3]]))
    assert_published(reference, f"ex8.cofi_cost_lambda_{penalty}", value)


def test_the_joint_gradient_with_the_penalty_on():
    rng = np.random.default_rng(0)
    ratings = listed(rng.normal(size=(5, 4)), rng.random((5, 4)) < 0.6)
    assert check_gradient(JointCost(ratings[np.arange(-3, len(ratings))], 1.5), rng.normal(size=(9, 3)))


@pytest.mark.parametrize("rank", [0, 1, 3, 8, 21])
def test_each_regression_solves_its_normal_equations(rank, monkeypatch):
    monkeypatch.setattr(ridge, "LEAST_THREADED_WORK", 0)
    rng = np.random.default_rng(rank)
    owner = np.repeat(np.arange(6), [0, 1, 16, 257, 700, 0])
    member = rng.integers(50, size=len(owner), dtype=np.int32)
    values, others = rng.normal(size=len(owner)).astype("f4"), rng.normal(size=(50, rank + 1)).astype("f4")
    lists, order = grouped_by(owner, 6, member)
    for j, found in enumerate(ridge.regress_each(lists, values[order], others, 3.0, 0.5)):
        theirs = others[member[owner == j]].astype(float)
        x, y = np.column_stack([np.ones(len(theirs)), theirs[:, 1:]]), values[owner == j] - theirs[:, 0]
        np.testing.assert_allclose(
            found, np.linalg.solve(x.T @ x + np.diag([3] + [0.5] * rank), x.T @ y), atol=1e-3
        )


@pytest.mark.parametrize("solver", ["als", "gradient"])
def test_both_solvers_recover_planted_tastes(solver):
    train, held_out, _ = planted()
    learner = Collaborative(Settings().changed({"recommender.solver": solver}))
    factors = learner.fit_one(train, {"rank": 4, "lambda": 0.3})
    assert rmse(held_out.value, factors.predict(held_out)).value < 0.14


def test_no_penalty_and_more_features_than_ratings_stay_finite():
    train = planted()[0][::20]
    factors = Collaborative(Settings()).fit_one(train, {"rank": 32, "lambda": 0.0})
    assert np.isfinite(factors.users).all() and np.isfinite(factors.items).all()


def test_features_predict_an_item_that_nobody_rated():
    train, held_out, x = planted()
    new = held_out[held_out.item < 10]
    known = replace(train[train.item >= 10], features=x - x.mean(axis=0))
    factors = ContentBased(Settings()).fit_one(known, {"lambda": 0.1})
    assert rmse(new.value, factors.predict(new)).value < 0.2


def test_precision_and_recall_of_a_known_list():
    seen = np.array([[1, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0]]).T
    later = np.array([[0, 5, 1, 5, 5], [5, 0, 0, 0, 0], [1, 0, 0, 0, 0]]).T
    lists = HeldOutLists.of(listed(later, later), [listed(seen, seen)], liked=4)
    precision, recall = lists.precision_and_recall(lambda users: -np.arange(5.0), k=2)
    # User 0 is shown items 1 and 2, and user 1 items 0 and 1. User 2 liked nothing.
    assert (precision.value, recall.value) == pytest.approx((1 / 2, (1 / 3 + 1) / 2))
    # User 0 disliked item 2.
    assert lists.balance(lambda users: -np.arange(5.0), k=2).value == pytest.approx(3 / 8)
