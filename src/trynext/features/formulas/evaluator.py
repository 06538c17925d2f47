"""The values of formulas on a table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.hashing import row_keys
from trynext.data.table import Column, ColumnFormat, Table
from trynext.features.formulas.functions import FUNCTIONS, OPERATORS
from trynext.features.formulas.statistics import GroupStatistic, learn_statistic
from trynext.features.formulas.syntax import Definition, Node, literal, quoted
from trynext.features.formulas.values import WrongKindError, labels_of, numbers_of, quantity, texts


class Evaluator:
    """Of checked formulas. A statistic that is not in `statistics` is learned from `rows` and added to it.

    `rows` are those whose cells `table` holds.
    """

    def __init__(
        self,
        formulas: Mapping[str, Definition],
        table: Table,
        rows: Dataset,
        statistics: dict[str, GroupStatistic],
    ) -> None:
        self.formulas, self.table, self.rows, self.statistics = formulas, table, rows, statistics
        self._found: dict[str, Column] = {}

    def column(self, name: str) -> Column:
        """What the formula of that name gives."""
        if name not in self._found:
            formula = self.formulas[name]
            with np.errstate(all="ignore"):
                value = self._value(formula.tree, formula)
            self._found[name] = replace(value, format=replace(value.format, name=name))
        return self._found[name]

    def _value(self, node: Node, formula: Definition) -> Column:
        if node.kind == "number":
            return quantity(np.full(len(self.table), float(node.value)))
        if node.kind == "text":
            return texts(np.zeros(len(self.table), np.int32), [node.value])
        if node.kind == "name":
            return self._named(node.value)
        try:
            return self._by_group(node, formula) if node.keys else self._call(node, formula)
        except WrongKindError as error:
            raise formula.refusal(node, f"{error}{self._quoting_hint(*node.arguments)}") from None

    def _named(self, name: str) -> Column:
        if name in self.formulas:
            return self.column(name)
        if name == (rows := self.rows).target:
            return texts(rows.y, rows.classes) if rows.classes else quantity(rows.y)
        column = self.table[name]
        format = ColumnFormat(name, column.kind, column.format.convention)
        if column.kind == "number":
            return replace(quantity(column.values), format=format)
        return replace(column, format=format)

    def _quoting_hint(self, *nodes: Node) -> str:
        meant = [node.value for node in nodes if node.kind == "text" and node.value in self.table.columns]
        return f" Quotes make text: for the column, write {quoted(meant[0])}." if meant else ""

    def _argument(self, letter: str, node: Node, formula: Definition) -> Any:
        if letter == "s":
            return node.value
        if letter == "k":
            return -int(node.arguments[0].value) if node.arguments else int(node.value)
        value = self._value(node, formula)
        try:
            return numbers_of(value) if letter == "n" else labels_of(value) if letter == "t" else value
        except WrongKindError as error:
            raise formula.refusal(node, f"{error}{self._quoting_hint(node)}") from None

    def _call(self, node: Node, formula: Definition) -> Column:
        function = OPERATORS.get(node.value) or FUNCTIONS[node.value]
        pairs = zip(function.letters(len(node.arguments)), node.arguments, strict=True)
        value = function.apply(*(self._argument(letter, each, formula) for letter, each in pairs))
        return value if isinstance(value, Column) else quantity(value)

    def _by_group(self, node: Node, formula: Definition) -> Column:
        keys = {str(j): self._value(key, formula) for j, key in enumerate(node.keys)}
        key, text = row_keys(Table(keys), list(keys)), formula.text[node.start : node.end]
        if text not in self.statistics:
            of_target = any(name.value == self.rows.target for name in node.names)
            x = self._summarised(node, formula, self.rows)
            self.statistics[text] = learn_statistic(node.value, x, key, self.rows, of_target)
        return quantity(self.statistics[text].lookup(key, self.rows))

    def _summarised(self, node: Node, formula: Definition, rows: Dataset) -> Array:
        if not node.arguments:
            return np.ones(len(rows))
        (argument,) = node.arguments
        if node.value == "count":
            return np.where(self._value(argument, formula).blank, np.nan, 1.0)
        if not (rows.classes and argument.kind == "name" and argument.value == rows.target):
            return self._argument("n", argument, formula)
        if len(rows.classes) > 2:
            one = f"{quoted(argument.value)} == {literal(rows.classes[0])}"
            raise formula.refusal(argument, f"the target has several classes. Name one: {one}.")
        return rows.y.astype(float)
