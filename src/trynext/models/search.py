"""Trying a grid against CV rows, and what a family may offer to make that cheaper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trynext.contracts.arrays import Array
from trynext.contracts.learner import Learner, Model, Params
from trynext.contracts.rows import Rows

# Candidates are scored on this many training rows at most. Every prefix is a fair subset.
SCORED_ROWS = 20_000


@dataclass(frozen=True)
class Trial:
    """A fitted candidate. Fitting `params` on the same rows gives `model` again, but for calibration."""

    asked: Params  # the point of the grid
    params: Params  # the same, with anything that was settled on CV rows
    model: Model
    train_predictions: Array  # of a prefix of the training rows
    cv_predictions: Array
    optimism: float = 0.0  # the mean log loss that was saved by calibrating on the very rows that score it


def fit_and_predict(learner: Learner, train: Rows, cv: Rows, grid: Sequence[Params]) -> Iterator[Trial]:
    models = learner.fit(train, grid, [len(train)])[0]
    predict_each = type(models[0]).predict_each
    predictions = predict_each(models, train[:SCORED_ROWS]), predict_each(models, cv)
    return map(Trial, grid, grid, models, *predictions)


class CostlyLearner(Learner):
    """A family whose candidates share little work, so that it matters which of them are fitted."""

    # How many times the leader's loss it may have on a sample, and yet matter on all rows.
    catch_up = 1.3

    def trials(self, train: Rows, cv: Rows, grid: Sequence[Params]) -> Iterator[Trial]:
        return fit_and_predict(self, train, cv, grid)

    def scouts(self, grid: Sequence[Params], train: Rows) -> list[Params]:
        """The few candidates that stand for the family when it competes with others, if any."""
        return list(grid)

    def is_longshot(self, train: Rows) -> bool:
        """Whether, beside other families, it repays its cost only if the classes are nearly separable."""
        return False

    def quick(self, params: Params) -> Params:
        """A candidate that behaves like `params`, costs less, and suits any number of rows."""
        return params


def trials(learner: Learner, train: Rows, cv: Rows, grid: Sequence[Params]) -> Iterator[Trial]:
    """Each candidate of `grid`, fitted on all of `train`."""
    if isinstance(learner, CostlyLearner):
        return learner.trials(train, cv, grid)
    return fit_and_predict(learner, train, cv, grid)


def scouts(learner: Learner, grid: Sequence[Params], train: Rows) -> list[Params]:
    return learner.scouts(grid, train) if isinstance(learner, CostlyLearner) else list(grid)


def quick(learner: Learner, params: Params) -> Params:
    return learner.quick(params) if isinstance(learner, CostlyLearner) else params


def catch_up(learner: Learner) -> float:
    return learner.catch_up if isinstance(learner, CostlyLearner) else CostlyLearner.catch_up


def times(value: float, *factors: float) -> list[float]:
    """Multiples of `value`, rounded for people to read."""
    return [float(f"{value * factor:.3g}") for factor in factors]


def beyond_edge(grid: Sequence[Params], best: Params, key: str, factor: float) -> list[float]:
    """The next value of `key` outward, if `best` holds the least or greatest of several positive ones."""
    values = sorted({params[key] for params in grid if key in params})
    if len(values) < 2 or key not in best:
        return []
    if best[key] == values[-1]:
        return times(values[-1], factor)
    return times(values[0], 1 / factor) if best[key] == values[0] > 0 else []
