import subprocess
import sys

import lightgbm
import numpy as np
import pytest
from made_up import halves, mixed_rows, settings_for

from trynext.contracts.errors import InputError
from trynext.features.encoder import rows_from_arrays
from trynext.models.trees.learner import BoostedTrees
from trynext.models.trees.model import tree_features
from trynext.saved import codec

SMALL = {"leaves": 8, "rate": 0.2}


@pytest.mark.parametrize(("classes", "text"), [(0, False), (2, True), (3, False)])
def test_lightgbm_itself_reads_the_model_and_agrees(classes, text):
    rows = mixed_rows(300, classes, text=text)
    model = BoostedTrees(settings_for()).fit_one(rows, SMALL)
    x = tree_features(rows)
    outputs = lightgbm.Booster(model_str=model.text.decode()).predict(x.toarray() if text else x)
    np.testing.assert_allclose(model.predict(rows), model.target.predictions(outputs.reshape(300, -1)))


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
    (exhibit,) = BoostedTrees(settings_for()).fit_one(rows, SMALL).exhibits(rows)
    assert exhibit.table["column"][0] == "x1" and exhibit.table["share"][0] > 0.9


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
        "import sys, pathlib; from trynext.saved.codec import read;"
        "model, rows = (read(pathlib.Path(name), False) for name in ('model', 'rows'));"
        "print(len(model.predict(rows)), {'sklearn', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip()
        == "100 set()"
    )
