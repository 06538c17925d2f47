"""Learners that see their rows only through sums, and so run on every engine."""

from abc import abstractmethod
from collections.abc import Sequence

from trynext.contracts.learner import Learner, Model, Params
from trynext.contracts.rows import Rows
from trynext.contracts.source import Source
from trynext.engines.memory import in_memory


class SummingLearner(Learner):
    @abstractmethod
    def fit_source(
        self, train: Source[Rows], grid: Sequence[Params], sizes: Sequence[int], start: Model | None = None
    ) -> list[list[Model]]:
        """`fit`, for rows that may be in memory, on disk or on a cluster.

        `start` is this family's model of a sample of the rows. It may save passes, and changes the
        answer by no more than the solver's tolerance.
        """

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return self.fit_source(in_memory(train), grid, sizes)
