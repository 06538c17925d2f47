import numpy as np
import pytest

from trynext.evaluation.partition import assign_parts, hashed, stratified_order

FRACTIONS = (0.6, 0.2, 0.2)


def test_the_hash_is_splitmix64():
    assert hashed(np.array([0]), 0)[0] == 0xE220A8397B1DCDAF


@pytest.mark.parametrize("seed", range(20))
def test_each_class_is_cut_to_within_a_row(seed):
    rng = np.random.default_rng(seed)
    strata = np.repeat(np.arange(4), rng.integers(10, 200, 4))
    parts = assign_parts(np.arange(len(strata)), strata, FRACTIONS, seed)
    for k in range(4):
        counts = np.bincount(parts[strata == k])
        assert np.abs(counts - counts.sum() * np.array(FRACTIONS)).max() <= 1


@pytest.mark.parametrize("seed", range(20))
def test_groups_stay_whole_whatever_the_order_of_the_rows(seed):
    rng = np.random.default_rng(seed)
    group, strata, shuffle = rng.integers(0, 40, 300), rng.integers(0, 3, 300), rng.permutation(300)
    parts = assign_parts(group, strata, FRACTIONS, seed)
    assert all(len(set(parts[group == each])) == 1 for each in set(group))
    assert (assign_parts(group[shuffle], strata[shuffle], FRACTIONS, seed) == parts[shuffle]).all()


def test_every_prefix_of_rows_sorted_by_class_is_stratified():
    strata = np.repeat([0, 1], [800, 200])
    positives = np.cumsum(strata[stratified_order(np.arange(1000), strata, 0)])
    assert np.abs(positives - 0.2 * np.arange(1, 1001)).max() <= 1
