"""A stream of labelled rows through a saved model: what was learned, what it cost and what was skipped."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import ColumnFormat, Table
from trynext.data.target import Target
from trynext.errors import InputError
from trynext.formatting import counted, number
from trynext.models.log_target import LogTargetModel
from trynext.models.online.rate_search import RATES, Examples, RateSearch, can_continue
from trynext.tasks.supervised.predictor import SupervisedPredictor

# The window of the running cost starts at this many rows, and doubles after every so many points.
FIRST_WINDOW, POINTS_PER_WIDTH = 100, 50
MOST_NOTES = 8  # of the reader's, which describe malformed rows
BLOCKS_AHEAD = 24  # about two of the reader's chunks


class RunningCost:
    """The course's plot for stochastic descent: the mean cost over each window of rows."""

    def __init__(self) -> None:
        self.ends = [FIRST_WINDOW]  # of each window; the last is still open
        self.sums = np.zeros((1, 3))
        self.rows = 0

    def add(self, costs: Array) -> None:
        while costs.size:
            if self.rows == self.ends[-1]:
                self.ends.append(self.rows + FIRST_WINDOW * 2 ** (len(self.ends) // POINTS_PER_WIDTH))
                self.sums = np.vstack([self.sums, np.zeros(3)])
            room = self.ends[-1] - self.rows
            inside, costs = costs[:, :room], costs[:, room:]
            self.sums[-1] += inside.sum(axis=1)
            self.rows += inside.shape[1]

    def points(self) -> tuple[Array, Array]:
        """The rows seen by the end of each window, and [3, windows] means."""
        ends = np.minimum(self.ends, self.rows)
        return ends, self.sums.T / np.diff(ends, prepend=0)

    def means(self, since: int = 0) -> list[float]:
        """Over the windows that end after that many rows."""
        ends = np.minimum(self.ends, self.rows)
        recent = ends > since
        return (self.sums[recent].sum(axis=0) / np.diff(ends, prepend=0)[recent].sum()).tolist()


@dataclass(frozen=True)
class UpdateState:
    predictor: SupervisedPredictor
    metrics: dict[str, float]
    curve: dict[str, Array]  # the rows seen by the end of each window, and means over it
    summary: str
    remarks: tuple[str, ...]


class _Block(NamedTuple):
    rows: Features
    examples: Examples
    oddities: dict[str, int]
    skipped: dict[str, int]


def _catch_up(pending: deque[Future[None]], most: int) -> None:
    """Wait until no more than `most` are pending, and raise the error of any that has failed."""
    while pending and (len(pending) > most or pending[0].done()):
        pending.popleft().result()


class Update:
    def __init__(self, predictor: object, rate: float | None = None) -> None:
        if not isinstance(predictor, SupervisedPredictor) or not can_continue(predictor.model):
            raise InputError(
                "Only a linear, logistic or network model can go on learning row by row, and this run holds"
                " another kind. Run again with model=linear, model=logistic or model=neural_network."
            )
        self.predictor, self.search = (
            predictor,
            RateSearch(predictor.model, RATES if rate is None else [rate]),
        )
        self.target = Target(predictor.target, predictor.encoder.schema.classes)
        self.cost = RunningCost()
        self.skipped: Counter[str] = Counter()
        self.oddities: Counter[str] = Counter()
        self.notes: list[str] = []
        self.latest: UpdateState | None = None  # replaced whole, so that any thread may read it

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return *self.predictor.formats, self.predictor.target

    def learn(self, chunks: Iterable[Table]) -> None:
        """Reading, encoding and learning overlap. However it ends, the rows that were read are learned."""
        step, pending = self.search.block_rows, deque[Future[None]]()
        with ThreadPoolExecutor(1) as encoding, ThreadPoolExecutor(1) as learning:
            for chunk in chunks:
                for start in range(0, len(chunk), step):
                    block = encoding.submit(self._encoded, chunk.take(slice(start, start + step)))
                    pending.append(learning.submit(self._learn, block))
                    _catch_up(pending, BLOCKS_AHEAD)
                pending.append(learning.submit(self._take_stock, chunk.skipped, chunk.notes))
                _catch_up(pending, BLOCKS_AHEAD)
            _catch_up(pending, 0)

    def _encoded(self, table: Table) -> _Block:
        y, known = self.target.encode(table)
        if isinstance(model := self.predictor.model, LogTargetModel):
            known &= y + model.scale.shift > 0
        name, blank = self.predictor.target.name, table[self.predictor.target.name].blank
        rows = self.predictor.encoder.encode(table, y)
        rows = rows if known.all() else rows[np.flatnonzero(known)]
        skipped = {
            f"with a blank {name!r}": int(blank.sum()),
            f"with a value of {name!r} that the model cannot predict": int((~known & ~blank).sum()),
        }
        return _Block(rows, self.search.examples(rows), self.predictor.encoder.oddities(rows), skipped)

    def _learn(self, block: Future[_Block]) -> None:
        rows, examples, oddities, skipped = block.result()
        costs = self.search.learn(examples)
        if (absurd := np.isnan(costs[0])).any():
            costs, oddities = costs[:, ~absurd], self.predictor.encoder.oddities(rows[~absurd])
            skipped["with numbers too large to compute with"] = int(absurd.sum())
        self.cost.add(costs)
        self.oddities.update(oddities)
        self.skipped += Counter(skipped)

    def _take_stock(self, malformed: int, notes: tuple[str, ...]) -> None:
        self.skipped = Counter(malformed=malformed) + self.skipped
        self.notes += notes[: MOST_NOTES - len(self.notes)]
        if self.cost.rows:
            self.latest = self._progress()

    def skips(self) -> Iterator[str]:
        if self.skipped:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in self.skipped.items())
            yield f"Skipped {counted(self.skipped.total(), 'row')}: {causes}."
        yield from self.notes

    def _progress(self) -> UpdateState:
        rows = self.cost.rows
        (cost, original, _), (recent, recent_original, _) = self.cost.means(), self.cost.means(rows * 9 // 10)
        summary = (
            f"Learned from {counted(rows, 'row')}, predicting each first. The mean cost was {number(cost)},"
            f" against {number(original)} for the original model; over the last tenth, {number(recent)}"
            f" against {number(recent_original)}."
        )
        oddities = (f"{counted(count, 'row')} {oddity}." for oddity, count in self.oddities.items())
        costs = {"cost": cost, "original_cost": original}
        costs |= {"recent_cost": recent, "recent_original_cost": recent_original}
        ends, means = self.cost.points()
        return UpdateState(
            replace(self.predictor, model=self.search.model, intervals=None),
            {"rows": rows, "skipped": self.skipped.total(), **costs},
            {"rows": ends, **dict(zip(("cost", "original_cost", "rate"), means, strict=True))},
            summary,
            (*self.skips(), *oddities),
        )
