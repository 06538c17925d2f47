import numpy as np
import pytest
from scipy.io import loadmat
from sklearn.decomposition import PCA
from task_runs import assert_published

from trynext.data.engines.memory import in_memory
from trynext.errors import InputError
from trynext.features.dense import DenseFeatures
from trynext.features.encoder import rows_from_arrays
from trynext.models import pca


def components_of(x):
    rows = rows_from_arrays(x)
    features = DenseFeatures(rows.schema)
    return features.points(rows), pca.principal_components(features.over(in_memory(rows)), x.shape[1])


def test_exercise_7(reference):
    x, components = components_of(loadmat(reference / "course" / "ex7data1.mat")["X"])
    first = components.first(1)
    z = first.project(x[:1])
    # The course's vector starts with a negative entry, and ours with a positive one.
    assert_published(reference, "ex7.top_eigenvector", -first.directions[:, 0])
    assert_published(reference, "ex7.first_projection", -z[0, 0])
    assert_published(reference, "ex7.first_reconstruction", first.reconstruct(z)[0])


@pytest.mark.parametrize("shape", [(9000, 12), (30, 200), (20, 20)])
def test_components_are_those_of_scikit_learn(shape):
    rng = np.random.default_rng(0)
    x, components = components_of(
        rng.normal(size=(shape[0], 6)) @ rng.normal(size=(6, shape[1])) + rng.random(shape)
    )
    peer = PCA(0.99, svd_solver="full").fit(x)
    kept = components.first(components.needed_for(0.99))
    assert kept.k == peer.n_components_
    np.testing.assert_allclose(np.abs(peer.components_ @ kept.directions), np.eye(kept.k), atol=1e-6)
    lost = kept.errors(x).sum() / (x**2).sum()
    assert lost == pytest.approx(1 - components.retained[kept.k - 1])


def test_a_duplicate_column_adds_no_component():
    x = np.random.default_rng(0).normal(size=(50, 3))
    components = components_of(np.hstack([x, x]))[1]
    assert components.k == components.needed_for(1.0) == 3


def test_too_large_a_matrix_is_refused(monkeypatch):
    monkeypatch.setattr(pca, "LARGEST_SIDE", 4)
    with pytest.raises(InputError, match=r"data\.drop"):
        components_of(np.random.default_rng(0).normal(size=(9, 5)))
