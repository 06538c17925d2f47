"""Any regression learner, fitted to the logarithm of the target and judged in the target's own units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import ColumnFormat
from trynext.evaluation.metrics import objective_of
from trynext.models.learner import SCORED_ROWS, Learner, Model, Params, Trial, predict_all
from trynext.models.wrapper import LearnerWrapper
from trynext.persistence.stored import Stored
from trynext.settings import Settings

MARK = {"target": "log"}
# exp() would take a stray row far beyond the largest training target, so predictions stop at a multiple of
# it: its ratio to the fifth largest, which grows with the tail, and at least these.
HEADROOM, HEADROOM_OVER_TIME = 1.25, 3.0


def log_may_help(train: Features) -> bool:
    """Whether the target is a quantity that is never negative and has a long upper tail."""
    y = train.y
    if train.schema.classes or y.min() < 0 or y.min() == y.max():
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

    def forward(self, rows: Features) -> Features:
        return rows.with_target(np.log(np.maximum(rows.y + self.shift, 1e-12 * np.exp(self.ceiling))))

    def back(self, z: Array) -> Array:
        return self.factor * np.exp(np.minimum(z, self.ceiling)) - self.shift

    def covering(self, z: float) -> "LogScale":
        """With room for a target whose logarithm is `z`."""
        return replace(self, ceiling=max(self.ceiling, z + float(np.log(HEADROOM))))

    def unbiased(self, y: Array, z: Array, weight: Array | None = None) -> "LogScale":
        """exp(mean of logs) lies below the mean, so scale it until predictions and targets have one sum."""
        wanted, found = (np.average(each + self.shift, weights=weight) for each in (y, self.back(z)))
        return replace(self, factor=float(wanted / found))


@dataclass(frozen=True)
class LogTargetModel(Model):
    inner: Model
    scale: LogScale

    def predict(self, rows: Features) -> Array:
        return self.scale.back(self.inner.predict(rows))

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        return self.inner.source_formats()


class LogTarget(LearnerWrapper):
    mark = MARK

    def __init__(self, inner: Learner, settings: Settings) -> None:
        super().__init__(inner, settings)

        self.median = objective_of(settings).centre is np.median  # exp() keeps a median, and not a mean
        self.headroom = HEADROOM if settings.split.time is None else HEADROOM_OVER_TIME

    def unsupported_reason(self, train: Features) -> str | None:
        if train.schema.classes or train.y.min() < 0:
            return "Only a numeric target without negative values has a logarithm. Set select.target=raw."

        return self.inner.unsupported_reason(train)

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        scale = LogScale.of(train.y, self.headroom)
        fitted = self.inner.fit(scale.forward(train), self.unmarked(grid), sizes)
        wrapped: list[list[Model]] = []
        for size, models in zip(sizes, fitted, strict=True):
            seen = train[: min(size, SCORED_ROWS)]
            pairs = zip(models, predict_all(models, seen), strict=True)
            wrapped.append([self._wrapped(model, scale, seen, z) for model, z in pairs])
        return wrapped

    def trials(self, train: Features, cv: Features, grid: Sequence[Params]) -> Iterator[Trial]:
        scale = LogScale.of(train.y, self.headroom)
        for trial in self.inner.trials(scale.forward(train), scale.forward(cv), self.unmarked(grid)):
            z = trial.train_predictions
            model = self._wrapped(trial.model, scale, train[: min(len(z), SCORED_ROWS)], z[:SCORED_ROWS])
            asked, params = self.marked([trial.asked, trial.params])
            yield Trial(asked, params, model, model.scale.back(z), model.scale.back(trial.cv_predictions))

    def _wrapped(self, model: Model, scale: LogScale, seen: Features, z: Array) -> LogTargetModel:
        return LogTargetModel(model, scale if self.median else scale.unbiased(seen.y, z, seen.data.weight))
