import numpy as np
import pytest

from trynext.data.dataset import NO_CELLS, Dataset
from trynext.diagnostics.by_refitting.refitter import draws_of


def rows_in_groups(seed, by_time=False):
    rng = np.random.default_rng(seed)
    group = np.repeat(rng.permutation(40), rng.integers(1, 30, 40))
    row = np.arange(len(group))
    return Dataset(NO_CELLS, (), np.zeros(len(group)), row, group, time=-row if by_time else None)


@pytest.mark.parametrize("repeats", [1, 2, 3, 5])
def test_no_subset_cuts_a_group_and_each_row_is_predicted_once_without_its_group(repeats):
    train = rows_in_groups(repeats)
    drawn, further = draws_of(train, [40, 100, len(train) // 2], repeats)
    assert len(drawn) == repeats
    for draw in (*drawn, *further):
        for size in draw.sizes:
            seen = draw.fold.train[:size]
            assert not set(train.group[seen]) & set(np.delete(train.group, seen))
            assert not set(seen) & set(draw.fold.held_out)
    held_out = np.concatenate([draw.fold.held_out for draw in (*drawn, *further)])
    assert sorted(held_out) == list(range(len(train)))


def test_by_time_the_curve_keeps_the_newest_rows_and_only_the_past_predicts():
    (curve,), forward = draws_of(rows_in_groups(0, by_time=True), [40, 100], 3)
    assert curve.fold.train.tolist() == list(range(len(curve.fold.train)))  # rows are newest first
    assert forward and all(draw.fold.train.min() > draw.fold.held_out.max() for draw in forward)
