import subprocess
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from made_up import halves, mixed_rows, settings_for

from trynext.errors import InputError
from trynext.features.encoder import rows_from_arrays
from trynext.models.trees.forest import Forest
from trynext.models.trees.learner import BoostedTrees
from trynext.models.trees.model import tree_features
from trynext.persistence import codec
from trynext.report.models.figures import model_figures

SMALL = {"leaves": 8, "rate": 0.2}


@pytest.mark.parametrize(
    ("classes", "text", "options"),
    [(0, False, {}), (2, True, {}), (3, False, {}), (0, False, {"objective": "poisson"})],
)
def test_numpy_predicts_as_lightgbm_does(classes, text, options):
    rows = mixed_rows(600, classes, text=text)
    codes = np.random.default_rng(0).integers(1, 24, (600, 1)) * 3 + rows.codes  # sets of several words
    rows = replace(rows, codes=codes).with_target(rows.y if classes else np.exp(rows.y / 3))
    options |= {"min_data_per_group": 2, "cat_smooth": 1}
    text_of_model = BoostedTrees(settings_for(), **options).fit_one(rows, SMALL).text.decode()
    x = tree_features(rows)
    x = x.toarray() if text else x
    x[::7, 1], x[::11, 0] = np.nan, 500  # a blank and a code that training never had
    expected = lightgbm.Booster(model_str=text_of_model).predict(x).reshape(600, -1)
    forest = Forest.parse(text_of_model)
    assert len(forest.set_words) > len(forest.set_bounds)
    np.testing.assert_allclose(forest.predict(x), expected, rtol=1e-9)


def test_numpy_takes_trees_without_splits_and_leaves_linear_trees_to_lightgbm():
    rows = mixed_rows(100)
    stump, linear = (
        BoostedTrees(settings_for(), **options).fit_one(rows, SMALL)
        for options in ({"min_data_in_leaf": 90}, {"linear_tree": True})
    )
    outputs = Forest.parse(stump.text.decode()).predict(tree_features(rows))
    np.testing.assert_allclose(stump.target.predictions(outputs), stump.predict(rows))
    assert Forest.parse(linear.text.decode()) is None


def test_early_stopping_gives_noise_few_rounds_and_signal_many():
    random = np.random.default_rng(0)
    x = random.normal(size=(1000, 3))
    noise, signal = (
        next(BoostedTrees(settings_for()).trials(*halves(x, y), [SMALL])).params["rounds"]
        for y in (random.normal(size=1000), x[:, 0] * x[:, 1])
    )
    assert noise <= 6 and signal >= 40


def test_a_target_far_from_zero_keeps_its_precision():
    x = np.random.default_rng(0).normal(size=(500, 1))
    rows = rows_from_arrays(x, 1e12 + (x[:, 0] > 0))
    assert np.abs(BoostedTrees(settings_for()).fit_one(rows, SMALL).predict(rows) - rows.y).mean() < 0.05


def test_the_columns_relied_on():
    x = np.random.default_rng(0).normal(size=(500, 3))
    rows = rows_from_arrays(x, x[:, 1])
    (figure,) = model_figures(BoostedTrees(settings_for()).fit_one(rows, SMALL), rows)
    assert figure.table["column"][0] == "x1" and figure.table["share"][0] > 0.9


def test_options_reach_lightgbm_and_bad_ones_are_named():
    rows = mixed_rows(200)
    assert np.ptp(BoostedTrees(settings_for(), min_data_in_leaf=150).fit_one(rows, SMALL).predict(rows)) == 0
    with pytest.raises(InputError, match=r"feature_fraction.*boosted_trees\.yaml"):
        BoostedTrees(settings_for(), feature_fraction=7).fit_one(rows, SMALL)


def test_a_saved_model_predicts_without_heavy_imports(tmp_path):
    rows = mixed_rows(100)
    codec.write(BoostedTrees(settings_for()).fit_one(rows, SMALL), tmp_path / "model")
    codec.write(rows, tmp_path / "rows")
    script = (
        "import sys, pathlib; from trynext.persistence.codec import read;"
        "model, rows = (read(pathlib.Path(name), False) for name in ('model', 'rows'));"
        "print(len(model.predict(rows)), {'lightgbm', 'sklearn', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip()
        == "100 set()"
    )
