import numpy as np
import pytest
from made_up import halves, mixed_rows, settings_for

from trynext.errors import InputError
from trynext.evaluation.metrics import RMSE
from trynext.models.embedded.layers import DIMENSIONS, Architecture
from trynext.models.embedded.learner import EmbeddedNetwork
from trynext.models.network import layers as plain
from trynext.models.optimisers.gradient_check import check_gradient


@pytest.mark.parametrize(("heads", "outputs"), [(1, 1), (3, 1), (2, 3)])
def test_gradients(heads, outputs):
    random = np.random.default_rng(0)
    body = plain.Architecture(
        (3 + 2 * DIMENSIONS, 5, 4, heads * outputs), "relu", "softmax" if outputs > 1 else "linear"
    )
    network = Architecture(body, np.array([0, 2]), 4, heads)
    x = np.vstack([random.normal(size=(3, 6)), random.uniform(0, 4, (2, 6))])
    y = 1.0 * (random.integers(3, size=(heads, 1, 6 // heads)) == np.arange(outputs)[:, None])

    def cost(theta):
        parts, gradient = network.parts(theta), np.zeros_like(theta)
        seen = network.forward(parts, x)
        network.backward(parts, seen, body.hypothesis(seen.z) - y, network.parts(gradient))
        return body.loss(seen.z, y).sum(), gradient

    assert check_gradient(cost, random.normal(0, 0.7, network.parameters), epsilon=1e-6)


def test_embeddings_follow_a_wavy_target():
    x = np.random.default_rng(0).uniform(0, 1, (800, 2))
    train, cv = halves(x, np.sin(25 * x[:, 0]))
    settings = settings_for(network__hidden=[16], network__passes=50)
    errors = {}
    for bins in (1, 16):
        learner = EmbeddedNetwork(settings, bins=bins)
        errors[bins] = RMSE(
            cv.y, next(learner.trials(train, cv, learner.grid(train)[:1])).cv_predictions
        ).value
    assert errors[16] < 0.25 and errors[1] > 0.5


def test_a_rate_that_diverges_and_a_bad_option_are_refused():
    rows, learner = mixed_rows(200), EmbeddedNetwork(settings_for(network__hidden=[8], network__rate=50))
    with pytest.raises(InputError, match=r"network\.rate"):
        learner.fit_one(rows, learner.grid(rows)[0])
    with pytest.raises(InputError, match="heads"):
        EmbeddedNetwork(settings_for(), heads=0)
