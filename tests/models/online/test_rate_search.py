from dataclasses import replace

import numpy as np
import pytest
from made_up import mixed_rows, settings_for

from trynext.features.encoder import rows_from_arrays
from trynext.models.families import family
from trynext.models.linear.cost import design_of, loss_and_gradient
from trynext.models.network.cost import summed_loss
from trynext.models.network.model import NetworkModel, examples
from trynext.models.online.rate_search import RateSearch


def fitted(name, rows, degree=1, **keys):
    settings = settings_for(name, network__hidden=[6, 4], network__passes=5, **keys)
    return family(settings, settings.candidates[name]).fit_one(rows, {"degree": degree, "lambda": 0.1})


def learn(search, rows):
    return search.learn(search.examples(rows))


def batch_loss(model, rows):
    """The summed loss and its gradient, by the batch learner's own functions."""
    if isinstance(model, NetworkModel):
        loss, gradient = summed_loss(model.network, model.theta, examples(model.target, rows))
        return loss * model.target.scale**2, gradient
    return loss_and_gradient(model.loss, model.theta, design_of(model.polynomial, model.loss, float, rows))


@pytest.mark.parametrize(
    ("name", "classes", "keys"),
    [
        ("linear", 0, {"degree": 2}),
        ("logistic", 2, {}),
        ("logistic", 3, {"linear__multiclass": "softmax"}),
        ("logistic", 3, {"linear__multiclass": "one_vs_all"}),
        ("neural_network", 0, {}),
        ("neural_network", 3, {}),
        ("neural_network", 2, {"network__form": "course"}),
    ],
)
def test_a_row_is_costed_first_and_then_moves_theta_down_its_gradient(name, classes, keys):
    rows = mixed_rows(200, classes, text=name != "neural_network")
    search = RateSearch(fitted(name, rows[:150], **keys), [0.1])
    for i in range(150, 155):
        before, row = search.model, rows[i : i + 1]
        loss, gradient = batch_loss(before, row)
        assert learn(search, row)[0, 0] == pytest.approx(loss, rel=1e-3, abs=1e-6)
        moved = before.theta - search.model.theta
        assert moved / np.linalg.norm(moved) == pytest.approx(gradient / np.linalg.norm(gradient), abs=1e-3)


def drifting(m, flip_at, classes=0):
    random = np.random.default_rng(0)
    x = random.normal(size=(m, 5))
    z = np.where(np.arange(m) < flip_at, 1, -1) * (x @ [2, -1, 1, 0, 0.5])
    return rows_from_arrays(
        x, z + random.logistic(size=m) > 0 if classes else z + random.normal(size=m), classes
    )


@pytest.mark.parametrize(("name", "classes"), [("linear", 0), ("logistic", 2), ("neural_network", 2)])
def test_it_costs_little_without_drift_and_recovers_from_a_reversal(name, classes):
    rows = drifting(26_000, 14_000, classes)
    cost, original, rate = learn(RateSearch(fitted(name, rows[:4000])), rows[4000:])
    assert cost[:10_000].mean() < 1.01 * original[:10_000].mean()
    assert original[-5000:].mean() > 2 * original[:10_000].mean()
    assert cost[-5000:].mean() < 1.1 * original[:10_000].mean()
    assert rate[10_200:10_500].mean() > 5 * rate[5000:10_000].mean()


def test_a_lasting_jump_is_no_typo():
    rows = drifting(8000, 8000)
    cost = learn(RateSearch(fitted("linear", rows[:1000])), rows.with_target(rows.y + 1000)[1000:])[0]
    assert cost[-2000:].mean() < 0.7


def test_chunks_change_nothing():
    rows = drifting(3000, 1500)
    whole, chunked = (RateSearch(fitted("linear", rows[:500])) for _ in range(2))
    costs = np.hstack([learn(chunked, rows[start : start + 77]) for start in range(0, 3000, 77)])
    assert np.array_equal(costs, learn(whole, rows))
    assert np.array_equal(chunked.model.theta, whole.model.theta)


@pytest.mark.parametrize("name", ["linear", "neural_network"])
@pytest.mark.parametrize("value", [1e9, -1e300])
def test_absurd_values_poison_nothing(name, value):
    rows = drifting(5000, 5000)
    model, stream = fitted(name, rows[:2000]), rows[2000:4000]
    numbers, y = stream.numbers.copy(), stream.y.copy()
    numbers[[0, -2], 0] = y[[1, -1]] = value
    search = RateSearch(model)
    learn(search, replace(stream, numbers=numbers).with_target(y))
    assert batch_loss(search.model, rows[4000:])[0] < 1.05 * batch_loss(model, rows[4000:])[0]
