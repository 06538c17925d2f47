"""Folds of training rows, and the `Evaluation` that they make. Groups stay whole, and time runs forward."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, Self

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset, RowSet
from trynext.evaluation.evaluation import Evaluation, Predict
from trynext.evaluation.metric import Metric
from trynext.numerics.threads import thread_map
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class Fold:
    """Indices into the rows that were split."""

    train: Array
    held_out: Array


class Splitter(Protocol):
    def folds(self, data: Dataset) -> list[Fold]:
        """No folds, if the rows are a single group."""
        ...


def _boundary(data: Dataset, size: int) -> int:
    """The shortest prefix of at least `size` rows that cuts no group, and no moment of time."""
    if data.time is None:
        return data.boundary(size)
    ends = np.append(np.flatnonzero((np.diff(data.group) != 0) & (np.diff(data.time) != 0)) + 1, len(data))
    return int(ends[np.searchsorted(ends, size)])


def _blocks(data: Dataset, count: int) -> list[Array]:
    """Training rows are in a stratified order, so consecutive blocks of them are stratified too."""
    cuts = sorted({0, *(_boundary(data, round(len(data) * k / count)) for k in range(1, count + 1))})
    return [np.arange(start, stop) for start, stop in pairwise(cuts)] if len(cuts) > 2 else []


@dataclass(frozen=True)
class GroupKFold:
    """A fold's training rows follow its held-out block and wrap around, so short prefixes differ."""

    count: int

    def folds(self, data: Dataset) -> list[Fold]:
        blocks, everything = _blocks(data, self.count), np.arange(len(data))
        return [
            Fold(np.roll(everything, -block[-1] - 1)[: -len(block)], block)
            for block in blocks[-1:] + blocks[:-1]
        ]


@dataclass(frozen=True)
class ForwardChaining:
    """Rows are newest first. Each block but the oldest is predicted from older rows alone."""

    count: int = 3

    def folds(self, data: Dataset) -> list[Fold]:
        return [Fold(np.arange(block[-1] + 1, len(data)), block) for block in _blocks(data, self.count)[:-1]]


def further_folds(train: Dataset, cv: Dataset, count: int) -> tuple[Fold, ...]:
    """The folds after the split's own, up to `count` in all, as indices into `cv.joined(train)`.

    The training rows are cut into blocks, and each is held out in turn. Under time the blocks are those of
    the newer half, each predicted from older rows, so that no fold has less than half the first one's rows.
    """
    if count < 2:
        return ()
    span = train if train.time is None else train[: _boundary(train, len(train) // 2)]
    everything, y = np.arange(len(cv) + len(train)), np.concatenate([cv.y, train.y])
    folds = []
    for block in _blocks(span, count - 1) or [np.arange(len(span))]:
        block = block + len(cv)
        older, newer = everything[block[-1] + 1 :], everything[: block[0]]
        seen = older if train.time is not None else np.concatenate([older, newer])
        if train.classes:  # a class that the fold cannot learn says nothing about the model
            known = np.unique(y[seen])
            block = block[np.isin(y[block], known) & (len(known) > 1)]
        if len(seen) > 1 and len(block):
            folds.append(Fold(seen, block))
    return tuple(folds)


def splitter_for(data: Dataset, count: int) -> Splitter:
    return GroupKFold(max(count, 2)) if data.time is None else ForwardChaining()


@dataclass(frozen=True)
class OutOfFold(Stored):
    """Predictions for some rows by models that saw nothing of their groups."""

    index: Array  # into the rows that were split, ascending
    predictions: Array

    @classmethod
    def of(cls, data: Dataset, parts: Iterable[tuple[Fold, Array]]) -> Self:
        """From each fold's predictions for its held-out rows."""
        ordered = sorted(
            (part for part in parts if len(part[0].held_out)), key=lambda part: part[0].held_out[0]
        )
        if not ordered:
            return cls(np.arange(0), np.empty((0, len(data.classes)) if data.classes else 0))
        return cls(
            np.concatenate([fold.held_out for fold, _ in ordered]),
            np.concatenate([predicted for _, predicted in ordered]),
        )

    def evaluation(self, rows: RowSet, metric: Metric, threshold: float = 0.5) -> Evaluation:
        return Evaluation(rows[self.index], self.predictions, metric, threshold)


def cross_validate(
    fit: Callable[[Dataset], Predict],
    data: Dataset,
    splitter: Splitter,
    metric: Metric,
    threshold: float = 0.5,
) -> Evaluation:
    """`fit` sees a fold's training rows and nothing else."""
    folds = splitter.folds(data)
    predictions = thread_map(lambda fold: fit(data[fold.train])(data[fold.held_out]), folds)
    return OutOfFold.of(data, zip(folds, predictions, strict=True)).evaluation(data, metric, threshold)
