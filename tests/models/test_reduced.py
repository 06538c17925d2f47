from types import SimpleNamespace

import numpy as np
import pytest
from made_up import mixed_rows, settings_for

from trynext.features.encoder import rows_from_arrays
from trynext.models.families import family, wrapped
from trynext.report.supervised.select import present
from trynext.tasks.job import Job
from trynext.tasks.supervised import select


def reduced(model="linear", **overrides):
    settings = settings_for(model, pca__before_model=True, select__degrees=[1], **overrides)
    return settings, wrapped(settings, family(settings, settings.candidates[model]), log=False)


def test_all_the_components_predict_as_the_raw_features_do():
    rows, params = mixed_rows(300), {"degree": 1, "lambda": 0.0}
    raw = settings_for("linear")
    expected = family(raw, raw.candidates["linear"]).fit_one(rows, params).predict(rows)
    np.testing.assert_allclose(
        reduced(pca__variance=1.0)[1].fit_one(rows, params).predict(rows), expected, atol=1e-3
    )


def test_each_size_has_components_of_its_own_rows():
    rows, (_, learner) = mixed_rows(400), reduced(pca__components=2)
    (small,), (large,) = learner.fit(rows, learner.grid(rows)[:1], [100, 400])
    alone = learner.fit_one(rows[:100], learner.grid(rows)[0])
    np.testing.assert_allclose(small.predict(rows), alone.predict(rows))
    assert not np.allclose(small.projection.components.directions, large.projection.components.directions)


@pytest.mark.parametrize("hidden", [True, False])
def test_the_comparison_says_when_pca_drops_the_signal(hidden, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1)) + 0.03 * rng.normal(size=(600, 4))
    rows = rows_from_arrays(
        x, (30 * (x[:, 0] - x[:, 1]) if hidden else x.mean(axis=1)) + rng.normal(0, 0.3, 600)
    )
    split = SimpleNamespace(encoder=None, train=rows[:400], cv=rows[400:], whole=None, by_time=False)
    job = Job(reduced(split__folds=1)[0], {"split": split}, tmp_path)
    result = select.run(job)
    gain, selection = result.pca.gain, present(result, job)
    assert selection.figures[0].table["count"] == [1, 4]
    assert gain.high < 0 if hidden else gain.low <= 0 <= gain.high
    assert result.pca.is_costly == hidden
    assert [(finding.kind, finding.urgent) for finding in selection.findings] == [("pca", hidden)]
