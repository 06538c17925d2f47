import numpy as np
import pytest
from made_up import mixed_rows, settings_for
from sklearn.svm import SVC, SVR

from trynext.features.encoder import rows_from_arrays
from trynext.models.calibration import calibrate, calibrated
from trynext.models.svm import solvers
from trynext.models.svm.learner import SupportVectorMachine
from trynext.models.svm.model import points

KERNELS = [
    ({"kernel": "gaussian", "sigma": 2.0}, {"gamma": 1 / 8}),
    ({"kernel": "polynomial", "degree": 3}, {"kernel": "poly", "gamma": "auto", "coef0": 1}),
]


@pytest.fixture(params=["precomputed", "by libsvm"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(solvers, "PRECOMPUTED_ROWS", 10**6 if request.param == "precomputed" else 0)


@pytest.mark.parametrize(("ours", "theirs"), KERNELS)
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_answers_are_those_of_scikit_learn(either_way, ours, theirs, classes):
    rows = mixed_rows(400, classes)
    train, cv = rows[:300], rows[300:]
    (trial,) = SupportVectorMachine(settings_for()).trials(train, cv, [{**ours, "C": 2.0}])
    scores, y = trial.model.machine.scores(cv), trial.model.target.labels(train.y)
    peer = (SVC if classes else SVR)(C=2.0, **theirs).fit(points(train), y)
    if classes > 2:
        assert np.mean(scores.argmax(axis=1) == peer.predict(points(cv))) >= 0.99
    else:
        expected = (peer.decision_function if classes else peer.predict)(points(cv))
        np.testing.assert_allclose(scores[:, 0], expected, atol=0.02)


def test_the_rule_on_rows_and_features():
    learner, random = SupportVectorMachine(settings_for()), np.random.default_rng(0)
    for shape, kernel, said in [
        ((500, 5), "gaussian", ""),
        ((50, 80), "linear", "80 features for 50 rows"),
        ((30_000, 2), "linear", "30,000 training rows"),
    ]:
        rows = rows_from_arrays(random.normal(size=shape))
        assert {params["kernel"] for params in learner.grid(rows)} == {kernel}
        assert len(learner.notes(rows)) == bool(said) and said in "".join(learner.notes(rows))


def test_a_kernel_on_too_many_rows_is_refused():
    rows = rows_from_arrays(np.arange(60_000)[:, None])
    assert "svm.kernel=linear" in SupportVectorMachine(
        settings_for(svm__kernel="gaussian")
    ).unsupported_reason(rows)


def test_calibration_recovers_the_true_probabilities():
    random = np.random.default_rng(0)
    margins, priors = random.normal(size=(20_000, 3)), np.log([0.7, 0.2, 0.1])
    y = (calibrated(margins, priors, 2.5, 0.6).cumsum(axis=1) < random.random((20_000, 1))).sum(axis=1)
    assert calibrate(margins, priors, y) == pytest.approx((2.5, 0.6), abs=0.06)


def test_a_few_perfect_margins_do_not_make_it_certain():
    y, priors = np.arange(10) % 2, np.log([0.5, 0.5])
    margins = 2.0 * np.eye(2)[y] - 1
    assert 0.9 < calibrated(margins, priors, *calibrate(margins, priors, y)).max() < 0.97
