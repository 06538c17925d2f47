"""What every supervised learner promises. A new family needs one line in FAMILIES."""

import json
from dataclasses import replace

import numpy as np
import pytest
from made_up import mixed_rows, settings_for
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor

from trynext.evaluation.metrics import metric_for
from trynext.models.constant import Constant
from trynext.models.families import family, wrapped
from trynext.persistence import codec
from trynext.report.models.figures import model_figures

BOTH = (0, 2, 3)
# The model, its settings, and the numbers of classes that it suits (0 is regression).
FAMILIES = {
    "linear": ("linear", {}, (0,)),
    "lasso": ("linear", {"linear__penalty": "l1"}, (0,)),
    "linear_by_descent": ("linear", {"optimizer__method": "gradient_descent"}, (0,)),
    "logistic": ("logistic", {}, (2, 3)),
    "one_vs_all": ("logistic", {"linear__multiclass": "one_vs_all"}, (3,)),
    "logistic_by_minibatch": ("logistic", {"optimizer__method": "minibatch"}, (2,)),
    "trees": ("boosted_trees", {"trees__rounds": 60, "trees__rate": 0.2}, BOTH),
    "extra_trees": ("boosted_extra_trees", {"trees__rounds": 60, "trees__rate": 0.2}, (0,)),
    "network": ("neural_network", {"network__hidden": [8], "network__passes": 60}, BOTH),
    "course_network": ("neural_network", {"network__hidden": [5], "network__form": "course"}, BOTH),
    "embedded": ("embedded_network", {"network__hidden": [16], "network__passes": 30}, BOTH),
    "gaussian_svm": ("svm", {"svm__kernel": "gaussian", "svm__C": [1, 10], "svm__sigmas": [2]}, BOTH),
    "polynomial_svm": ("svm", {"svm__kernel": "polynomial", "svm__C": [1]}, BOTH),
    "linear_svm": ("svm", {"svm__kernel": "linear", "svm__C": [1, 3]}, BOTH),
    "reduced": ("svm", {"pca__before_model": True, "svm__C": [1]}, (0, 2)),
    "own_regressor": ({"estimator": KNeighborsRegressor(), "grid": {"n_neighbors": [3, 9]}}, {}, (0,)),
    "own_classifier": ({"_target_": "sklearn.linear_model.LogisticRegression"}, {}, (2, 3)),
    "own_margins": ({"estimator": RidgeClassifier()}, {}, (2,)),
}  # fmt: skip


@pytest.fixture(
    params=[(name, k) for name in FAMILIES for k in FAMILIES[name][2]], ids=lambda p: f"{p[0]}-{p[1]}"
)
def case(request):
    name, classes = request.param
    model, overrides, _ = FAMILIES[name]
    settings = settings_for(select__lambdas=[0.1, 1.0], select__degrees=[1], **overrides)
    rows = mixed_rows(300, classes)
    learner = family(settings, settings.families[model] if isinstance(model, str) else model)
    return wrapped(settings, learner, log=False), rows[:200], rows[200:]


def assert_valid(predictions, rows):
    classes = len(rows.schema.classes)
    assert predictions.shape == ((len(rows), classes) if classes else (len(rows),))
    assert np.isfinite(predictions).all()
    if classes:
        assert (predictions >= 0).all()
        np.testing.assert_allclose(predictions.sum(axis=1), 1, atol=1e-5)


def test_it_learns_at_every_size(case):
    learner, train, cv = case
    grid = learner.grid(train)
    assert learner.unsupported_reason(train) is None and json.loads(json.dumps(grid)) == grid
    assert 0 < learner.estimated_cost(train, grid[:1]) <= learner.estimated_cost(train, grid)
    fitted = learner.fit(train, grid, [100, 200])
    assert [len(models) for models in fitted] == [len(grid)] * 2
    metric = metric_for("auto", "classification" if train.schema.classes else "regression")
    baseline = metric(cv.y, Constant(settings_for()).fit_one(train, {}).predict(cv)).value
    for models in fitted:
        together = list(type(models[0]).predict_each(models, cv))
        for model, predictions in zip(models, together, strict=True):
            assert_valid(predictions, cv)
            np.testing.assert_allclose(model.predict(cv), predictions, atol=1e-4)
        assert min(metric(cv.y, predictions).value for predictions in together) < 0.7 * baseline


def test_a_size_sees_no_later_rows(case):
    learner, train, cv = case
    spoiled = train.with_target(np.concatenate([train.y[:100], train.y[:99:-1]]))
    grid = learner.grid(train)[:1]
    first, second = (learner.fit(rows, grid, [100, 200])[0][0].predict(cv) for rows in (train, spoiled))
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_a_trial_can_be_refitted_saved_and_shown(case, tmp_path):
    learner, train, cv = case
    trial = list(learner.trials(train, cv, learner.grid(train)))[-1]
    np.testing.assert_allclose(trial.model.predict(train), trial.train_predictions, atol=1e-4)
    refitted = learner.fit_one(train, trial.params)
    np.testing.assert_allclose(refitted.predict(cv), trial.cv_predictions, atol=0.02)
    codec.write(trial.model, tmp_path)
    np.testing.assert_allclose(codec.read(tmp_path, trust=True).predict(cv), trial.cv_predictions, atol=1e-4)
    np.testing.assert_allclose(trial.model.predict(cv[7:8]), trial.cv_predictions[7:8], atol=1e-4)
    assert all(figure.caption for figure in model_figures(trial.model, train))
    for remedy in learner.remedies(trial.params, train):
        # `changed` refuses a bad key or value.
        assert remedy.overrides and settings_for().changed(remedy.overrides)


def test_prefixes_that_are_tiny_or_lack_a_class(case):
    learner, train, cv = case
    ordered = train[np.argsort(train.y, kind="stable")]
    sizes = [8, 100] if "n_neighbors" in learner.grid(train)[0] else [1, 2, 8, 100]
    for (model,) in learner.fit(ordered, learner.grid(train)[:1], sizes):
        assert_valid(model.predict(cv), cv)


def test_new_rows_that_are_odd(case):
    learner, train, cv = case
    model = learner.fit_one(train, learner.grid(train)[0])
    numbers = np.array([[np.nan, np.nan], [1e30, -1e30], [5000.0, 0.0]])
    odd = replace(cv[:3], numbers=numbers, codes=np.full((3, 1), 3, np.int32))
    assert_valid(model.predict(odd), odd)
    assert_valid(model.predict(cv[:0]), cv[:0])


def test_it_follows_the_heavier_rows(case):
    """Every row comes twice, the second time with the opposite target and a fiftieth of the weight."""
    learner, train, cv = case
    twice, light = train[np.arange(len(train)).repeat(2)], np.arange(2 * len(train)) % 2 == 1
    classes = len(train.schema.classes)
    y = np.where(light, (twice.y + 1) % classes if classes else -twice.y, twice.y)
    rows = replace(twice, data=replace(twice.data, y=y, weight=np.where(light, 0.04, 1.96)))
    if "n_neighbors" in learner.grid(rows)[0]:
        assert "data.weight" in learner.unsupported_reason(rows)
        return
    metric = metric_for("auto", "classification" if classes else "regression")
    baseline = metric(cv.y, Constant(settings_for()).fit_one(train, {}).predict(cv)).value
    assert metric(cv.y, learner.fit_one(rows, learner.grid(rows)[0]).predict(cv)).value < 0.7 * baseline


def test_free_text(case):
    learner, train, _ = case
    rows = mixed_rows(120, len(train.schema.classes), text=True)
    assert rows.words is not None
    assert_valid(learner.fit_one(rows[:100], learner.grid(rows[:100])[0]).predict(rows[100:]), rows[100:])
