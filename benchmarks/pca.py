"""The components that retain 99% of the variance, beside scikit-learn's PCA on the same matrix."""

from operator import attrgetter

import numpy as np
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA

from benchmarks.harness import print_table, timed
from trynext.data.engines.memory import in_memory
from trynext.features.encoder import rows_from_arrays
from trynext.models.pca import principal_components

SHAPES = ((200_000, 50), (20_000, 500), (1_500, 1_000), (500, 10_000))


def compare(m, n):
    rng, rank = np.random.default_rng(0), min(m, n) // 3
    x = rng.normal(size=(m, rank)) / np.arange(1, rank + 1) ** 0.7 @ rng.normal(size=(rank, n))
    rows = rows_from_arrays(x + rng.normal(0, 0.1, (m, n)))
    source = in_memory(rows).prepare(attrgetter("numbers"), keep=False)

    def fit():
        components = principal_components(source, n)
        return components.first(components.needed_for(0.99))

    ours, components = timed(fit, repeats=5)
    solvers = ["full"] * (m <= 10 * n) + ["covariance_eigh"] * (n <= 2 * m)
    runs = {s: timed(lambda s=s: PCA(0.99, svd_solver=s).fit(rows.numbers), repeats=3) for s in solvers}
    solver = min(runs, key=lambda name: runs[name][0])
    theirs, peer = runs[solver]
    return {
        "shape": f"{m:,} x {n:,}",
        "trynext s": ours,
        "scikit-learn s": theirs,
        "its fastest solver": solver,
        "speed-up": theirs / ours,
        "k, ours and theirs": f"{components.k}, {peer.n_components_}",
        "largest angle": float(subspace_angles(components.directions, peer.components_.T).max()),
    }


if __name__ == "__main__":
    print_table("PCA", [compare(*shape) for shape in SHAPES])
