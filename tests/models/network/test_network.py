import numpy as np
import pytest
from made_up import mixed_rows, settings_for
from sklearn.datasets import load_digits

from trynext.data.engines.memory import in_memory
from trynext.errors import InputError
from trynext.evaluation.metrics import ERROR, RMSE
from trynext.features.encoder import rows_from_arrays
from trynext.models.network.cost import Examples, network_cost
from trynext.models.network.layers import Architecture, as_columns
from trynext.models.network.learner import NeuralNetwork
from trynext.models.network.model import examples
from trynext.models.optimisers.gradient_check import check_gradient
from trynext.models.target_scale import TargetScale
from trynext.report.models.hidden_units import hidden_units


@pytest.mark.parametrize("hidden", ["relu", "sigmoid"])
@pytest.mark.parametrize("layers", [(5,), (4, 3, 2)])
@pytest.mark.parametrize(
    ("output", "outputs"), [("linear", 1), ("sigmoid", 1), ("sigmoid", 3), ("softmax", 3)]
)
def test_gradients_with_the_penalty_on(hidden, layers, output, outputs):
    random = np.random.default_rng(0)
    network = Architecture((3, *layers, outputs), hidden, output)
    y = 1.0 * (random.integers(3, size=7) == np.arange(outputs)[:, None])
    batch = Examples(as_columns(random.normal(size=(7, 3))), y)
    start = network.random_start(random)
    assert check_gradient(lambda theta: network_cost(theta, network, batch, 3.0), start, epsilon=1e-6)


def test_biases_are_not_penalised():
    network = Architecture((2, 2, 1), "relu", "linear")
    assert network.penalised().tolist() == [0, 1, 1, 0, 1, 1, 0, 1, 1]


def test_sums_over_chunks_give_the_cost_of_all_rows():
    rows = mixed_rows(20_000, classes=3)
    target, network = TargetScale.of(rows), Architecture((6, 4, 3), "sigmoid", "sigmoid")
    theta = network.random_start(np.random.default_rng(0))
    chunks = in_memory(rows).prepare(lambda chunk: examples(target, chunk))
    whole, summed = (network_cost(theta, network, source, 1.0) for source in (examples(target, rows), chunks))
    assert summed[0] == pytest.approx(whole[0])
    np.testing.assert_allclose(summed[1], whole[1], atol=1e-5)


def test_a_network_in_a_stack_is_what_it_would_be_alone():
    rows = mixed_rows(400, classes=3)
    learner = NeuralNetwork(settings_for(network__hidden=[8, 8], select__lambdas=[0, 1, 1000]))
    grid = learner.grid(rows)
    stacked = learner.fit(rows, grid, [400])[0]
    for params, model in zip(grid, stacked, strict=True):
        np.testing.assert_allclose(model.theta, learner.fit_one(rows, params).theta, atol=1e-5)
    lengths = [np.linalg.norm(model.theta * model.network.penalised()) for model in stacked]
    assert lengths == sorted(lengths, reverse=True)


@pytest.mark.parametrize("form", ["fast", "course"])
def test_it_learns_exclusive_or(form):
    x = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    rows = rows_from_arrays(x, x[:, 0] * x[:, 1] > 0, classes=2)
    learner = NeuralNetwork(settings_for(network__hidden=[12], network__form=form))
    model = learner.fit_one(rows[:600], {"lambda": 0.01})
    assert ERROR(rows.y[600:], model.predict(rows[600:])).value < 0.06


def test_a_fit_on_a_sample_is_carried_on_over_all_rows():
    rows = mixed_rows(3000)
    learner = NeuralNetwork(settings_for(network__hidden=[8], network__passes=20))
    start = learner.fit_one(rows[:60], {"lambda": 0.1})
    (carried_on,) = learner.fit_source(in_memory(rows[:2000]), [{"lambda": 0.1}], [2000], start)[0]
    before, after = (RMSE(rows.y[2000:], m.predict(rows[2000:])).value for m in (start, carried_on))
    assert after < 0.7 * before


@pytest.mark.parametrize("rate", [50.0, 1e20])
def test_a_diverging_rate_is_named(rate):
    with pytest.raises(InputError, match=r"diverged.*Try network\.rate=0\.01"):
        NeuralNetwork(settings_for(network__rate=rate)).fit_one(mixed_rows(300), {"lambda": 0.0})


def test_an_enormous_network_is_refused():
    assert "network.hidden" in NeuralNetwork(settings_for(network__hidden=[5000, 5000])).unsupported_reason(
        mixed_rows(20)
    )


def test_hidden_units_are_drawn_in_place_though_blank_pixels_are_no_features():
    rows = rows_from_arrays(load_digits().data)
    names = [number.name for number in rows.schema.numbers]
    assert len(names) < 64
    weights = np.zeros((1, len(names)))
    weights[0, names.index("x42")] = 1
    (figure,) = hidden_units(rows, weights)
    assert np.argwhere(figure.chart.pixels == 255).tolist() == [[5, 2]]


@pytest.mark.parametrize("shared", [0.0, 3.0])
def test_a_square_number_of_columns_is_not_an_image(shared):
    random = np.random.default_rng(0)
    rows = rows_from_arrays(random.normal(size=(300, 64)) + shared * random.normal(size=(300, 1)))
    assert hidden_units(rows, np.ones((4, 64))) == ()
