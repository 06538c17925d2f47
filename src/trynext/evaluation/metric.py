"""What a metric is. Everything that depends on which one is in use is a field here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.evaluation.intervals import paired_gain
from trynext.evaluation.scores import Estimate, Score, mean, root
from trynext.settings.decision import Decision


@dataclass(frozen=True)
class Objective:
    """What regression learners minimise on a metric's behalf: the mean of |error| ** power."""

    power: int
    centre: Callable[[Array], Any]  # the constant that minimises it
    lightgbm: str

    def __call__(self, errors: Array) -> Array:
        return np.abs(errors) ** self.power

    def constant(self, y: Array, weight: Array | None = None) -> float:
        """`centre`, of rows that may have weights."""
        if weight is None:
            return float(self.centre(y))
        if self.power == 2:
            return float(np.average(y, weights=weight))
        return float(np.quantile(y, 0.5, weights=weight, method="inverted_cdf"))

    def norm(self, y: Array, predicted: Array, weight: Array | None = None) -> Score:
        """In the target's own units."""
        return root(mean(self(predicted - y), weight), self.power)


SQUARED = Objective(2, np.mean, "l2")
ABSOLUTE = Objective(1, np.median, "l1")


def decide(probabilities: Array, threshold: float = 0.5) -> Array:
    """Each row's predicted class. The threshold applies to two classes only."""
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] >= threshold).astype(np.int64)
    return probabilities.argmax(axis=1)


def flags(probabilities: Array, threshold: float) -> Array:
    """[m, classes]: True at each row's predicted class."""
    return decide(probabilities, threshold)[:, None] == np.arange(probabilities.shape[1])


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A score of predictions: [m] values, or [m, classes] probabilities whose last class of two is positive.

    `row_loss(y, predicted)` gives each row's loss, which is never negative. Unless `aggregate` is given,
    the score is their mean.
    """

    name: str
    task: str  # "regression" or "classification"; other tasks have kinds of their own
    row_loss: Callable[[Array, Array], Array]
    label: str = ""
    aggregate: Callable[[Array, Array, Array | None], Score] | None = None  # of (y, predicted, weight)
    higher_is_better: bool = False  # then 1 is perfect, where otherwise 0 is
    is_share: bool = False  # whether it lies between 0 and 1
    objective: Objective = SQUARED
    row_loss_label: str = ""
    row_signal: Callable[[Array], Array] = np.asarray  # a lighter-tailed form of the row losses, to test
    # Whether it scores decisions. Its functions then get `flags` in place of probabilities.
    uses_threshold: bool = False
    best_threshold: Literal["f1", "even"] | None = None  # the threshold that serves it, if one does
    ranks: bool = False  # whether it scores an ordering of the rows, and so needs two classes among them
    rewards_certainty: bool = False  # whether, without a mistake among the rows, surer is always better
    complement_label: str = ""  # of 1 minus the score, where that is the more familiar figure
    decision: Decision | None = None  # the one that it scores, and that then sets the threshold
    # A steadier loss for choices to go by, of (y, predicted, threshold, weight).
    smoothed: Callable[[Array, Array, float, Array | None], Score] | None = None

    def __post_init__(self) -> None:
        if self.higher_is_better and self.aggregate is None:
            raise InputError(
                f"The metric {self.name!r} is a mean of losses, so lower is better. Remove higher_is_better,"
                " or give it an `aggregate`."
            )
        object.__setattr__(self, "label", self.label or self.name.replace("_", " "))
        object.__setattr__(self, "row_loss_label", self.row_loss_label or self.label)

    @property
    def is_plain(self) -> bool:
        """Whether a reader can picture a gain in it."""
        return self.task == "regression" or self.uses_threshold or self.decision is not None

    @property
    def highest(self) -> float:
        return 1.0 if self.is_share or self.higher_is_better else math.inf

    def _scored(self, predicted: Array, threshold: float) -> Array:
        return flags(predicted, threshold) if self.uses_threshold else predicted

    def losses(self, y: Array, predicted: Array, threshold: float = 0.5) -> Array:
        losses = np.asarray(self.row_loss(y, self._scored(predicted, threshold)), np.float64)
        if losses.shape != y.shape:
            raise InputError(
                f"The row_loss of {self.name!r} gave shape {losses.shape} for {len(y):,} rows."
                " Return one loss for each row."
            )
        return losses

    def __call__(
        self, y: Array, predicted: Array, threshold: float = 0.5, weight: Array | None = None
    ) -> Score:
        if self.aggregate is None:
            return mean(self.losses(y, predicted, threshold), weight)
        return self.aggregate(y, self._scored(predicted, threshold), weight)

    def loss(self, value: float) -> float:
        """The value on a scale where lower is better and 0 is perfect. It is its own inverse."""
        return 1 - value if self.higher_is_better else value

    def sort_key(self, value: float) -> float:
        """Best first, and a missing score last."""
        return math.inf if math.isnan(value) else self.loss(value)

    def gain(self, new: Score, old: Score, group: Array, tries: int = 1) -> Estimate:
        """How much better `new` is than `old` on the same rows: a paired interval, clipped to the range."""
        gain = paired_gain(new, old, group, self.higher_is_better, tries)
        if not self.is_share:
            return gain
        room = self.loss(old.value)
        return Estimate(gain.value, max(gain.low, room - 1), min(gain.high, room))
