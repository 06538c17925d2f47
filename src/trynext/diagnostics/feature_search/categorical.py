"""Candidates that are no quantity: whole numbers as codes, words, parts of a text, and crossed categories."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column
from trynext.diagnostics.feature_search.columns import Columns, codes_of
from trynext.diagnostics.feature_search.names import suggests_code
from trynext.diagnostics.feature_search.screen import ALONE, BOTH, LINEAR, MODEL, Fit, Screen, cost_of_choice
from trynext.features.formulas.syntax import literal
from trynext.features.text import words_of
from trynext.settings.thresholds.feature_search import FeatureLimits

MOST_CODES, MOST_TEXTS, MOST_CROSSED, MOST_WORDS = 100, 6, 8, 120
MANY_LEVELS = 12
SEPARATORS = "-_/.: @"


@dataclass(frozen=True)
class Grouping:
    """A way to sort the rows into groups, or for words into groups that overlap."""

    key: Literal["add", "categories", "words"]  # of the `features` settings
    text: str  # a formula, or a column's name
    columns: tuple[str, ...]
    members: Array  # [m] codes, or [m, words] flags
    labels: tuple[str, ...]  # of the codes or words
    cost: float
    within: tuple[Array, ...] = ()  # the codes of the categories that it refines

    def fit(self, screen: Screen) -> Fit:
        return screen.levels(self.members) if self.members.ndim == 1 else screen.columns(self.members)

    def merit(self, screen: Screen) -> float:
        """Its evidence, beyond the categories that it refines, less its cost."""
        fit = self.fit(screen)
        rivals = [fit, *(fit.beyond(screen.levels(codes)) for codes in self.within)]
        return float(np.min([each.evidence for each in rivals], axis=0)[[MODEL, BOTH]].max()) - self.cost


def _levels(column: Column) -> tuple[Array, tuple[str, ...]]:
    labels = column.as_labels()
    present, codes = np.unique(labels.values, return_inverse=True)
    return codes, tuple((*labels.levels, "")[code] for code in present.tolist())


def codes(columns: Columns, screen: Screen) -> Iterator[Grouping]:
    """Whole numbers whose values differ in ways that no smooth curve follows."""
    names = sorted(columns.whole_numbers, key=lambda name: not suggests_code(name))[:MOST_CODES]
    for name in names:
        column, formula = columns.cells[name], f"category({columns.text(name)})"
        members, labels = _levels(column)
        smooth = curve = screen.numbers([column.values[screen.rows]])[0]
        if len(labels) <= 2 * screen.ramps:  # a broken line would pass through most of them
            smooth = screen.columns(np.nan_to_num(column.values - np.nanmean(column.values))[:, None])
        rough, cost = (
            screen.levels(members).beyond(smooth),
            cost_of_choice(1 if suggests_code(name) else len(names)),
        )
        is_rough = rough.ratio[LINEAR] > FeatureLimits.ROUGH
        if not is_rough or rough.evidence[LINEAR] <= cost or formula in columns.formulas.values():
            continue
        has_trend = curve.ratio[[ALONE, LINEAR]].max() > FeatureLimits.TREND * rough.ratio[LINEAR]
        if not has_trend and not any(name in sources for sources in columns.rows.schema.added.values()):
            yield Grouping("categories", name, (name,), members, labels, cost)
        # Trees split a few ordered values as easily as a few levels.
        elif len(labels) > MANY_LEVELS and rough.ratio[LINEAR] > FeatureLimits.ROUGH_BESIDE_TREND:
            yield Grouping("add", formula, (name,), members, labels, cost)


def _short_texts(columns: Columns) -> list[str]:
    """Those with many levels that are not yet split into words, most varied first."""
    split = {vocabulary.column for vocabulary in columns.rows.schema.vocabularies}
    counts = {name: codes_of(columns.cells[name]).max() + 1 for name in columns.of_kind("string")}
    names = [name for name, count in counts.items() if count > MANY_LEVELS]
    names = [name for name in names if name not in split and name not in columns.formulas]
    return sorted(names, key=lambda name: -counts[name])[:MOST_TEXTS]


def words(columns: Columns) -> Iterator[Grouping]:
    names = _short_texts(columns)
    for name in names:
        members, labels = _levels(columns.cells[name])
        texts, rows = [words_of(label) for label in labels], Counter[str]()
        for text, count in zip(texts, np.bincount(members).tolist(), strict=True):
            rows.update(dict.fromkeys(text, count))
        shared = Counter(word for text in texts for word in text)
        common = [
            w for w, count in rows.most_common() if shared[w] > 1 and count >= FeatureLimits.ROWS_OF_A_WORD
        ]
        if len(common := common[: min(MOST_WORDS, len(members) // 6)]) > 1:
            flags = np.array([[word in text for word in common] for text in map(set, texts)])
            yield Grouping(
                "words", name, (name,), 1.0 * flags[members], tuple(common), cost_of_choice(len(names))
            )


def text_parts(columns: Columns) -> Iterator[Grouping]:
    """The start of a code such as AB1234, or a field of one such as AB-12-X."""
    names = _short_texts(columns)
    for name in names:
        text, labels = columns.text(name), _levels(columns.cells[name])[1][:200]
        if np.mean([" " in label for label in labels]) > 0.5:
            continue
        formulas = [f"left({text}, {count})" for count in (1, 2, 3)]
        for mark in SEPARATORS:
            fields = 1 + int(np.quantile([label.count(mark) for label in labels], 0.1))
            formulas += [
                f"part({text}, {literal(mark)}, {n + 1})" for n in range(min(fields, 4)) if fields > 1
            ]
        whole = codes_of(columns.cells[name]).max() + 1
        for formula in formulas:
            if (column := columns.computed(formula)) is not None:
                members, parts = _levels(column)
                if 1 < len(parts) <= whole / FeatureLimits.ROWS_OF_A_CODE:
                    yield Grouping(
                        "add", formula, (name,), members, parts, cost_of_choice(len(names) * len(formulas))
                    )


def crosses(columns: Columns, keys: Sequence[str]) -> Iterator[Grouping]:
    """`keys` come most promising first."""
    levels = {name: _levels(columns.cells[name]) for name in keys[:MOST_CROSSED]}
    for a, b in combinations(levels, 2):
        (first, of_first), (second, of_second) = levels[a], levels[b]
        present, members = np.unique(first * len(of_second) + second, return_inverse=True)
        formula = f"cross({columns.text(a)}, {columns.text(b)})"
        refines = len(present) > max(len(of_first), len(of_second)) + 1
        repeats = len(present) <= len(members) / FeatureLimits.ROWS_OF_A_CODE
        if refines and repeats and formula not in columns.formulas.values():
            cells = (divmod(code, len(of_second)) for code in present.tolist())
            labels = tuple(f"{of_first[i]}, {of_second[j]}" for i, j in cells)
            yield Grouping(
                "add", formula, (a, b), members, labels, 2 * cost_of_choice(len(levels)), (first, second)
            )
