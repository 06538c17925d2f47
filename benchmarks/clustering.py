"""K = 2..12 with 100 starts beside scikit-learn's KMeans, on the same standardised rows.

The peer takes many minutes. `--share 10` times it on a tenth of its starts and multiplies by ten; its
distortion is then that of ten starts, and is marked so.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans as PeerKMeans
from sklearn.datasets import make_blobs

from benchmarks.harness import ROOT, print_table, reference_data, timed
from trynext.contracts.settings import Settings
from trynext.engines.memory import in_memory
from trynext.features.encoder import rows_from_arrays
from trynext.features.space import Space
from trynext.models.kmeans.lloyd import assign
from trynext.models.kmeans.search import KMeans

KS, STARTS = range(2, 13), 100


def numbers(path):
    return pd.read_csv(path).select_dtypes("number").dropna().to_numpy(float)


def skewed(rows, rng):
    """Overlapping clusters of very unequal size, with heavy tails."""
    centres = rng.normal(0, 2, (15, 8))
    return centres[rng.choice(15, rows, p=rng.dirichlet(np.full(15, 0.5)))] + rng.standard_t(4, (rows, 8))


TABLES = {
    "california": lambda: numbers(reference_data() / "tables" / "california_housing.csv"),
    "letter": lambda: numbers(reference_data() / "tables" / "letter.csv"),
    "shuttle": lambda: numbers(ROOT / "data" / "shuttle.csv.gz")[:20_000, :-1],
    "blobs": lambda: make_blobs(200_000, 10, centers=8, cluster_std=3.0, random_state=0)[0],
    "skewed": lambda: skewed(200_000, np.random.default_rng(0)),
}


def compare(name, share):
    rows = rows_from_arrays(TABLES[name]())
    space = Space(rows.layout)
    x = space.points(rows)
    ours, found = timed(lambda: KMeans(Settings()).fit(space.over(in_memory(rows), keep=True), x, KS))
    theirs, peers = timed(lambda: [PeerKMeans(k, n_init=STARTS // share, random_state=0).fit(x) for k in KS])
    excess = [
        assign(x, clusters.centroids)[1].sum() / assign(x, peer.cluster_centers_)[1].sum() - 1
        for clusters, peer in zip(found, peers, strict=True)
    ]
    return {
        "table": f"{name}, {len(x):,} x {x.shape[1]}",
        "trynext s": ours,
        "peer starts run": STARTS // share,
        "scikit-learn s": theirs * share,
        "speed-up": theirs * share / ours,
        "distortion, worst K": f"{max(excess):+.2%}",
        "distortion, best K": f"{min(excess):+.2%}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--share", type=int, default=1, choices=[1, 2, 5, 10, 20])
    arguments = parser.parse_args()
    print_table("K-means, K = 2..12", [compare(name, arguments.share) for name in arguments.tables])
