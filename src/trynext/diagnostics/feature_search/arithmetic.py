"""Sums, products and ratios: every pair by successive halving, then a beam search that grows the best."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.feature_search.screen import ALONE, BOTH, LINEAR, MODEL, Screen, cost_of_choice
from trynext.diagnostics.feature_search.terms import Atom, Chain, Term, chain
from trynext.settings.thresholds.feature_search import FeatureLimits

# Kept for each context: after the pass over a few rows, and as the beam that is grown.
SURVIVORS, BEAM = 25, 2


@dataclass(frozen=True)
class Scored:
    term: Term
    evidence: Array  # in each context, beyond the term's own columns and less the cost of its size

    @property
    def merit(self) -> float:
        """A formula that a linear fit lacks also saves trees splits, in ways that their residuals hide."""
        straightens = 0 if self.term.is_statistic else max(self.evidence[LINEAR], 0) ** 0.5
        return float(
            max(self.evidence[MODEL], self.evidence[BOTH]) + FeatureLimits.STRAIGHTENING * straightens
        )


def _inner(term: Term) -> list[Chain]:
    return [part for _, part in term.parts if isinstance(part, Chain)] if isinstance(term, Chain) else []


class TermScorer:
    """`sources` are the values of the model's own numbers and dates, by column."""

    def __init__(self, screen: Screen, sources: dict[str, Array], numbers: Sequence[Atom]) -> None:
        self.screen, self.cost_of_one = screen, cost_of_choice(max(len(numbers), 10))
        self._families = Counter(hint for atom in numbers for hint in atom.hints)
        own: Iterable[Array] = (
            screen.numbers([values[screen.rows] for values in sources.values()]).evidence if sources else []
        )
        self._own = dict(zip(sources, own, strict=True))

    def _choices(self, term: Term) -> int:
        """The sum of all the columns that share a word or a unit is as simple as a pair."""
        is_total = isinstance(term, Chain) and term.operation == "sum" and term.parts[-1][0] > 0
        whole = is_total and any(self._families[hint] == term.size for hint in term.hints)
        return 2 if whole else term.size

    def _cost(self, term: Term) -> float:
        """After the first, columns that share a word or a unit are a choice among few."""
        family = min((self._families[hint] for hint in term.hints), default=0)
        each = cost_of_choice(family) if family else self.cost_of_one
        return self.cost_of_one * (1 + bool(_inner(term))) + (self._choices(term) - 1) * each

    def __call__(self, terms: Sequence[Term]) -> list[Scored]:
        if not terms:
            return []
        with np.errstate(all="ignore"):
            fit = self.screen.numbers([term.values(self.screen.rows) for term in terms])
        nothing = np.zeros(fit.statistic.shape[1])
        width = max(len(term.columns) for term in terms)
        padded = ((*term.columns, *[""] * (width - len(term.columns))) for term in terms)
        own = np.array([[self._own.get(name, nothing) for name in names] for names in padded]).max(axis=1)
        sizes = np.array([[self._choices(term)] for term in terms])
        cost = np.array([[self._cost(term)] for term in terms])
        evidence = (fit.evidence - own) * (1 - FeatureLimits.SIMPLICITY) ** (sizes - 1) - cost
        return list(map(Scored, terms, evidence))


def leaders(scored: Iterable[Scored], count: int) -> list[Scored]:
    """The best in each context, and overall."""
    every = list(scored)
    order = np.argsort([[*-each.evidence, -each.merit] for each in every], axis=0, kind="stable")[:count]
    return [every[index] for index in dict.fromkeys(order.ravel().tolist())]


@dataclass(frozen=True)
class _Shape:
    spread: float
    is_positive: bool
    is_flag: bool

    @classmethod
    def of(cls, term: Term) -> "_Shape":
        with np.errstate(all="ignore"):
            values = term.values(slice(500))
            values = values[np.isfinite(values)]
            if not len(values):
                return cls(0.0, False, False)
            return cls(float(values.std()), bool(values.min() > 0), len(np.unique(values)) <= 2)


def _joined(a: Term, b: Term, first: _Shape, second: _Shape) -> Iterator[Term]:
    smaller, larger = sorted([first.spread, second.spread])
    if larger <= FeatureLimits.ALIKE_SPREADS * smaller or a.hints & b.hints:
        yield from (chain("sum", (1, a), (sign, b)) for sign in (1, -1))
    yield chain("product", (1, a), (1, b))
    if not second.is_flag:
        yield chain("product", (1, a), (-1, b))
    # Of positive numbers, one ratio orders the rows as its inverse does.
    if not first.is_flag and (second.is_flag or not (first.is_positive and second.is_positive)):
        yield chain("product", (1, b), (-1, a))


def pairs(atoms: Sequence[Atom]) -> Iterator[Term]:
    """The ratio of two positive numbers is written with the larger on top."""
    ordered = sorted(atoms, key=lambda atom: -float(np.nanmedian(np.abs(atom.cells))))
    for (a, first), (b, second) in combinations([(atom, _Shape.of(atom)) for atom in ordered], 2):
        if set(a.columns).isdisjoint(b.columns):
            yield from _joined(a, b, first, second)


def named_sums(atoms: Sequence[Atom]) -> Iterator[Term]:
    """Of the columns that share a word or a unit."""
    families = defaultdict(list)
    for atom in atoms:
        for hint in sorted(atom.hints):
            families[hint].append((1, atom))
    return (chain("sum", *parts) for parts in families.values() if 2 < len(parts) <= FeatureLimits.MOST_TERMS)


def fitted_sums(atoms: Sequence[Atom], screen: Screen) -> Iterator[Term]:
    """Of the columns to which least squares gives clear slopes of about one size."""
    if not 2 < len(atoms) < screen.count / 3:
        return
    x = np.column_stack([atom.values(screen.rows) for atom in atoms])
    x = np.nan_to_num(x - np.array([np.nanmean(atom.cells) for atom in atoms])) * screen.root[:, None]
    scales = np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    x, y = x / scales, screen.residuals[ALONE][:, -1]
    inverse = np.linalg.inv(x.T @ x + 1e-6 * np.eye(len(atoms)))
    weights = inverse @ (x.T @ y)
    errors = np.sqrt(np.diag(inverse) * np.mean((y - x @ weights) ** 2))
    clear = [j for j in np.argsort(-np.abs(weights / scales)) if abs(weights[j]) > 2.5 * errors[j]]
    slopes = (weights / scales)[clear]
    for start, stop in combinations(range(len(clear) + 1), 2):
        if 2 < stop - start <= FeatureLimits.MOST_TERMS and abs(slopes[start]) < 2 * abs(slopes[stop - 1]):
            signs = np.sign(slopes[start:stop] * slopes[start]).astype(int).tolist()
            yield chain("sum", *zip(signs, (atoms[j] for j in clear[start:stop]), strict=True))


def _is_difference(term: Term) -> bool:
    return isinstance(term, Chain) and term.operation == "sum" and [s for s, _ in term.parts] == [1, -1]


def _neighbours(term: Term, others: Sequence[tuple[Term, _Shape]]) -> Iterator[Term]:
    """With one part more, or one fewer."""
    if isinstance(term, Chain) and len(term.parts) > 2:
        yield from (chain(term.operation, *rest) for rest in combinations(term.parts, len(term.parts) - 1))
    shape, used = _Shape.of(term), set(term.columns)
    is_length = _is_difference(term) or (isinstance(term, Chain) and term.operation == "hypot")
    for other, theirs in others:
        if used.isdisjoint(other.columns) and term.size + other.size <= FeatureLimits.MOST_TERMS:
            yield from filter(_is_readable, _joined(term, other, shape, theirs))
            if is_length and _is_difference(other):
                yield chain("hypot", (1, term), (1, other))


def _is_readable(term: Term) -> bool:
    """Flat, or with few brackets and none within another. Models add terms by themselves."""
    inner = _inner(term)
    if inner and isinstance(term, Chain) and term.operation == "sum":
        return False
    flat = all(isinstance(each, Atom) for part in inner for _, each in part.parts)
    return not inner or (flat and term.size - max(part.size for part in inner) <= 2)


def halved(terms: Sequence[Term], few: TermScorer, full: TermScorer) -> list[Scored]:
    """The terms that do best on a few rows, scored on all."""
    if few.screen.count < full.screen.count and len(terms) > 4 * SURVIVORS:
        terms = [each.term for each in leaders(few(terms), SURVIVORS)]
    return full(terms)


def grown(
    start: Sequence[Scored], atoms: Sequence[Atom], few: TermScorer, full: TermScorer, most: int
) -> tuple[list[Scored], int]:
    """`start` and what grows from it, and how many more terms were tried, which is about `most` at most."""
    pool = {each.term.text: each for each in start}
    short = [each for each in start if each.term.size == 2 and each.evidence[[ALONE, LINEAR]].max() > 0]
    parts = [(term, _Shape.of(term)) for term in (*atoms, *(each.term for each in leaders(short, 3)))]
    seen, expanded, tried = set(pool), set[str](), 0
    while tried < most:
        # A term a little short of the evidence that it needs may be part of one that has plenty.
        beam = [each for each in leaders(pool.values(), BEAM) if each.evidence.max() > -full.cost_of_one / 2]
        beam = [each for each in beam if each.term.text not in expanded]
        expanded.update(each.term.text for each in beam)
        fresh = {term.text: term for each in beam for term in _neighbours(each.term, parts)}
        if not (terms := [term for text, term in fresh.items() if text not in seen]):
            break
        seen.update(fresh)
        tried += len(terms)
        pool |= {each.term.text: each for each in halved(terms, few, full)}
    return list(pool.values()), tried
