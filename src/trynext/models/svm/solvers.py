"""liblinear and libsvm, as scikit-learn wraps them."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.design import every_feature
from trynext.models.learner import Params
from trynext.models.svm.kernels import Kernel, kernel_of
from trynext.models.svm.model import KernelMachine, LinearMachine, Machine, points
from trynext.numerics.threads import thread_map

# Up to here the kernel matrix is computed once for all values of C. It takes 12 m^2 bytes in all.
PRECOMPUTED_ROWS = 5000
BLOCK_ROWS = 32  # of that matrix, which stay in the cache
MOST_CELLS = 2 * 10**8
TUBE = 0.1  # regression ignores errors of less than this many standard deviations
# liblinear penalises its intercept as the weight of a constant feature; a large constant makes that slight.
INTERCEPT_FEATURE = 3.0
# liblinear's random numbers are global, so two fits at once would not be repeatable.
_one_at_a_time = threading.Lock()


def _svm() -> Any:
    from sklearn import svm

    # A solver that reaches its limit of steps still gives a usable machine, which CV rows then judge.
    warnings.filterwarnings("ignore", "Liblinear failed to converge|Solver terminated early")
    return svm


def cells(train: Features) -> int:
    """About how many numbers liblinear reads in a pass."""
    words = 0 if train.words is None else train.words.nnz
    return int(train.numbers.size + train.codes.size + words + 10 * len(train))


def linear_passes(train: Features) -> int:
    """At a large C the last passes polish little, so a large table gets fewer."""
    return min(max(MOST_CELLS // cells(train), 50), 1000)


def _linear(train: Features, y: Array, cost: float, seed: int) -> LinearMachine:
    svm, x = _svm(), every_feature(train)
    options = {"C": cost, "intercept_scaling": INTERCEPT_FEATURE, "tol": 0.01, "random_state": seed % 2**32}
    options["max_iter"] = linear_passes(train)
    solver = (
        svm.LinearSVC(loss="hinge", **options)
        if train.schema.classes
        else svm.LinearSVR(epsilon=TUBE, **options)
    )
    with _one_at_a_time:
        solver.fit(x, y, sample_weight=train.data.weight)
    return LinearMachine(np.atleast_2d(solver.coef_).T, np.atleast_1d(solver.intercept_))


def _kernel(
    classes: bool, x: Array, y: Array, weight: Array | None, kernel: Kernel, matrix: Array | None, cost: float
) -> Machine:
    import sklearn

    # Shrinking saves kernel evaluations. With none left to make, its reordering only costs.
    options = (
        kernel.for_libsvm(x.shape[1]) if matrix is None else {"kernel": "precomputed", "shrinking": False}
    )
    options |= {"C": cost, "max_iter": 100_000 + 100 * len(y), "cache_size": 150}
    solver = _svm().SVC(**options) if classes else _svm().SVR(epsilon=TUBE, **options)
    with sklearn.config_context(assume_finite=True):
        solver.fit(x if matrix is None else matrix, y, sample_weight=weight)
    counts = tuple(solver.n_support_.tolist())
    return KernelMachine(kernel, x[solver.support_], counts, solver.dual_coef_, solver.intercept_)


def solve(train: Features, y: Array, grid: Sequence[Params], seed: int) -> Iterator[Machine]:
    """A machine for each candidate. Neighbours in `grid` share distances, and for one sigma the kernel."""
    for _, same_kind in groupby(grid, lambda params: params["kernel"]):
        candidates = list(same_kind)
        if (kind := kernel_of(candidates[0])) is None:
            yield from (_linear(train, y, params["C"], seed) for params in candidates)
            continue
        order = np.argsort(y, kind="stable")  # libsvm reads the kernel class by class
        x, weight = points(train)[order], train.data[order].weight
        pairs = kind.pairs(x, x) if len(train) <= PRECOMPUTED_ROWS else None
        matrix = None if pairs is None else np.empty(pairs.shape)
        for kernel, same_kernel in groupby(candidates, kernel_of):
            assert kernel is not None
            if pairs is not None and matrix is not None:
                for start in range(0, len(x), BLOCK_ROWS):
                    matrix[start : start + BLOCK_ROWS] = kernel.of(pairs[start : start + BLOCK_ROWS])
            fit = partial(_kernel, bool(train.schema.classes), x, y[order], weight, kernel, matrix)
            costs = [params["C"] for params in same_kernel]
            yield from thread_map(fit, costs[::-1])[::-1]  # the largest C takes longest
