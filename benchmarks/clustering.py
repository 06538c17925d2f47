"""K = 2..12 with 100 starts beside scikit-learn's KMeans, on the same standardised rows.

Both run on one thread and are timed in CPU seconds. The peer takes about five minutes; name tables for less.
"""

import os
import sys
import time

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans as PeerKMeans
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from benchmarks.harness import ROOT, print_table, reference_data
from trynext.data.engines.memory import in_memory
from trynext.features.dense import DenseFeatures
from trynext.features.encoder import rows_from_arrays
from trynext.models.kmeans.lloyd import assign
from trynext.models.kmeans.search import KMeans
from trynext.models.kmeans.starts import distinct_rows
from trynext.settings import Settings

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


def on_one_thread(work):
    with threadpool_limits(1):
        start = time.process_time()
        result = work()
        return time.process_time() - start, result


def compare(name):
    rows = rows_from_arrays(TABLES[name]())
    features = DenseFeatures(rows.schema)
    x = features.points(rows)
    ours, found = on_one_thread(
        lambda: KMeans(Settings()).fit_points(features.over(in_memory(rows), keep=True), distinct_rows(x), KS)
    )
    theirs, peers = on_one_thread(lambda: [PeerKMeans(k, n_init=STARTS, random_state=0).fit(x) for k in KS])
    excess = [
        assign(x, clusters.centroids)[1].sum() / assign(x, peer.cluster_centers_)[1].sum() - 1
        for clusters, peer in zip(found, peers, strict=True)
    ]
    return {
        "table": f"{name}, {len(x):,} x {x.shape[1]}",
        "trynext s": ours,
        "scikit-learn s": theirs,
        "speed-up": theirs / ours,
        "distortion, worst K": f"{max(excess):+.2%}",
        "distortion, best K": f"{min(excess):+.2%}",
    }


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # trynext's own threads
    print_table("K-means, K = 2..12", [compare(name) for name in sys.argv[1:] or TABLES])
