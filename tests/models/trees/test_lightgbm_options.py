import sys
from dataclasses import replace

import numpy as np
import pytest
from made_up import halves, mixed_rows, settings_for

from trynext.errors import InputError
from trynext.features.encoder import rows_from_arrays
from trynext.models.families import family
from trynext.models.trees.learner import BoostedTrees
from trynext.selection.family_search import family_searches
from trynext.selection.scorer import Scorer
from trynext.settings import Settings

TREES = "trynext.models.trees.learner.BoostedTrees"
ROWS = mixed_rows(400)
SMALL = {"leaves": 8, "rate": 0.2, "rounds": 30}


def fitted(rows=ROWS, **options):
    return BoostedTrees(settings_for(), **options).fit_one(rows, SMALL)


@pytest.mark.parametrize(
    ("alias", "name", "value"),
    [
        ("min_child_samples", "min_data_in_leaf", 100),
        ("reg_lambda", "lambda_l2", 500),
        ("colsample_bytree", "feature_fraction", 0.3),
    ],
)
def test_an_alias_does_what_its_main_name_does(alias, name, value):
    by_alias = fitted(**{alias: value}).predict(ROWS)
    assert (by_alias == fitted(**{name: value}).predict(ROWS)).all()
    assert np.abs(by_alias - fitted().predict(ROWS)).max() > 0.3


def test_leaves_rate_and_rounds_take_the_place_of_the_settings():
    learner = BoostedTrees(settings_for(), max_leaves=5, eta=0.01, n_estimators=7)
    (trial,) = learner.trials(ROWS[:300], ROWS[300:], learner.grid(ROWS))
    assert trial.params == {"leaves": 5, "rate": 0.01, "rounds": 7}


@pytest.mark.parametrize("constraints", [[-1, 0, 0], "-1,0,0", {"a": -1}])
def test_a_constraint_binds_the_users_column(constraints):
    """The target rises with a and b, and the category is first among LightGBM's features."""
    model, steps = fitted(monotone_constraints=constraints), np.linspace(-2, 2, 50)
    along_a, along_b = (
        model.predict(replace(ROWS[np.zeros(50, int)], numbers=np.column_stack(numbers)))
        for numbers in ([50 + 10 * steps, 0 * steps], [50 + 0 * steps, steps])
    )
    assert (np.diff(along_a) <= 0).all() and along_b[-1] > along_b[0] + 1


@pytest.mark.parametrize("objective", ["poisson", "tweedie", "quantile"])
def test_an_objective_sees_the_target_itself(objective):
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 1))
    mean = np.where(x[:, 0] > 0, 20, 2)
    train, cv = halves(x, random.poisson(mean))
    options = {"_target_": TREES, "objective": objective}
    learner = family(settings_for(), options)
    (trial,) = learner.trials(train, cv, [{"leaves": 2, "rate": 0.2}])
    np.testing.assert_allclose(trial.model.predict(cv), trial.cv_predictions)
    if objective == "quantile":
        assert np.mean(cv.y <= trial.cv_predictions + 0.5) == pytest.approx(0.92, abs=0.04)
    else:
        assert np.median(np.abs(trial.cv_predictions / mean[1000:] - 1)) < 0.1
    assert learner.needs_raw_target


@pytest.mark.parametrize(("options", "logs"), [({}, [False, True]), ({"objective": "poisson"}, [False])])
def test_an_objective_is_not_tried_on_the_logarithm_of_a_long_tail(options, logs):
    x = np.random.default_rng(0).normal(size=(200, 1))
    train, cv = halves(x, np.exp(x[:, 0]))
    settings = Settings(families={"trees": {"_target_": TREES, **options}}).changed({"model": "auto"})
    searches, _ = family_searches(settings, train, Scorer.of(settings, train, cv))
    assert [search.log for search in searches] == logs


def test_a_parameter_is_in_the_targets_units():
    x = np.random.default_rng(0).normal(size=(300, 1))
    rows = rows_from_arrays(x, 1000 * x[:, 0])
    assert np.ptp(fitted(rows, min_split_gain=1e4).predict(rows)) > 2000


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"min_child_sample": 5}, "min_child_samples"),
        ({"reg_lambda": 1, "lambda_l2": 2}, "lambda_l2"),
        ({"categorical_feature": [0]}, "categorical_feature"),
        ({"num_leaves": 1}, "leaves"),
        ({"monotone_constraints": [1, 1]}, "colour"),
        ({"monotone_constraints": [0, 0, 1]}, "colour"),
        ({"interaction_constraints": [["a", "z"]]}, "interaction_constraints"),
        ({"objective": "binary"}, "binary"),
        ({"objective": "poisson"}, "negative"),
    ],
)
def test_mistakes_are_named(options, named):
    with pytest.raises(InputError, match=named):
        fitted(**options)


def test_a_missing_openmp_runtime_has_a_remedy(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("import ctypes\nctypes.CDLL('libgomp.so.absent')\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(InputError, match="libgomp1"):
        fitted()
