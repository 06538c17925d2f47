import numpy as np
import pytest
from scipy.io import loadmat
from sklearn.cluster import KMeans as PeerKMeans
from task_runs import assert_published

from trynext.features.dense import DenseFeatures
from trynext.features.encoder import rows_from_arrays
from trynext.models.kmeans.lloyd import assign, cluster_sums, lloyd
from trynext.models.kmeans.search import KMeans
from trynext.models.kmeans.starts import STARTS, WeightedSample, distinct_rows, importance
from trynext.settings import Settings


def fit(x, ks, **overrides):
    rows = rows_from_arrays(x)
    (models,) = KMeans(Settings().changed(overrides)).fit(rows, [{"clusters": k} for k in ks], [len(rows)])
    return DenseFeatures(rows.schema).points(rows), [model.clusters for model in models]


def test_the_first_step_of_exercise_7(reference):
    x, start = loadmat(reference / "course" / "ex7data2.mat")["X"], np.array([[3.0, 3], [6, 2], [8, 5]])
    assert_published(reference, "ex7.first_assignments", assign(x, start)[0][:3] + 1)
    moved, _ = lloyd(WeightedSample(x, np.ones(len(x))).sums, start[None], x, steps=1, tolerance=0)
    assert_published(reference, "ex7.centroids_one_step", moved[0])


@pytest.mark.parametrize("seed", range(3))
def test_sums_of_many_starts_match_each_start_alone_even_with_ties(seed):
    rng = np.random.default_rng(seed)
    x, weights = 1.0 * rng.integers(4, size=(700, 3)), rng.random(700)
    centroids = 1.0 * rng.integers(4, size=(60, 9, 3))
    for start, sums, sizes, cost in zip(centroids, *cluster_sums(centroids, x, weights), strict=True):
        distances = ((x[:, None] - start) ** 2).sum(axis=2)
        member = np.eye(9)[distances.argmin(axis=1)].T * weights
        np.testing.assert_allclose(sums, member @ x)
        np.testing.assert_allclose(sizes, member.sum(axis=1))
        assert cost == pytest.approx(weights @ distances.min(axis=1))


@pytest.mark.parametrize("init", STARTS)
def test_starts_are_distinct_among_many_identical_rows(init):
    x = np.vstack([np.zeros((500, 2)), -np.zeros((500, 2)), np.eye(2), [[5, 5]]])
    starts = STARTS[init](distinct_rows(x), 4, 50, np.random.default_rng(0))
    assert all(len(np.unique(start + 0.0, axis=0)) == 4 for start in starts)


def test_an_empty_cluster_is_reseeded():
    x = np.repeat([[0.0], [10], [20]], 5, axis=0)
    centroids, distortion = lloyd(
        WeightedSample(x, np.ones(15)).sums, np.array([[[0.0], [14], [999]]]), x, 20, 0
    )
    assert sorted(centroids.ravel()) == [0, 10, 20]
    assert distortion == [0]


def test_a_sample_estimates_the_whole_distortion():
    rng = np.random.default_rng(0)
    rows, centroids = distinct_rows(rng.standard_t(2, (20_000, 3))), rng.normal(size=(1, 4, 3))
    sample = rows.draw(1000, importance(rows, rng), rng)
    assert len(sample) < 1200
    assert sample.sums(centroids)[2] == pytest.approx(rows.sums(centroids)[2], rel=0.1)


@pytest.mark.parametrize("init", STARTS)
def test_distortion_is_that_of_scikit_learn_with_a_small_remote_cluster(init):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(9000, 4)) + 3 * rng.normal(size=(6, 4))[rng.integers(6, size=9000)]
    x[:6] += 150
    points, found = fit(x, [3, 7], **{"clustering.init": init})
    for k, clusters in zip([3, 7], found, strict=True):
        assert clusters.distortion == pytest.approx(assign(points, clusters.centroids)[1].mean(), rel=1e-4)
        assert (
            clusters.distortion < 1.005 * PeerKMeans(k, n_init=10, random_state=0).fit(points).inertia_ / 9000
        )
        assert len(clusters.start_distortions) == 100


def test_a_k_does_not_depend_on_the_others_in_its_sweep():
    x = np.random.default_rng(0).random((2500, 3))
    np.testing.assert_array_equal(fit(x, [2, 5])[1][1].centroids, fit(x, [5])[1][0].centroids)
