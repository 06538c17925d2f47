"""The interface of every supervised learner: a whole grid over nested training sizes in one call."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.rows import Rows
from trynext.contracts.stored import Stored
from trynext.contracts.table import ColumnFormat

# One point of a grid, such as {"degree": 2, "lambda": 0.1}. The values are JSON values.
Params = dict[str, Any]


class Model(Stored, ABC):
    """A fitted hypothesis."""

    @abstractmethod
    def predict(self, rows: Rows) -> Array:
        """[m] values, or [m, classes] probabilities."""

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: Rows) -> Iterator[Array]:
        """Predictions of models from one `fit` call. Families that can share the work override this."""
        return (model.predict(rows) for model in models)

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        """What this model can show of itself, such as its weights or its cost per iteration."""
        return ()

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        """The columns that it reads from `Rows.source`."""
        return ()


@dataclass(frozen=True)
class Remedy:
    """A change of settings worth measuring: what to call it, and the keys that make it."""

    action: str
    overrides: dict[str, Any]
    planned: bool = False  # the user's settings ask for this comparison, so it is not one of many tries


class Learner(ABC):
    """A family of models, built as `Learner(settings, **options)` from its file in conf/model/."""

    tasks: ClassVar[tuple[str, ...]] = ("regression", "classification")

    @property
    def needs_raw_target(self) -> bool:
        """Whether its cost would lose its meaning on the target's logarithm."""
        return False

    def objection(self, train: Rows) -> str | None:
        """Why this family cannot be fitted to these rows, with the remedy; None if it can."""
        return None

    @abstractmethod
    def grid(self, train: Rows) -> list[Params]:
        """The candidates that the settings ask for and these rows allow."""

    def remarks(self, train: Rows) -> list[str]:
        """What the user should know of the grid for these rows, such as what it leaves out and why."""
        return []

    def widen(self, grid: Sequence[Params], best: Params, train: Rows) -> list[Params]:
        """Further candidates, if `best` lies at an edge of `grid`."""
        return []

    def remedies(self, best: Params, train: Rows) -> list[Remedy]:
        """Changes within this family that might beat `best`."""
        return []

    @abstractmethod
    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        """The rough cost of fitting `grid`, from shapes alone. A unit is about a second of one core."""

    @abstractmethod
    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        """`result[i][j]` is `grid[j]` fitted on the first `sizes[i]` rows. Sizes ascend.

        A prefix may lack a class. Nothing but `train` is seen, and the same call gives the same models.
        Raises `InputError` if it cannot fit a size, and a learning curve then leaves that size out.
        """

    def fit_one(self, train: Rows, params: Params) -> Model:
        return self.fit(train, [params], [len(train)])[0][0]
