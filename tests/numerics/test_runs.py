import numpy as np
import pytest

from trynext.evaluation.partition import assign_parts, stratified_order
from trynext.numerics import runs


@pytest.mark.parametrize("distinct", [1, 3, 200, 10**9])
def test_batches_make_one_stable_sort(monkeypatch, distinct):
    monkeypatch.setattr(runs, "BATCH_ROWS", 64)
    keys = np.random.default_rng(distinct).integers(distinct, size=1000)
    rows, sizes = map(np.concatenate, zip(*runs.sorted_runs(1000, keys.__getitem__), strict=True))
    _, first, index, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    assert rows.tolist() == np.argsort(keys, kind="stable").tolist()
    assert sizes.tolist() == counts.tolist()
    assert runs.first_equal(keys).tolist() == first[index].tolist()


@pytest.mark.parametrize("seed", range(6))
def test_the_size_of_a_batch_changes_neither_parts_nor_order(monkeypatch, seed):
    random = np.random.default_rng(seed)
    group = random.integers(random.choice([20, 400, 10**6]), size=1500)
    strata = random.choice(4, size=1500, p=[0.7, 0.2, 0.098, 0.002])
    whole = assign_parts(group, strata, (0.6, 0.2, 0.2), seed), stratified_order(group, strata, seed)
    monkeypatch.setattr(runs, "BATCH_ROWS", 100)
    assert (assign_parts(group, strata, (0.6, 0.2, 0.2), seed) == whole[0]).all()
    assert (stratified_order(group, strata, seed) == whole[1]).all()
    assert np.count_nonzero(np.diff(group[whole[1]])) == len(np.unique(group)) - 1
