"""Which rows were test rows, known by their content, so that two versions of a table can be compared."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.partition import TEST, uniform
from trynext.persistence.stored import Stored

MOST_REMEMBERED = 100_000


def remembered(content: Array, rows: int) -> Array:
    """A sample of a table of `rows`. It goes by content, so that two versions have the same rows in it."""
    return uniform(content, 0) <= MOST_REMEMBERED / rows


@dataclass(frozen=True)
class Membership(Stored):
    content: Array  # distinct hashes of rows, ascending
    test: Array  # how many test rows have each
    other: Array  # and how many other rows

    @classmethod
    def of(cls, content: Array, parts: Array) -> "Membership":
        keys, index, counts = np.unique(content, return_inverse=True, return_counts=True)
        test = np.bincount(index[parts == TEST], minlength=len(keys))
        return cls(keys, test.astype(np.int32), (counts - test).astype(np.int32))

    def moved_since(self, earlier: "Membership") -> float:
        """Of the earlier test rows that are still in the table, the share that is now in another part."""
        _, now, then = np.intersect1d(self.content, earlier.content, assume_unique=True, return_indices=True)
        moved = np.minimum(earlier.test[then] - self.test[now], self.other[now] - earlier.other[then])
        remaining = np.minimum(earlier.test[then], self.test[now] + self.other[now])
        return float(moved.clip(0).sum() / max(remaining.sum(), 1))
