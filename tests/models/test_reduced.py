import numpy as np
import pytest
from made_up import mixed_rows, settings_for

from trynext.features.encoder import rows_from_arrays
from trynext.models.families import build
from trynext.tasks.supervised.raw_features import beside_raw
from trynext.tasks.supervised.select import choose


def reduced(model="linear", **overrides):
    settings = settings_for(model, pca__before_model=True, select__degrees=[1], **overrides)
    return settings, build(settings, settings.candidates[model])


def test_all_the_components_predict_as_the_raw_features_do():
    rows, params = mixed_rows(300), {"degree": 1, "lambda": 0.0}
    raw = settings_for("linear")
    expected = build(raw, raw.candidates["linear"]).fit_one(rows, params).predict(rows)
    np.testing.assert_allclose(
        reduced(pca__variance=1.0)[1].fit_one(rows, params).predict(rows), expected, atol=1e-3
    )


def test_each_size_has_components_of_its_own_rows():
    rows, (_, learner) = mixed_rows(400), reduced(pca__components=2)
    (small,), (large,) = learner.fit(rows, learner.grid(rows)[:1], [100, 400])
    alone = learner.fit_one(rows[:100], learner.grid(rows)[0])
    np.testing.assert_allclose(small.predict(rows), alone.predict(rows))
    assert not np.allclose(small.projection.components.directions, large.projection.components.directions)


@pytest.mark.parametrize(("hidden", "reading"), [(True, "worse"), (False, "ties")])
def test_the_comparison_says_when_pca_drops_the_signal(hidden, reading):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1)) + 0.03 * rng.normal(size=(600, 4))
    rows = rows_from_arrays(
        x, (30 * (x[:, 0] - x[:, 1]) if hidden else x.mean(axis=1)) + rng.normal(0, 0.3, 600)
    )
    train, cv, settings = rows[:400], rows[400:], reduced()[0]
    raw = choose(settings.changed({"pca.before_model": False}), train, cv)
    selection = beside_raw(settings, choose(settings, train, cv), raw, train, cv)
    assert selection.exhibits[0].table["count"] == [1, 4]
    assert reading in selection.findings[-1].message
    assert selection.findings[-1].urgent == hidden
