import numpy as np
import pytest

from trynext.contracts.rows import Layout, Rows
from trynext.diagnostics.draws import draws_of


def rows_in_units(seed):
    rng = np.random.default_rng(seed)
    unit = np.repeat(rng.permutation(40), rng.integers(1, 30, 40))
    empty = np.empty((len(unit), 0))
    return Rows(Layout(()), empty, empty, None, np.zeros(len(unit)), np.arange(len(unit)), unit)


@pytest.mark.parametrize("repeats", [1, 2, 3, 5])
def test_no_subset_cuts_a_group_and_each_row_is_predicted_once_without_its_group(repeats):
    train = rows_in_units(repeats)
    drawn, further = draws_of(train, [40, 100, len(train) // 2], repeats, by_time=False)
    assert len(drawn) == repeats
    for draw in (*drawn, *further):
        for size in draw.sizes:
            seen = draw.order[:size]
            assert not set(train.unit[seen]) & set(np.delete(train.unit, seen))
            assert not set(seen) & set(draw.held_out)
    assert sorted(np.concatenate([draw.held_out for draw in (*drawn, *further)])) == list(range(len(train)))


def test_by_time_the_curve_keeps_the_newest_rows_and_only_the_past_predicts():
    (curve,), forward = draws_of(rows_in_units(0), [40, 100], 3, by_time=True)
    assert curve.order.tolist() == list(range(len(curve.order)))  # rows are newest first
    assert forward and all(draw.order.min() > draw.held_out.max() for draw in forward)
