"""Any regression learner, fitted to the logarithm of the target and judged in the target's own units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.learner import Learner, Model, Params, Remedy
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.contracts.stored import Stored
from trynext.contracts.table import ColumnFormat
from trynext.models import search
from trynext.models.search import SCORED_ROWS, CostlyLearner, Trial

MARK = {"target": "log"}
# exp() would take a stray row far beyond the largest training target, so predictions stop at a multiple of
# it: its ratio to the fifth largest, which grows with the tail, and at least these.
HEADROOM, HEADROOM_OVER_TIME = 1.25, 3.0


def log_may_help(train: Rows) -> bool:
    """Whether the target is a quantity that is never negative and has a long upper tail."""
    y = train.y
    if train.layout.classes or y.min() < 0 or y.min() == y.max():
        return False
    return bool(np.mean(((y - y.mean()) / y.std()) ** 3) > 0.75)


@dataclass(frozen=True)
class LogScale(Stored):
    """z = log(y + shift), and back."""

    shift: float
    ceiling: float
    factor: float = 1.0

    @classmethod
    def of(cls, y: Array, headroom: float) -> "LogScale":
        positive = y[y > 0]
        shift = (
            0.0 if len(positive) == len(y) else float(np.quantile(positive, 0.1)) if len(positive) else 1.0
        )
        top = np.sort(y)[-5:] + shift
        return cls(shift, float(np.log(top[-1] * max(headroom, top[-1] / top[0]))))

    def forward(self, rows: Rows) -> Rows:
        return rows.with_target(np.log(np.maximum(rows.y + self.shift, 1e-12 * np.exp(self.ceiling))))

    def back(self, z: Array) -> Array:
        return self.factor * np.exp(np.minimum(z, self.ceiling)) - self.shift

    def covering(self, z: float) -> "LogScale":
        """With room for a target whose logarithm is `z`."""
        return replace(self, ceiling=max(self.ceiling, z + float(np.log(HEADROOM))))

    def unbiased(self, y: Array, z: Array) -> "LogScale":
        """exp(mean of logs) lies below the mean, so scale it until predictions and targets have one sum."""
        return replace(self, factor=float((y + self.shift).sum() / (self.back(z) + self.shift).sum()))


@dataclass(frozen=True)
class LogTargetModel(Model):
    inner: Model
    scale: LogScale

    def predict(self, rows: Rows) -> Array:
        return self.scale.back(self.inner.predict(rows))

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        return self.inner.source_formats()

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        shown = self.inner.exhibits(self.scale.forward(rows))
        return tuple(replace(exhibit, title=f"{exhibit.title} (log target)") for exhibit in shown)


def _plain(params: Params) -> Params:
    return {key: value for key, value in params.items() if key not in MARK}


def _marked(grid: Sequence[Params]) -> list[Params]:
    return [{**params, **MARK} for params in grid]


class LogTarget(CostlyLearner):
    def __init__(self, inner: Learner, settings: Settings) -> None:
        self.inner = inner
        self.asked = settings.select.target == "log"
        self.median = settings.metric == "mae"  # which is what MAE rewards
        self.headroom = HEADROOM if settings.split.time is None else HEADROOM_OVER_TIME
        self.catch_up = search.catch_up(inner)

    def objection(self, train: Rows) -> str | None:
        if train.layout.classes or train.y.min() < 0:
            return "Only a numeric target without negative values has a logarithm. Set select.target=raw."
        if self.inner.needs_raw_target and not self.asked:
            return "Its objective is for the target itself, and was not tried on the logarithm."
        return self.inner.objection(train)

    def grid(self, train: Rows) -> list[Params]:
        return _marked(self.inner.grid(train))

    def widen(self, grid: Sequence[Params], best: Params, train: Rows) -> list[Params]:
        return _marked(self.inner.widen([*map(_plain, grid)], _plain(best), train))

    def remedies(self, best: Params, train: Rows) -> list[Remedy]:
        return self.inner.remedies(_plain(best), train)

    def scouts(self, grid: Sequence[Params], train: Rows) -> list[Params]:
        return _marked(search.scouts(self.inner, [*map(_plain, grid)], train))

    def quick(self, params: Params) -> Params:
        return {**search.quick(self.inner, _plain(params)), **MARK}

    def remarks(self, train: Rows) -> list[str]:
        return self.inner.remarks(train)

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        return self.inner.work(train, [*map(_plain, grid)])

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        scale = LogScale.of(train.y, self.headroom)
        fitted = self.inner.fit(scale.forward(train), [*map(_plain, grid)], sizes)
        wrapped: list[list[Model]] = []
        for size, models in zip(sizes, fitted, strict=True):
            seen = train[: min(size, SCORED_ROWS)]
            pairs = zip(models, type(models[0]).predict_each(models, seen), strict=True)
            wrapped.append([self._wrapped(model, scale, seen.y, z) for model, z in pairs])
        return wrapped

    def trials(self, train: Rows, cv: Rows, grid: Sequence[Params]) -> Iterator[Trial]:
        scale = LogScale.of(train.y, self.headroom)
        for trial in search.trials(self.inner, scale.forward(train), scale.forward(cv), [*map(_plain, grid)]):
            z = trial.train_predictions
            model = self._wrapped(trial.model, scale, train.y[: len(z)][:SCORED_ROWS], z[:SCORED_ROWS])
            asked, params = _marked([trial.asked, trial.params])
            yield Trial(asked, params, model, model.scale.back(z), model.scale.back(trial.cv_predictions))

    def _wrapped(self, model: Model, scale: LogScale, y: Array, z: Array) -> LogTargetModel:
        return LogTargetModel(model, scale if self.median else scale.unbiased(y, z))
