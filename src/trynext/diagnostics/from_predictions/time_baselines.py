"""Naive forecasts that a user would try: each entity's mean, its last value, and its value a season ago.

Each is made from the rows that the model was trained on, so that it knows no more than the model did.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.diagnostics.from_predictions.entities import entity_codes, find_entity, means_by, targets
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import periods
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds.verdict import TimeLimits

Rule = Literal["mean", "last", "season", "previous"]
DAY = 86_400
CALENDAR = {"day": DAY, "week": 7 * DAY, "year": 365 * DAY}
# A column of numbers has no calendar, so its seasons are counted in steps: quarters, days, months and so on.
STEPS = {f"{count} steps": count for count in (4, 7, 12, 24, 52)}


@dataclass(frozen=True)
class NaiveForecast:
    rule: Rule
    season: str  # a key of CALENDAR or STEPS, for that rule
    evaluation: Evaluation
    gain: Estimate  # over the model


@dataclass(frozen=True)
class TimeBaselines:
    entity: tuple[str, ...]  # the columns that name one; none for a single series
    forecasts: tuple[NaiveForecast, ...]  # the best first
    previous: NaiveForecast  # the value just before each row, which the model did not know
    is_date: bool

    @property
    def best(self) -> NaiveForecast:
        return self.forecasts[0]


class _History:
    """Each entity's mean target at each of its times."""

    def __init__(self, entity: Array, clock: Array, y: Array) -> None:
        self.times, step = np.unique(clock, return_inverse=True)
        self.cells, cell = np.unique(entity * len(self.times) + step, return_inverse=True)
        self.values = means_by(cell, y, len(self.cells))

    def latest(self, entity: Array, until: Array, since: Array | float = -np.inf) -> tuple[Array, Array]:
        """The newest value from `since` to before `until`, and whether there is one."""
        count = len(self.times)
        found = np.searchsorted(self.cells, entity * count + np.searchsorted(self.times, until)) - 1
        cell = self.cells[found]
        return self.values[found], (found >= 0) & (cell // count == entity) & (
            self.times[cell % count] >= since
        )


def _forecasts(
    train: Dataset, later: Dataset, columns: Sequence[str], is_date: bool
) -> Iterator[tuple[Rule, str, Array]]:
    """Where a rule has no value to go by, it gives the entity's mean."""
    rows, known = train.joined(later), len(train)
    assert rows.time is not None
    times, step = np.unique(rows.time, return_inverse=True)
    clock, spacing = (rows.time, float(np.median(np.diff(times)))) if is_date else (step, 1.0)
    entity, y = entity_codes(rows, columns), targets(rows)
    who, when = entity[known:], clock[known:]
    # Classes are shrunk by one average row, as log loss punishes certainty without limit.
    mean = means_by(entity[:known], y[:known], entity.max() + 1, prior=float(bool(rows.classes)))[who]

    def filled(values: Array, found: Array) -> Array:
        values = (values + mean) / 2 if rows.classes else values
        return np.where(found[:, None], values, mean)

    past = _History(entity[:known], clock[:known], y[:known])
    yield "mean", "", mean
    yield "last", "", filled(*past.latest(who, when))
    yield "previous", "", filled(*_History(entity, clock, y).latest(who, when))
    for season, length in (CALENDAR if is_date else STEPS).items():
        if length >= 2 * spacing:
            seasons_back = np.maximum(np.ceil((when - past.times[-1] - spacing / 2) / length), 1)
            then = when - seasons_back * length
            values, found = past.latest(who, then + spacing / 2, then - spacing / 2)
            if found.mean() >= TimeLimits.LEAST_MATCHED:
                yield "season", season, filled(values, found)


def time_baselines(
    folds: Sequence[tuple[Dataset, Dataset]], model: Evaluation, time_column: str, is_date: bool
) -> TimeBaselines:
    """`folds` holds training rows and later rows. The later rows of all, in order, are those of `model`."""
    entity = find_entity(folds[0][0].without([time_column]))
    made = [
        {(rule, season): values for rule, season, values in _forecasts(*fold, entity, is_date)}
        for fold in folds
    ]
    # Without an entity, the mean is the constant that every run is compared with.
    keys = [key for key in made[0] if entity or key[0] != "mean"]

    def scored(rule: Rule, season: str) -> NaiveForecast:
        values = np.concatenate([each.get((rule, season), each["mean", ""]) for each in made])
        naive = replace(model, predictions=values if model.classes else values[:, 0], predict=None)
        gain = model.metric.gain(naive.score(), model.score(), periods(model.group), len(keys) - 1)
        return NaiveForecast(rule, season, naive, gain)

    best: dict[Rule, NaiveForecast] = {}
    for each in sorted((scored(*key) for key in keys), key=lambda each: -each.gain.value):
        # A count of steps is taken for a season only if it does better than the last value.
        if each.rule != "season" or is_date or "last" not in best:
            best.setdefault(each.rule, each)
    previous = best.pop("previous")
    return TimeBaselines(entity, tuple(best.values()), previous, is_date)
