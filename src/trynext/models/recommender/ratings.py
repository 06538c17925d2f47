"""Ratings as a list of (user, item, value), and grouped by user or by item. Never as a full matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import NO_CELLS, Dataset
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class Ratings(Stored):
    """Training ratings are ordered so that every prefix is a representative subset."""

    users: int
    items: int
    user: Array  # [m] int32
    item: Array  # [m] int32
    value: Array  # [m] float64
    group: Array  # [m] ratings that share a group (a user, a span of time) are not independent

    features: Array | None = None  # [items, n], centred, and zero for an item that has none
    by_time: bool = False

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, index: Array | slice) -> "Ratings":

        return replace(
            self,
            user=self.user[index],
            item=self.item[index],
            value=self.value[index],
            group=self.group[index],
        )

    @cached_property
    def data(self) -> Dataset:
        """The targets and groups. Row numbers and times are not kept, but only the order that they gave."""
        unknown = np.broadcast_to(np.int8(0), len(self))
        return Dataset(NO_CELLS, (), self.value, unknown, self.group, time=unknown if self.by_time else None)


def joined(parts: Sequence[Ratings]) -> Ratings:
    names = "user", "item", "value", "group"
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in names
    }
    return replace(parts[0], **columns)


@dataclass(frozen=True)
class Lists(Stored):
    """For each owner (a user or an item) j, the others in `members[ends[j] : ends[j + 1]]`."""

    ends: Array
    members: Array

    def __getitem__(self, owner: int) -> Array:
        return self.members[self.ends[owner] : self.ends[owner + 1]]


def grouped_by(owner: Array, owners: int, other: Array) -> tuple[Lists, Array]:
    """Each owner's list of `other`, and the order of the ratings in those lists."""
    # Sorting owner and position as one integer is several times faster than a stable argsort.
    order = np.sort(owner.astype(np.int64) << 32 | np.arange(len(owner))) & 0xFFFFFFFF
    return Lists(np.append(0, np.cumsum(np.bincount(owner, minlength=owners))), other[order]), order


def means_by(owner: Array, owners: int, values: Array, otherwise: float, penalty: float = 0.0) -> Array:
    """Each owner's mean value, as if it also had `penalty` values of `otherwise`."""
    counts = np.bincount(owner, minlength=owners) + penalty
    return otherwise + np.bincount(owner, values - otherwise, owners) / np.where(counts > 0, counts, 1)
