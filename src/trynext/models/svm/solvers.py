"""liblinear and libsvm, as scikit-learn wraps them."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.learner import Params
from trynext.contracts.rows import Rows
from trynext.features.joined import every_feature
from trynext.models.svm.kernels import Kernel, kernel_of
from trynext.models.svm.model import KernelMachine, LinearMachine, Machine, points
from trynext.numerics.threads import side_by_side

# Up to here the kernel matrix is computed once for all values of C. It takes 8 m^2 bytes.
PRECOMPUTED_ROWS = 4000
TUBE = 0.1  # regression ignores errors of less than this many standard deviations
# liblinear penalises its intercept as the weight of a constant feature; a large constant makes that slight.
INTERCEPT_FEATURE = 3.0
# liblinear's random numbers are global, so two fits at once would not be repeatable.
_one_at_a_time = threading.Lock()

Solved = tuple[Machine, list[Array]]  # a machine, and its scores on each set of rows that was asked for


def _svm() -> Any:
    from sklearn import svm

    # A solver that reaches its limit of steps still gives a usable machine, which CV rows then judge.
    warnings.filterwarnings("ignore", "Liblinear failed to converge|Solver terminated early")
    return svm


def _linear(train: Rows, y: Array, cost: float, seed: int) -> LinearMachine:
    svm, x = _svm(), every_feature(train)
    options = {"C": cost, "intercept_scaling": INTERCEPT_FEATURE, "tol": 0.01, "random_state": seed % 2**32}
    solver = (
        svm.LinearSVC(loss="hinge", **options)
        if train.layout.classes
        else svm.LinearSVR(epsilon=TUBE, **options)
    )
    with _one_at_a_time:
        solver.fit(x, y)
    return LinearMachine(np.atleast_2d(solver.coef_).T, np.atleast_1d(solver.intercept_))


def _kernel(
    train: Rows, x: Array, y: Array, kernel: Kernel, cost: float, matrix: Array | None
) -> tuple[KernelMachine, Array]:
    """The machine, and which rows are its support vectors."""
    import sklearn

    options = kernel.for_libsvm(x.shape[1]) if matrix is None else {"kernel": "precomputed"}
    options |= {"C": cost, "max_iter": 100_000 + 100 * len(y), "cache_size": 150}
    solver = _svm().SVC(**options) if train.layout.classes else _svm().SVR(epsilon=TUBE, **options)
    with sklearn.config_context(assume_finite=True):
        solver.fit(x if matrix is None else matrix, y)
    counts = tuple(solver.n_support_.tolist())
    return KernelMachine(
        kernel, x[solver.support_], counts, solver.dual_coef_, solver.intercept_
    ), solver.support_


def solve(
    train: Rows, y: Array, grid: Sequence[Params], scored: Sequence[Rows], seed: int
) -> Iterator[Solved]:
    """A machine for each candidate. Neighbours in `grid` share distances, and for one sigma the kernel."""
    for _, same_kind in groupby(grid, lambda params: params["kernel"]):
        candidates = list(same_kind)
        if (kind := kernel_of(candidates[0])) is None:
            for params in candidates:
                machine = _linear(train, y, params["C"], seed)
                yield machine, [machine.scores(rows) for rows in scored]
            continue
        x = points(train)
        pairs = kind.pairs(x, x) if len(train) <= PRECOMPUTED_ROWS else None
        for kernel, same_kernel in groupby(candidates, kernel_of):
            assert kernel is not None
            yield from _for_each_cost(train, x, y, kernel, [p["C"] for p in same_kernel], pairs, scored)


def _for_each_cost(
    train: Rows,
    x: Array,
    y: Array,
    kernel: Kernel,
    costs: list[float],
    pairs: Array | None,
    scored: Sequence[Rows],
) -> list[Solved]:
    similarities = None if pairs is None else kernel.of(pairs)
    matrix = None if similarities is None else similarities.astype(np.float64, copy=False)

    def one(cost: float) -> Solved:
        machine, support = _kernel(train, x, y, kernel, cost, matrix)
        return machine, [
            machine.scores_of(similarities[support])
            if rows is train and similarities is not None
            else machine.scores(rows)
            for rows in scored
        ]

    return side_by_side(one, costs[::-1])[::-1]  # the largest C takes longest
