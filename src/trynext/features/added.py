"""The columns that features.add computes, with what they learned from training rows."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from trynext.data.dataset import Dataset
from trynext.data.table import Column, Table
from trynext.features.formulas.checks import check_features
from trynext.features.formulas.evaluator import Evaluator
from trynext.features.formulas.statistics import GroupStatistic
from trynext.features.formulas.syntax import Definition, definition, parse_definition
from trynext.persistence.stored import Stored
from trynext.settings import Settings
from trynext.settings.features import NO_FEATURES, FeatureSettings


def formulas_of(items: Iterable[str]) -> dict[str, Definition]:
    return {formula.name: formula for formula in map(parse_definition, items)}


@dataclass(frozen=True)
class AddedFeatures(Stored):
    """Formulas are kept as text, so that a saved model shows them."""

    definitions: tuple[str, ...] = ()
    statistics: dict[str, GroupStatistic] = field(default_factory=dict)  # by their text
    target: str | None = None

    @property
    def sources(self) -> dict[str, tuple[str, ...]]:
        """The user's columns that each formula reads, by itself or through earlier ones, but the target."""
        sources: dict[str, tuple[str, ...]] = {}
        for name, formula in formulas_of(self.definitions).items():
            used = (node.value for node in formula.tree.names if node.value != self.target)
            sources[name] = tuple(dict.fromkeys(c for each in used for c in sources.get(each, (each,))))
        return sources

    def extended(self, table: Table, names: Collection[str], rows: Dataset) -> Table:
        """With the columns of the formulas in `names`. `rows` are those of `table`."""
        if not names:
            return table
        formulas = formulas_of(self.definitions)
        evaluator = Evaluator(formulas, table, rows, self.statistics)
        added = {name: evaluator.column(name) for name in formulas if name in names}
        return replace(table, columns=table.columns | added)


def _checked(train: Dataset, features: FeatureSettings) -> dict[str, Definition]:
    return check_features(features, train.columns, train.target, train.time is not None, {})


def fit_added(
    train: Dataset, features: FeatureSettings, columns: Iterable[str]
) -> tuple[AddedFeatures, Table]:
    """And the training rows' cells: of `columns`, of the formulas, and of what those read."""
    formulas, added = _checked(train, features), AddedFeatures(features.add, target=train.target)
    read = {column for columns in added.sources.values() for column in columns}
    return added, added.extended(train.cells([*read, *columns]), formulas, train)


def compute(
    formula: str, train: Dataset, *others: Dataset, features: FeatureSettings = NO_FEATURES
) -> list[Column]:
    """A formula's column for the training rows and for each of `others`. It may use those of `features`."""
    name = f" {formula}"  # no column's name begins with a space
    items = (*features.add, definition(name, formula))
    _checked(train, FeatureSettings(add=items))
    added = AddedFeatures(items, target=train.target)
    columns = added.sources[name]
    return [added.extended(rows.cells(columns), [name], rows)[name] for rows in (train, *others)]


def built_on(features: FeatureSettings, names: Collection[str]) -> set[str]:
    """These columns or formulas, and every formula that needs one of them."""
    found = set(names)
    for name, formula in formulas_of(features.add).items():
        if any(node.value in found for node in formula.tree.names):
            found.add(name)
    return found


def dropping(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    """The overrides that leave out these columns or formulas, and every formula that is built on them."""
    features = settings.features
    formulas, gone = formulas_of(features.add), built_on(features, names)
    before = {
        "data.drop": settings.data.drop,
        "features.add": features.add,
        "features.categories": features.categories,
        "features.words": features.words,
    }
    after = {
        "data.drop": [*settings.data.drop, *(name for name in names if name not in formulas)],
        "features.add": [formula.text for name, formula in formulas.items() if name not in gone],
        "features.categories": [name for name in features.categories if name not in gone],
        "features.words": [name for name in features.words if name not in gone],
    }
    return {key: value for key, value in after.items() if tuple(value) != before[key]}
