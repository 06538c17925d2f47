"""Quantities that are made from dates, places, text and groups. Arithmetic may then build on them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from trynext.diagnostics.feature_search.columns import Columns
from trynext.diagnostics.feature_search.names import places, words_in
from trynext.diagnostics.feature_search.terms import Atom
from trynext.features.dates import DAY
from trynext.features.formulas.syntax import quoted

MOST_DATES, MOST_PLACES, MOST_TEXTS, MOST_KEYS, MOST_GROUPED, LANDMARKS = 8, 4, 6, 4, 5, 24
FEWEST_VALUES = 4  # one that hardly varies would only serve as a constant
YEARS = 1800, 2100
# A formula, and the columns that it reads.
Recipe = tuple[str, tuple[str, ...]]


def _gaps(columns: Columns) -> Iterator[Recipe]:
    """Later minus earlier, in the unit that suits the gap."""
    for kind in ("date", "time"):
        for pair in combinations(columns.of_kind(kind)[:MOST_DATES], 2):
            gaps = columns.cells[pair[0]].values - columns.cells[pair[1]].values
            if not len(gaps := gaps[np.isfinite(gaps)]):
                continue
            later, earlier = map(columns.text, pair if np.median(gaps) >= 0 else pair[::-1])
            size = np.median(np.abs(gaps))
            unit = "days" if size >= DAY else "hours" if size >= DAY / 4 else "minutes"
            yield f"{unit}({later} - {earlier})", pair


def _ages(columns: Columns) -> Iterator[Recipe]:
    for atom in columns.numbers:
        if YEARS[0] <= np.nanmin(atom.cells) and np.nanmax(atom.cells) <= YEARS[1]:
            for date in columns.of_kind("date")[:2]:
                yield f"year({columns.text(date)}) - {atom.text}", (date, *atom.columns)


def _distances(columns: Columns) -> Iterator[Recipe]:
    for start, end in combinations(places(columns.of_kind("number"))[:MOST_PLACES], 2):
        yield f"distance({', '.join(map(columns.text, (*start, *end)))})", (*start, *end)


def _landmarks(columns: Columns) -> Iterator[Recipe]:
    """Where a row has one place: its distance to some of the other rows' places."""
    if len(found := places(columns.of_kind("number"))) == 1:
        points = np.column_stack([columns.cells[name].values for name in found[0]])
        for point in np.unique(points[np.isfinite(points).all(axis=1)][:LANDMARKS].round(2), axis=0):
            yield f"distance({', '.join([*map(columns.text, found[0]), *map(str, point)])})", found[0]


def _lengths(columns: Columns) -> Iterator[Recipe]:
    names = sorted(columns.of_kind("string"), key=lambda name: -len(columns.cells[name].levels))
    for name in names[:MOST_TEXTS]:
        if len(columns.cells[name].levels) > 30:
            yield from ((f"{size}({columns.text(name)})", (name,)) for size in ("length", "word_count"))


def _by_group(columns: Columns, keys: Sequence[str], numbers: Sequence[Atom]) -> Iterator[Recipe]:
    data = columns.rows.data
    target = quoted(data.target) if data.target and len(data.classes) <= 2 else ""
    for key in keys[:MOST_KEYS]:
        by = columns.text(key)
        yield f"count(by {by})", (key,)
        # A code is first to become a category, which is plainer than its mean.
        if target and key in columns.categories:
            yield f"mean({target} by {by})", (key,)
        if target and data.time is not None:
            yield f"last({target} by {by})", (key,)
        for atom in numbers[:MOST_GROUPED]:
            if key not in atom.columns:
                mean, sign = f"mean({atom.text} by {by})", "/" if np.nanmin(atom.cells) > 0 else "-"
                yield mean, (key, *atom.columns)
                yield f"{atom.text} {sign} {mean}", (key, *atom.columns)


def _atoms(
    columns: Columns, recipes: Iterable[Recipe], size: int = 1, is_statistic: bool = False
) -> list[Atom]:
    atoms = []
    for formula, sources in recipes:
        column = columns.computed(formula)
        if column is not None and len(np.unique(column.values[~column.blank])) >= FEWEST_VALUES:
            hints = frozenset.intersection(*(frozenset(words_in(name)) for name in sources))
            is_call = formula.endswith(")") and formula.partition("(")[0].isidentifier()
            compound = not is_call or formula.startswith("year(")
            atoms.append(Atom(formula, sources, column.values, hints, compound, is_statistic, size))
    return atoms


def row_atoms(columns: Columns) -> list[Atom]:
    """Those that a row's own cells give."""
    plain = [*_gaps(columns), *_ages(columns), *_distances(columns), *_lengths(columns)]
    return [*_atoms(columns, plain), *_atoms(columns, _landmarks(columns), 2)]


def group_atoms(columns: Columns, keys: Sequence[str], numbers: Sequence[Atom]) -> list[Atom]:
    """Statistics within the groups of `keys`. Keys and numbers come most promising first."""
    return _atoms(columns, _by_group(columns, keys, numbers), 2, is_statistic=True)
