"""The interface of every learner: a whole grid over nested training sizes in one call."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from trynext.arrays import Array
from trynext.data.dataset import RowSet
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.data.table import ColumnFormat
from trynext.persistence.stored import Stored
from trynext.settings import Settings

# One point of a grid, such as {"degree": 2, "lambda": 0.1}. The values are JSON values.
Params = dict[str, Any]
Data = TypeVar("Data", bound=RowSet)

# Candidates are scored on this many training rows at most. Every prefix is a representative subset.
SCORED_ROWS = 20_000


class Model(Stored, ABC):
    """A fitted hypothesis. As a frozen dataclass of numbers, text and arrays, it can be saved."""

    @abstractmethod
    def predict(self, rows: Any, /) -> Array:
        """[m] values or [m, classes] probabilities; without a target, each row's loss."""

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: Any, /) -> Iterator[Array]:
        """Predictions of models from one `fit` call. Families that can share the work override this."""
        return (model.predict(rows) for model in models)

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        """The user's own columns that it reads, beside their features."""
        return ()


def predict_all(models: Sequence[Model], rows: RowSet) -> Iterator[Array]:
    """Each model's predictions, with shared work where they are of one kind."""
    kinds = {type(model) for model in models}
    return (kinds.pop() if len(kinds) == 1 else Model).predict_each(models, rows)


@dataclass(frozen=True)
class Candidate(Stored):
    """A point of a family's grid, with its train and CV scores."""

    model: str
    params: dict[str, Any]
    train: float
    cv: float


@dataclass(frozen=True)
class Remedy(Stored):
    """A change of settings worth measuring: what to call it, and the keys that make it."""

    action: str
    overrides: dict[str, Any]
    # How many changes it was picked from. None is one of the remedies that are tried together.
    tries: int | None = None


@dataclass(frozen=True)
class Trial:
    """A fitted candidate. Fitting `params` on the same rows gives `model` again, but for calibration."""

    asked: Params  # the point of the grid
    params: Params  # the same, with anything that was settled on CV rows
    model: Model
    train_predictions: Array  # of a prefix of the training rows
    cv_predictions: Array
    optimism: float = 0.0  # the mean log loss that was saved by calibrating on the very rows that score it


class Learner(ABC, Generic[Data]):
    """A family of models, built as `Learner(settings, **options)` from its file in conf/model/.

    Only `fit` must be written. The rest tells the search and the diagnostics how to spend their budgets.
    """

    tasks: tuple[str, ...] = ("regression", "classification")
    # False where each candidate costs a fit of its own, so that it matters which of them are fitted.
    shares_work = True
    # How many times the leader's loss it may have on a subsample, and yet matter on all rows.
    subsample_tolerance = 1.3
    # Whether its cost would lose its meaning on the target's logarithm.
    needs_raw_target = False
    # Whether its models read the user's own cells, which a streamed run must then keep beside the features.
    reads_cells = False
    # Whether it has `fit_source`, and so runs on every engine.
    streams = False
    # Whether `fit` stops early on held-out rows, which `continue_fit` cannot.
    stops_early = False
    # Whether its fits vary so much that an average of several beats one, as those of trees and networks do.
    varies_with_seed = False
    # The training rows on which `trials` predicts.
    scored_rows: int | None = SCORED_ROWS

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, train: Data, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        """`result[i][j]` is `grid[j]` fitted on the first `sizes[i]` rows. Sizes ascend.

        A prefix may lack a class. Nothing but `train` is seen, and the same call gives the same models.
        """

    def fit_one(self, train: Data, params: Params) -> Model:
        return self.fit(train, [params], [len(train)])[0][0]

    def trials(self, train: Data, cv: Data, grid: Sequence[Params]) -> Iterator[Trial]:
        """Each candidate of `grid`, fitted on all of `train`, with its predictions."""
        models = self.fit(train, grid, [len(train)])[0]
        return map(
            Trial, grid, grid, models, predict_all(models, train[: self.scored_rows]), predict_all(models, cv)
        )

    def unsupported_reason(self, train: Data) -> str | None:
        """Why this family cannot be fitted to these rows, with the remedy; None if it can."""
        return None

    def grid(self, train: Data) -> list[Params]:
        """The candidates that the settings ask for and these rows allow."""
        return [{}]

    def notes(self, train: Data) -> list[str]:
        """What the user should know of the grid for these rows, such as what it leaves out and why."""
        return []

    def initial_candidates(self, grid: Sequence[Params], train: Data) -> list[Params]:
        """The few candidates that stand for the family when it competes with others, if any."""
        return list(grid)

    def needs_separable_classes(self, train: Data) -> bool:
        """Whether, beside other families, it repays its cost only if the classes are nearly separable."""
        return False

    def widen(self, grid: Sequence[Params], best: Params, train: Data) -> list[Params]:
        """Further candidates, if `best` lies at an edge of `grid`."""
        return []

    def remedies(self, best: Params, train: Data) -> list[Remedy]:
        """Changes within this family that might beat `best`."""
        return []

    def cheaper_params(self, params: Params) -> Params:
        """A candidate that behaves like `params`, costs less, and suits any number of rows."""
        return params

    def for_more_rows(self, params: Params, factor: float) -> Params:
        """The candidate for `factor` times the rows on which `params` were settled."""
        return params

    def estimated_cost(self, train: Data, grid: Sequence[Params]) -> float:
        """The rough cost of fitting `grid`, from shapes alone. A unit is about a second of one core."""
        return 1e-5 * len(train) * len(grid)

    def fit_source(
        self,
        train: Source[Features],
        grid: Sequence[Params],
        sizes: Sequence[int],
        start: Model | None = None,
    ) -> list[list[Model]]:
        """`fit` by sums over rows, which may be in memory, on disk or on a cluster.

        `start` is this family's model of a sample of the rows. It may save passes, and changes the
        answer by no more than the solver's tolerance.
        """
        raise TypeError(f"{type(self).__name__} needs its rows in memory.")

    def continue_fit(self, model: Any, train: Source[Features], params: Params, passes: int) -> Model:
        """`model`, carried on over more rows than it was fitted on. An exact solver ignores `passes`."""
        return self.fit_source(train, [params], [len(train)], model)[0][0]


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
