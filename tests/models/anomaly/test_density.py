from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.stats import multivariate_normal, norm, skew
from task_runs import assert_published

from trynext.evaluation import scores
from trynext.features.encoder import rows_from_arrays
from trynext.models.anomaly.density import IndependentGaussians, MultivariateGaussian
from trynext.models.anomaly.transforms import POWERS, learn_transforms
from trynext.settings import Settings


def scorer(x, family=IndependentGaussians, transform="none", in_user_units=False):
    train, detector = rows_from_arrays(x), family(Settings())
    density = detector.fit_one(train, detector.variants(transform)[0])

    def score(new):
        rows = replace(train[np.zeros(len(new), int)], numbers=new)
        return density.predict(rows) - (density.log_stretch(rows) if in_user_units else 0)

    return score


@pytest.mark.parametrize(("name", "exact_f1"), [("ex8data1", 0.875), ("ex8data2", 0.75)])
def test_exercise_8(reference, name, exact_f1):
    data = loadmat(reference / "course" / f"{name}.mat")
    score, actual = scorer(data["X"]), data["yval"].ravel() == 1
    strangeness = score(data["Xval"])
    # The published values come from 1,000 even steps over the densities.
    p = np.exp(-strangeness)
    epsilon = max(np.linspace(p.min(), p.max(), 1001), key=lambda step: scores.f1(actual, p < step).value)
    assert_published(reference, f"{name}.epsilon", epsilon)
    assert_published(reference, f"{name}.f1", scores.f1(actual, p < epsilon).value)
    if name == "ex8data2":
        assert_published(reference, "ex8data2.anomalies", np.sum(np.exp(-score(data["X"])) < epsilon))
    flagged = strangeness > scores.best_threshold(actual, strangeness)
    assert scores.f1(actual, flagged).value == pytest.approx(exact_f1)


def test_scores_are_negative_log_densities():
    rng = np.random.default_rng(0)
    x = 1e6 + rng.normal(size=(9000, 3)) @ rng.normal(size=(3, 3))
    full = multivariate_normal(x.mean(axis=0), np.cov(x.T, ddof=0))
    np.testing.assert_allclose(scorer(x, MultivariateGaussian)(x[:9]), -full.logpdf(x[:9]), rtol=1e-6)
    np.testing.assert_allclose(
        scorer(x)(x[:9]), -norm(x.mean(axis=0), x.std(axis=0)).logpdf(x[:9]).sum(axis=1), rtol=1e-6
    )


def test_a_blank_leaves_the_distance_of_the_other_features():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 4)) @ rng.normal(size=(4, 4))
    new = x[:6].copy()
    new[:, [1, 3]] = np.nan
    difference = scorer(x, MultivariateGaussian)(new) - scorer(x[:, [0, 2]], MultivariateGaussian)(
        x[:6, [0, 2]]
    )
    assert np.ptp(difference) < 1e-6


@pytest.mark.parametrize("shape", [(200, 5), (10, 40)])
def test_a_singular_covariance_gives_finite_scores_and_flags_a_broken_copy(shape):
    x = np.random.default_rng(0).normal(size=shape)
    x = np.hstack([x, x[:, :1]])
    broken = x[:1].copy()
    broken[0, -1] += 0.5
    score = scorer(x, MultivariateGaussian)
    assert np.isfinite(score(x)).all()
    assert score(broken) > score(x).max()


def test_one_absurd_training_value_hides_no_other_anomaly():
    x = np.random.default_rng(0).normal(size=(400, 2))
    x[0, 0] = 1e9
    score = scorer(x)
    assert score(np.array([[12.0, 0]])) > score(x[1:]).max()


def test_a_transformed_density_still_sums_to_one():
    x, grid = np.random.default_rng(0).gamma(2, size=(3000, 1)), np.linspace(-5, 200, 100_000)
    p = np.exp(-scorer(x, transform="power", in_user_units=True)(grid[:, None]))
    assert np.trapezoid(p, grid) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("family", POWERS)
def test_transforms_rise_everywhere_and_leave_a_gaussian_alone(family):
    z = np.random.default_rng(0).normal(size=(4000, 1))
    x = np.hstack([z, np.exp(z), -np.exp(z), z**3, z > 0])
    transforms = learn_transforms(x, family)
    assert (np.diff(transforms(np.tile(np.linspace(-1e4, 1e4, 999)[:, None], 5)), axis=0) > 0).all()
    assert not transforms.changed[[0, 4]].any()
    if family in ("log", "power"):
        assert transforms.describe(1) == "log(x)"
        assert np.abs(skew(transforms(x)[:, 1:3])).max() < 0.3


@pytest.mark.parametrize("ones", [30, 300, 990])
def test_a_flag_is_as_strange_as_its_odds(ones):
    score = scorer(np.where(np.arange(1000) < ones, 7.0, 2.0)[:, None])(np.array([[2.0], [7.0]]))
    assert score[1] - score[0] == pytest.approx(np.log((1000 - ones) / ones))
