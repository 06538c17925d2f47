"""dask-ml's unpenalised fits to all rows of a Parquet file, on two workers. Prints JSON.

Each solver is timed at the fewest iterations that reach the wanted cost, which its user could not know.
"""

import json
import logging
import sys
import time
import warnings

import dask.array as da
import dask.dataframe as dd
from dask_ml.linear_model import LinearRegression, LogisticRegression
from distributed import Client, LocalCluster, wait


def cost_of(kind, model, x, y):
    z = x @ model.coef_.ravel() + model.intercept_
    return float(((z - y) ** 2 / 2 if kind == "linear" else da.logaddexp(0, z) - y * z).mean())


ITERATIONS = {"newton": range(10), "lbfgs": (4, 8, 12, 16, 32), "admm": (1, 4, 16, 64)}


def fits(kind, path, wanted, solvers):
    start = time.perf_counter()
    (cells,) = wait_for(dd.read_parquet(path, split_row_groups=True).astype(float).to_dask_array())
    cells.compute_chunk_sizes()
    x, y = wait_for(cells[:, :-1], cells[:, -1])
    del cells
    reading = time.perf_counter() - start
    family = LinearRegression if kind == "linear" else LogisticRegression
    for solver in solvers:
        family(solver=solver, max_iter=1).fit(x[:1000], y[:1000])  # warms it up
        for iterations in ITERATIONS[solver]:
            start = time.perf_counter()
            model = family(solver=solver, C=1e12, tol=1e-9, max_iter=iterations).fit(x, y)
            fitting, cost = time.perf_counter() - start, cost_of(kind, model, x, y)
            if cost <= wanted * (1 + 1e-6):
                yield {"solver": solver, "reading": reading, "fitting": fitting, "cost": cost}
                break


def wait_for(*arrays):
    held = Client.current().persist(list(arrays))
    wait(held)
    return held


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    kind, path, wanted, *solvers = sys.argv[1:]
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    options = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": logging.ERROR}
    with LocalCluster(dashboard_address=None, **loopback, **options) as cluster, Client(cluster) as client:
        client.run(lambda: __import__("dask_ml.linear_model") and __import__("dask.dataframe") and None)
        print(json.dumps(list(fits(kind, path, float(wanted), solvers))))
