"""Readable conditions on one feature, such as `age > 40`, from which slices are built."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.features import Features, Schema
from trynext.features.dates import DAY
from trynext.features.encoder import Encoder, fit_encoder
from trynext.features.text import whole_words

QUANTILES = np.array([0.02, *np.arange(0.05, 0.96, 0.05), 0.98])
FEW_VALUES = 12
MOST_LEVELS = 40
MOST_WORDS = 300
SURVEYED_ROWS = 5000

Test = Literal["<=", ">", "=", "blank", "is", "is not", "contains"]


@dataclass(frozen=True)
class Condition:
    column: str  # the user's
    name: str  # the feature's
    test: Test
    feature: int  # its place among the numbers, the categories or the words
    value: float
    shown: str
    names_a_segment: bool = True  # False for a cut through a continuous number

    def holds(self, rows: Features) -> Array:
        if self.test == "contains":
            assert rows.words is not None
            hits = np.flatnonzero(rows.words.indices == self.feature)
            found = np.zeros(len(rows), bool)
            found[np.searchsorted(rows.words.indptr, hits, side="right") - 1] = True
            return found
        if self.test in ("is", "is not"):
            return (rows.codes[:, self.feature] == self.value) == (self.test == "is")
        values = rows.numbers[:, self.feature]
        if self.test == "blank":
            return np.isnan(values)
        return {"<=": np.less_equal, ">": np.greater, "=": np.equal}[self.test](values, self.value)

    def within(self, schema: Schema) -> "Condition":
        """The same condition on a number or a category, for the features of another schema that has it."""
        features = schema.categories if self.test in ("is", "is not") else schema.numbers
        return replace(self, feature=[each.name for each in features].index(self.name))

    def __str__(self) -> str:
        sign = {"blank": "is", "is": "=", "is not": "!="}.get(self.test, self.test)
        return f"{self.name} {sign} {self.shown}"


def rule_of(conditions: Sequence[Condition]) -> str:
    """Such as "age > 40 and city = Paris", or "20 < age <= 40"."""
    bounds = {condition.test: condition for condition in conditions}
    if bounds.keys() == {">", "<="} and bounds[">"].name == bounds["<="].name:
        return f"{bounds['>'].shown} < {bounds['<=']}"
    return " and ".join(map(str, conditions))


def _cuts(values: Array) -> Array:
    """Quantiles, each rounded as far as its distance from its neighbours allows."""
    cuts = np.unique(np.quantile(values, QUANTILES, method="lower"))
    steps = np.diff(cuts, prepend=-np.inf, append=np.inf)
    places = -np.floor(np.log10(np.minimum(np.minimum(steps[1:], steps[:-1]), np.ptp(values))))
    return np.unique([round(cut, int(place)) for cut, place in zip(cuts.tolist(), places, strict=True)])


def _on_numbers(rows: Features, dates: Sequence[str]) -> Iterator[Condition]:
    for j, number in enumerate(rows.schema.numbers):
        if number.has_blanks:
            yield Condition(number.column, number.name, "blank", j, np.nan, "blank")
        values = rows.numbers[:, j][~np.isnan(rows.numbers[:, j])]
        distinct = np.unique(values)
        if len(distinct) < 2:
            continue
        few = len(distinct) <= FEW_VALUES
        tests: list[tuple[Test, Array]] = [("=", distinct)] if few else []
        if len(distinct) > 2:
            unit = DAY if number.name in dates and np.ptp(distinct) > 30 * DAY else 1
            cuts = (
                distinct[:-1]
                if len(distinct) <= 2 * FEW_VALUES
                else unit * _cuts(values // unit if unit > 1 else values)
            )
            tests += [("<=", cuts), (">", cuts)]
        for test, cuts in tests:
            for cut in cuts.tolist():
                shown = f"{cut + 0.0:.12g}"
                if number.name in dates:
                    shown = str(np.datetime64(int(cut), "s")).removesuffix("T00:00:00")
                yield Condition(number.column, number.name, test, j, cut, shown, few)


def _on_categories(rows: Features) -> Iterator[Condition]:
    for j, category in enumerate(rows.schema.categories):
        for code, level in enumerate(category.levels[:MOST_LEVELS]):
            yield Condition(category.column, category.name, "is", j, code, level or "(blank)")
            if code < 3 and len(category.levels) > 2:
                yield Condition(category.column, category.name, "is not", j, code, level or "(blank)")


def _on_words(rows: Features) -> Iterator[Condition]:
    first = 0
    for vocabulary in rows.schema.vocabularies:
        for j, word in enumerate(whole_words(vocabulary)[:MOST_WORDS], first):
            yield Condition(vocabulary.column, vocabulary.column, "contains", j, 1, repr(word))
        first += len(vocabulary.words)


def describing_encoder(data: Dataset) -> Encoder:
    """An encoder with only the words that a slice or a tree would look at."""
    encoder, vocabularies = fit_encoder(data), []
    for each in encoder.schema.vocabularies:
        words = whole_words(each)[:MOST_WORDS]
        vocabularies.append(replace(each, words=words, weights=each.weights[: len(words)]))
    return replace(encoder, schema=replace(encoder.schema, vocabularies=tuple(vocabularies)))


def conditions_on(rows: Features, dates: Sequence[str] = ()) -> list[Condition]:
    """Every condition worth trying. `dates` names the numbers that are seconds since 1970."""
    rows = rows[:SURVEYED_ROWS]
    return [*_on_categories(rows), *_on_numbers(rows, dates), *_on_words(rows)]
