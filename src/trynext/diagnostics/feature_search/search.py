"""The search for features: take the best candidate, allow for it, and look again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Table
from trynext.diagnostics.feature_search import arithmetic, categorical
from trynext.diagnostics.feature_search.arithmetic import Scored, TermScorer
from trynext.diagnostics.feature_search.categorical import Grouping
from trynext.diagnostics.feature_search.columns import Columns, codes_of
from trynext.diagnostics.feature_search.derived import group_atoms, row_atoms
from trynext.diagnostics.feature_search.screen import ALONE, Response, Screen, ramps
from trynext.diagnostics.feature_search.terms import Atom, Chain, Term, spellings
from trynext.evaluation.evaluation import Evaluation
from trynext.features.encoder import Encoder
from trynext.numerics.threads import one_blas_thread
from trynext.settings.features import FeatureSettings
from trynext.settings.thresholds.feature_search import FeatureLimits

# The work at an effort of 1. A cell is one candidate on one row.
MOST_ROWS, MOST_CELLS, FEW_ROWS = 5000, 1_500_000, (500, 1500)
PAIRED_CELLS, GROWN_TERMS = 3_000_000, 2500
MOST_PAIRED, MOST_PARTS, MOST_LINEAR, MOST_KNOWN, KEPT = 50, 24, 30, 5, 40


@dataclass(frozen=True)
class Proposal:
    key: Literal["add", "categories", "words"]  # of the `features` settings
    text: str  # a formula, or a column's name
    columns: tuple[str, ...]
    values: Array  # for the searched rows: [m] numbers, or with `labels` [m] codes or [m, words] flags
    labels: tuple[str, ...]
    evidence: float


@dataclass(frozen=True)
class Proposals:
    found: tuple[Proposal, ...]  # best first, each judged beside those before it
    searched: Evaluation
    tried: int


def _standardised(values: Array) -> Array:
    return ramps(values[None], 1)[0].T.astype(np.float64)


def _effects(members: Array, response: Response) -> Array:
    """[m, outputs]: the least-squares fit of the response to levels or words."""
    if members.ndim > 1:
        x = members - members.mean(axis=0)
        return x @ np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ response.target)
    counts = np.bincount(members)
    return np.column_stack([np.bincount(members, each) / counts for each in response.target.T])[members]


def _is_part(part: Term | Grouping, whole: Term | Grouping) -> bool:
    return isinstance(part, Atom) and isinstance(whole, Chain) and part.text in whole.text


class _Search:
    def __init__(self, columns: Columns, response: Response, effort: float) -> None:
        self.columns, self.response, self.effort, self.tried = columns, response, effort, 0
        self.count, cells = len(columns.rows), columns.cells
        kinds = ("number", "date", "time")
        sources = {name: cells[name].values for kind in kinds for name in columns.of_kind(kind)}
        added = [atom for atom in columns.numbers if atom.columns[0] in columns.formulas][-MOST_KNOWN:]
        self.known = np.hstack([np.empty((self.count, 0)), *(self._basis(atom.cells) for atom in added)])

        bare = Screen(response, np.empty((self.count, 0)), np.empty((self.count, 0)), self.count)
        self.numbers = self._strongest(columns.numbers, bare)[: round(MOST_PAIRED * effort**0.5)]
        levels = {name: codes_of(cells[name]) for name in columns.categories[: categorical.MOST_CODES]}
        self.keys = sorted(levels, key=lambda name: -bare.levels(levels[name]).evidence[ALONE])
        few_levels = [levels[key] for key in self.keys if levels[key].max() < categorical.MANY_LEVELS]
        most = min(MOST_LINEAR, self.count // 20)
        linear = [_standardised(atom.cells) for atom in self.numbers[:most]]
        linear += [_effects(each, response) for each in few_levels[: most // 4 // bare.outputs]]
        self.linear = np.hstack([np.empty((self.count, 0)), *linear])
        wanted = {*columns.of_kind("date"), *columns.of_kind("time"), *(a.columns[0] for a in self.numbers)}
        self.sources = {name: values for name, values in sources.items() if name in wanted}

    def _basis(self, values: Array) -> Array:
        return ramps(values[None], int(np.clip(self.count // 60, 4, 12)))[0].T.astype(np.float64)

    def _strongest(self, atoms: Sequence[Atom], screen: Screen) -> list[Atom]:
        if not atoms:
            return []
        evidence = screen.numbers([atom.values(screen.rows) for atom in atoms]).evidence.max(axis=1)
        return [atoms[index] for index in np.argsort(-evidence, kind="stable")]

    def _scorer(self, rows: int) -> TermScorer:
        screen = Screen(self.response, self.linear, self.known, rows)
        return TermScorer(screen, self.sources, self.columns.numbers)

    def _groupings(self, screen: Screen) -> list[Grouping]:
        codes = list(categorical.codes(self.columns, screen))
        self.keys = [*(each.text for each in codes if each.key == "categories"), *self.keys]
        return [
            *codes,
            *categorical.words(self.columns),
            *categorical.text_parts(self.columns),
            *categorical.crosses(self.columns, self.keys),
        ]

    def _first_terms(self, full: TermScorer) -> tuple[list[Scored], list[Atom]]:
        """The terms to grow from, and the atoms to grow them with."""
        derived = row_atoms(self.columns)
        keys = [
            key for key in self.keys if codes_of(self.columns.cells[key]).max() >= categorical.MANY_LEVELS
        ]
        alone = [*derived, *group_atoms(self.columns, keys, self.numbers)]
        atoms = [*self._strongest(derived, full.screen)[:3], *self.numbers]
        pairs = list(arithmetic.pairs(atoms))
        sums = [
            *arithmetic.named_sums(self.columns.numbers),
            *arithmetic.fitted_sums(self.numbers, full.screen),
        ]
        rows = max(int(self.effort * PAIRED_CELLS / max(len(pairs), 1)), FEW_ROWS[0])
        scored = [*arithmetic.halved(pairs, self._scorer(rows), full), *full([*alone, *sums[:100]])]
        self.tried += len(pairs) + len(alone) + len(sums[:100])
        paired = {name for each in arithmetic.leaders(scored, 5) for name in each.term.columns}
        return scored, sorted(atoms, key=lambda atom: paired.isdisjoint(atom.columns))[:MOST_PARTS]

    def proposals(self) -> Iterator[Proposal]:
        full = self._scorer(self.count)
        groupings = self._groupings(full.screen)
        scored, atoms = self._first_terms(full)
        self.tried += len(groupings)
        least, most, taken = 0.0, int(self.effort * GROWN_TERMS), set(self.columns.formulas.values())
        for _ in range(FeatureLimits.MOST_FEATURES):
            few = self._scorer(int(np.clip(self.count // 3, *FEW_ROWS)))
            scored, tried = arithmetic.grown(scored, atoms, few, full, most)
            self.tried, most = self.tried + tried, most // 3
            rivals: list[tuple[float, Term | Grouping]] = [
                *((each.merit, each.term) for each in scored if taken.isdisjoint(spellings(each.term))),
                *((each.merit(full.screen), each) for each in groupings),
            ]
            rivals = [each for each in rivals if each[0] > least]
            if not rivals:
                return
            merit, best = max(rivals, key=lambda each: each[0])
            plain = (
                term
                for own, term in rivals
                if own >= FeatureLimits.PLAIN_ENOUGH * merit and _is_part(term, best)
            )
            best = next(plain, best)
            yield self._take(best, merit)
            least = max(least, FeatureLimits.LEAST_BESIDE_BEST * merit)
            taken.add(best.text)
            # One feature for each way of grouping the rows: a second would explain the first one's noise.
            spent = set(best.columns) if isinstance(best, Grouping) else set(best.columns) & set(self.keys)
            groupings = [each for each in groupings if spent.isdisjoint(each.columns)]
            atoms = [atom for atom in atoms if spent.isdisjoint(atom.columns)]
            left = [each for each in scored if spent.isdisjoint(each.term.columns)]
            full = self._scorer(self.count)
            scored = full([each.term for each in arithmetic.leaders(left, KEPT)])

    def _take(self, best: Term | Grouping, merit: float) -> Proposal:
        if isinstance(best, Grouping):
            self.known = np.hstack([self.known, _effects(best.members, self.response)])
            return Proposal(best.key, best.text, best.columns, best.members, best.labels, merit)
        values = best.values()
        self.known = np.hstack([self.known, self._basis(values)])
        return Proposal(
            "add", best.text, best.columns, np.where(np.isfinite(values), values, np.nan), (), merit
        )


def search_features(
    unseen: Evaluation, encoder: Encoder, features: FeatureSettings, effort: float = 1.0
) -> Proposals:
    """`unseen` has the predictions of the model to improve, whose `features` made `encoder`."""
    most = min(MOST_ROWS, MOST_CELLS / max(len(unseen.data.columns), 1)) * max(effort, 1)
    unseen = unseen[: max(int(most), FEW_ROWS[0])]
    data = unseen.data
    texts = [name for name in data.identifiers if name in data.columns and data.table[name].kind == "string"]
    cells = Table(data.cells(texts).columns | encoder.cells(data).columns)
    unseen = Evaluation(encoder.transform(data), unseen.predictions, unseen.metric, unseen.threshold)
    with one_blas_thread(), np.errstate(all="ignore"):
        search = _Search(Columns(unseen.features, cells, features), Response.of(unseen), effort)
        return Proposals(tuple(search.proposals()), unseen, search.tried)
