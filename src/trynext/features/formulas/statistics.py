"""Statistics by group, learned from training rows. One of the target never includes a row's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.hashing import mixed
from trynext.persistence.stored import Stored

# As in scikit-learn's TargetEncoder. More folds near leave-one-out, whose values betray the target.
FOLDS = 5
# Under split.time, statistics are brought up to date at the start of each of this many periods.
PERIODS = 32
# A group's mean target is shrunk as if the group held at most this many more rows at the overall mean.
MOST_PRIOR_ROWS = 50.0


class _Rows(NamedTuple):
    """Rows whose `x` is not blank."""

    x: Array
    key: Array  # from 0
    weight: Array
    time: Array

    def where(self, mask: Array) -> "_Rows":
        return _Rows(*(values[mask] for values in self))


def _sum(rows: _Rows, keys: int) -> Array:
    return np.bincount(rows.key, rows.x, keys).astype(float)


def _mean(rows: _Rows, keys: int) -> Array:
    return np.bincount(rows.key, rows.weight * rows.x, keys) / np.bincount(rows.key, rows.weight, keys)


def _std(rows: _Rows, keys: int) -> Array:
    return np.sqrt(_mean(rows._replace(x=(rows.x - _mean(rows, keys)[rows.key]) ** 2), keys))


def _quantile(share: float) -> Callable[[_Rows, int], Array]:
    def quantile(rows: _Rows, keys: int) -> Array:
        ordered = np.append(rows.x[np.argsort(rows.key, kind="stable")], np.nan)  # x already ascends
        sizes = np.bincount(rows.key, minlength=keys)
        at = np.where(sizes > 0, np.cumsum(sizes) - sizes + share * (sizes - 1), -1)
        return (ordered[np.floor(at).astype(int)] + ordered[np.ceil(at).astype(int)]) / 2

    return quantile


def _last(rows: _Rows, keys: int) -> Array:
    latest = np.full(keys, -np.inf)
    np.maximum.at(latest, rows.key, rows.time)
    return _mean(rows.where(rows.time == latest[rows.key]), keys)


def _shrunk_mean(rows: _Rows, keys: int) -> Array:
    """Empirical Bayes: (n mean + m overall) / (n + m), with m = variance within groups / between them."""
    rows = rows.where(rows.weight > 0)
    means, sizes = _mean(rows, keys), np.bincount(rows.key, minlength=keys)
    total, groups = len(rows.x), np.count_nonzero(sizes)
    if groups < 2:
        return means
    overall, prior_rows = np.average(rows.x, weights=rows.weight), 1.0
    if total > groups:  # the one-way ANOVA estimates of the two variances
        within = ((rows.x - means[rows.key]) ** 2).sum() / (total - groups)
        explained = ((means[rows.key] - overall) ** 2).sum() - (groups - 1) * within
        between = explained / (total - (sizes**2).sum() / total)
        prior_rows = min(within / between, MOST_PRIOR_ROWS) if between > 0 else MOST_PRIOR_ROWS
    return (sizes * means + prior_rows * overall) / (sizes + prior_rows)


STATISTICS: dict[str, Callable[[_Rows, int], Array]] = {
    "count": _sum,  # of ones
    "sum": _sum,
    "mean": _mean,
    "median": _quantile(0.5),
    "min": _quantile(0),
    "max": _quantile(1),
    "std": _std,
    "last": _last,
}


def _row_hashes(rows: Dataset, key: Array) -> Array:
    return mixed(key ^ mixed(rows.row.astype(np.uint64)))


def _places(ordered: Array, asked: Array) -> Array:
    """Where each of `asked` is in `ordered`, or -1."""
    place = np.searchsorted(ordered, asked).clip(max=len(ordered) - 1)
    return np.where(ordered[place] == asked, place, -1)


@dataclass(frozen=True)
class GroupStatistic(Stored):
    """A value for each group, in versions that saw different rows. The last version saw them all."""

    keys: Array  # [groups] ascending hashes, so that no cell is kept
    values: Array  # [versions, groups + 1]; the last column is for a group that training lacked
    starts: Array | None = None  # version j saw only the rows before time starts[j]
    own_rows: Array | None = None  # ascending hashes of the training rows
    own_folds: Array | None = None  # for each, the version that did not see it

    def lookup(self, key: Array, rows: Dataset) -> Array:
        """`rows` are those that `key` is of. New rows have no time or target, and get the last version."""
        version = np.full(len(key), -1)
        if self.starts is not None and rows.time is not None:
            version = (np.searchsorted(self.starts, rows.time, side="right") - 1).clip(min=0)
        elif rows.target is not None and self.own_rows is not None and self.own_folds is not None:
            version = np.append(self.own_folds, -1)[_places(self.own_rows, _row_hashes(rows, key))]
        return self.values[version, _places(self.keys, key)]


def learn_statistic(name: str, x: Array, key: Array, train: Dataset, of_target: bool) -> GroupStatistic:
    """Of `x` for each value of `key`. Both have an entry for each row of `train`."""
    keys, codes = np.unique(key, return_inverse=True)
    weight = np.ones(len(x)) if train.weight is None else train.weight
    time = np.zeros(len(x)) if train.time is None else train.time
    order = np.argsort(x)[: np.count_nonzero(~np.isnan(x))]
    every = _Rows(x, codes, weight, time).where(order)
    measure = _shrunk_mean if of_target and name == "mean" else STATISTICS[name]

    def version(seen: Array) -> Array:
        rows = every.where(seen[order])
        values = np.append(measure(rows, len(keys)), 0.0 if measure is _sum else np.nan)
        overall = measure(rows._replace(key=np.zeros_like(rows.key)), 1)
        return np.where(np.isnan(values), overall, values)

    whole = GroupStatistic(keys, version(np.ones(len(x), bool))[None])
    if train.time is not None and (of_target or name == "last"):
        starts = np.unique(np.sort(time)[np.arange(PERIODS) * len(time) // PERIODS])
        values = np.vstack([*(version(time < start) for start in starts), whole.values])
        return replace(whole, values=values, starts=np.append(starts, np.nextafter(time.max(), np.inf)))
    if not of_target:
        return whole
    # Whole groups are dealt to the folds in turn, in an order that says nothing about them.
    fold = (np.unique(mixed(train.group.astype(np.uint64)), return_inverse=True)[1] % FOLDS).astype(np.int8)
    values = np.vstack([*(version(fold != k) for k in range(FOLDS)), whole.values])
    own_rows, first = np.unique(_row_hashes(train, key), return_index=True)
    return replace(whole, values=values, own_rows=own_rows, own_folds=fold[first])
