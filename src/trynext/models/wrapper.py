"""The base of learners that change the rows, or the target, that another learner sees."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from trynext.models.learner import Learner, Params, Remedy
from trynext.settings import Settings


class LearnerWrapper(Learner):
    """Passes every question on to `inner`. Its params are the inner ones and `mark`."""

    mark: ClassVar[Params] = {}

    def __init__(self, inner: Learner, settings: Settings) -> None:
        super().__init__(settings)
        self.inner, self.tasks = inner, inner.tasks
        self.shares_work, self.subsample_tolerance = inner.shares_work, inner.subsample_tolerance
        self.needs_raw_target, self.varies_with_seed = inner.needs_raw_target, inner.varies_with_seed

    def shaped(self, train: Any) -> Any:
        """Rows of the shape that `inner` will be fitted on."""
        return train

    def marked(self, grid: Iterable[Params]) -> list[Params]:
        return [params | self.mark for params in grid]

    def unmarked(self, grid: Iterable[Params]) -> list[Params]:
        return [{key: value for key, value in params.items() if key not in self.mark} for params in grid]

    def unsupported_reason(self, train: Any) -> str | None:
        return self.inner.unsupported_reason(self.shaped(train))

    def grid(self, train: Any) -> list[Params]:
        return self.marked(self.inner.grid(self.shaped(train)))

    def notes(self, train: Any) -> list[str]:
        return self.inner.notes(self.shaped(train))

    def initial_candidates(self, grid: Sequence[Params], train: Any) -> list[Params]:
        return self.marked(self.inner.initial_candidates(self.unmarked(grid), self.shaped(train)))

    def needs_separable_classes(self, train: Any) -> bool:
        return self.inner.needs_separable_classes(self.shaped(train))

    def widen(self, grid: Sequence[Params], best: Params, train: Any) -> list[Params]:
        *known, best = self.unmarked([*grid, best])
        return self.marked(self.inner.widen(known, best, self.shaped(train)))

    def remedies(self, best: Params, train: Any) -> list[Remedy]:
        return self.inner.remedies(self.unmarked([best])[0], self.shaped(train))

    def cheaper_params(self, params: Params) -> Params:
        return self.inner.cheaper_params(self.unmarked([params])[0]) | self.mark

    def for_more_rows(self, params: Params, factor: float) -> Params:
        return self.inner.for_more_rows(self.unmarked([params])[0], factor) | self.mark

    def estimated_cost(self, train: Any, grid: Sequence[Params]) -> float:
        return self.inner.estimated_cost(self.shaped(train), self.unmarked(grid))
