"""The searched rows' columns, sorted by what can be made of them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import Column, Table
from trynext.diagnostics.feature_search.names import words_in
from trynext.diagnostics.feature_search.terms import Atom
from trynext.errors import InputError
from trynext.features.added import compute
from trynext.features.formulas.syntax import parse_definition, quoted
from trynext.settings.features import FeatureSettings
from trynext.settings.thresholds.feature_search import FeatureLimits


def codes_of(column: Column) -> Array:
    """Each row's level, counting from 0. Blanks are one level."""
    return np.unique(column.values, return_inverse=True)[1]


@dataclass(frozen=True)
class Columns:
    rows: Features
    cells: Table  # the columns and formulas that the model uses, and text that it takes for identifiers
    features: FeatureSettings

    @cached_property
    def formulas(self) -> dict[str, str]:
        """Those that the model has already, by name."""
        return {each.name: each.formula for each in map(parse_definition, self.features.add)}

    def text(self, name: str) -> str:
        """The column in a formula."""
        return f"({name})" if self.formulas.get(name) == name else quoted(name)

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, column in self.cells.columns.items() if column.kind == kind]

    def computed(self, formula: str) -> Column | None:
        """None if the model has it already, or the language refuses it for these columns."""
        if formula in self.formulas.values():
            return None
        try:
            return compute(formula, self.rows.data, features=self.features)[0]
        except InputError:
            return None

    @cached_property
    def numbers(self) -> list[Atom]:
        """The quantities that vary. A hint that very many share tells nothing."""
        used = {number.name for number in self.rows.schema.numbers}
        columns = [self.cells[name] for name in self.of_kind("number") if name in used]
        columns = [each for each in columns if len(np.unique(each.values[~each.blank])) > 1]
        hints = [{*words_in(each.name), each.format.unit} - {""} for each in columns]
        counts = Counter(hint for own in hints for hint in own)
        telling = {hint for hint, count in counts.items() if count <= FeatureLimits.MOST_TERMS}
        read = self.rows.schema.added  # a formula is not combined with the columns that it is made of
        return [
            Atom(
                self.text(each.name),
                (each.name, *read.get(each.name, ())),
                each.values,
                frozenset(own & telling),
            )
            for each, own in zip(columns, hints, strict=True)
        ]

    @cached_property
    def whole_numbers(self) -> list[str]:
        """The user's numbers that could be codes: whole, and repeated."""

        def could_be_code(values: Array) -> bool:
            distinct = np.unique(values[np.isfinite(values)])
            few = 2 < len(distinct) <= len(values) / FeatureLimits.ROWS_OF_A_CODE
            return few and bool((distinct == np.round(distinct)).all())

        names = (atom.columns[0] for atom in self.numbers if atom.columns[0] not in self.formulas)
        return [name for name in names if could_be_code(self.cells[name].values)]

    @cached_property
    def categories(self) -> list[str]:
        return [each.name for each in self.rows.schema.categories if each.name in self.cells.columns]
