"""From a table to `Features`. Everything here is learned from training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.features import Category, Features, Number, Schema, Vocabulary
from trynext.data.table import Column, ColumnFormat, Table, typical_size
from trynext.features import dates
from trynext.features.text import learn_vocabulary, weigh_words
from trynext.persistence.stored import Stored

MOST_LEVELS = 5000
# A value this many training ranges beyond the training range is reported as far outside it.
FAR = 1.0
# Columns become rows this many at a time, which stay in the cache.
TRANSPOSED_ROWS = 3000
# The flags of a number that is only a bound, such as <2.3, and its qualifier under each.
SIDES = {"below": -1, "above": 1}


def is_free_text(column: Column) -> bool:
    """Whether a column holds sentences: several words to a cell, and cells that seldom repeat."""
    if column.kind != "string":
        return False
    present = column.values[~column.blank]
    distinct = np.unique(present)
    if len(distinct) <= max(10, min(0.3 * len(present), 1000)):
        return False
    cells = [column.levels[code] for code in distinct[:: 1 + len(distinct) // 500].tolist()]
    # Scripts without spaces take several bytes for each character.
    words = [len(cell.split()) + (len(cell.encode()) - len(cell)) / 6 for cell in cells]
    return bool(np.mean(words) >= 3)


def derived(table: Table, name: str, column: str) -> Column:
    """The column itself, or the part of it that a feature called "<column>.<part>" stands for."""
    if name == column:
        return table[column]
    part, source = name[len(column) + 1 :], table[column]
    if part in SIDES:
        return Column(ColumnFormat(name, "number"), 1.0 * (source.filled_qualifiers == SIDES[part]))
    return Column(ColumnFormat(name, "number"), dates.PARTS[part](source.local))


def learn_number(values: Array, name: str, column: str, keep_constant: bool = False) -> Number | None:
    present = values[np.isfinite(values)]
    distinct, has_blanks = len(np.unique(present)), len(present) < len(values)
    if distinct == 0 or (distinct + has_blanks < 2 and not keep_constant):
        return None
    scale = (float(present.std(ddof=1)) if distinct > 1 else 0) or 1.0  # squares of 1e-200 underflow
    bounds = float(present.min()), float(present.max())
    return Number(name, column, float(present.mean()), scale, *bounds, distinct, has_blanks)


def _learn_category(labels: Column, column: str, keep_constant: bool = False) -> Category | None:
    levels = (*labels.levels, "")
    counts = np.bincount(labels.values % len(levels), minlength=len(levels))
    seen = np.flatnonzero(counts)
    # With many levels, one that is seen once could only be memorised.
    kept = seen if len(seen) <= 20 else np.flatnonzero(counts > 1)
    if (len(seen) < 2 and not keep_constant) or len(kept) == 0:
        return None
    order = sorted(kept.tolist(), key=lambda code: (-counts[code], levels[code]))
    return Category(labels.name, column, tuple(levels[code] for code in order[:MOST_LEVELS]))


def _codes(labels: Column, category: Category) -> Array:
    position = {level: code for code, level in enumerate(category.levels)}
    return np.array([position.get(level, len(position)) for level in (*labels.levels, "")])[labels.values]


@dataclass(frozen=True)
class Encoder(Stored):
    formats: tuple[ColumnFormat, ...]
    schema: Schema

    def encode(self, table: Table, y: Array | None = None, row: Array | None = None) -> Features:
        """Rows that stand alone, such as those to predict for. `row` ascends."""
        numbered = np.arange(len(table)) if row is None else row
        y = np.zeros(len(table)) if y is None else y
        data = Dataset(
            table,
            tuple(table.columns),
            y,
            numbered,
            numbered,
            self.schema.classes,
            labels=self.schema.labels,
            table_rows=row,
        )
        return self._features(table, data)

    def transform(self, data: Dataset) -> Features:
        return self._features(data.cells([format.name for format in self.formats]), data)

    def restricted(self, keeps: Callable[[Number | Category | Vocabulary], bool]) -> "Encoder":
        """With only some of its features."""
        schema = replace(
            self.schema,
            numbers=tuple(filter(keeps, self.schema.numbers)),
            categories=tuple(filter(keeps, self.schema.categories)),
            vocabularies=tuple(filter(keeps, self.schema.vocabularies)),
        )
        used = set(columns_of(schema))
        return Encoder(tuple(format for format in self.formats if format.name in used), schema)

    def _features(self, table: Table, data: Dataset) -> Features:
        schema, m = self.schema, len(table)
        columns = [derived(table, number.name, number.column).values for number in schema.numbers]
        numbers = np.empty((m, len(columns)))
        for start in range(0, m if columns else 0, TRANSPOSED_ROWS):
            block = np.array([values[start : start + TRANSPOSED_ROWS] for values in columns])
            block[np.isinf(block)] = np.nan
            numbers[start : start + TRANSPOSED_ROWS] = block.T
        codes = np.empty((m, len(schema.categories)), np.int32)
        for j, category in enumerate(schema.categories):
            codes[:, j] = _codes(derived(table, category.name, category.column).as_labels(), category)
        words = None
        if schema.vocabularies:
            from scipy.sparse import hstack

            words = hstack([weigh_words(table[v.column], v) for v in schema.vocabularies], format="csr")
        return Features(schema, numbers, codes, words, data)

    def oddities(self, rows: Features) -> dict[str, int]:
        """How many rows hold values that training gave no experience of."""
        counts = {}
        low, high = np.array([(number.low, number.high) for number in self.schema.numbers]).reshape(-1, 2).T
        margin = FAR * (high - low)
        cells = np.flatnonzero((rows.numbers < low - margin) | (rows.numbers > high + margin))
        far = np.bincount(cells % max(len(low), 1), minlength=len(low))
        for count, number in zip(far.tolist(), self.schema.numbers, strict=True):
            counts[f"had a value of {number.name!r} far outside the training range"] = count
        blanks = np.bincount(np.flatnonzero(np.isnan(rows.numbers)) % max(len(low), 1), minlength=len(low))
        for count, number in zip(blanks.tolist(), self.schema.numbers, strict=True):
            if not number.has_blanks:
                counts[f"had a blank in {number.column!r}, which was never blank in training"] = count
        for codes, category in zip(rows.codes.T, self.schema.categories, strict=True):
            new = codes == len(category.levels)
            counts[f"had a value of {category.name!r} that is new to the model"] = int(new.sum())
        return {oddity: count for oddity, count in counts.items() if count}


def _useful_parts(
    train: Table, name: str, numbers: Sequence[Number], y: Array | None, classes: int
) -> list[Column]:
    """The parts of a date or time that vary and, in a small table, that say something about `y`."""
    is_time = train[name].kind == "time"
    if is_time and ((train[name].values < 0) | (train[name].values > dates.DAY)).any():
        return []  # a duration
    parts = [derived(train, f"{name}.{part}", name) for part in (["hour"] if is_time else dates.PARTS)]
    parts = [part for part in parts if len(np.unique(part.values[~part.blank])) > 1]
    if y is None or len(train) >= dates.AMPLE_ROWS:
        return parts
    scaled = [np.nan_to_num((train[each.name].values - each.mean) / each.scale) for each in numbers]
    residuals = dates.unexplained(np.eye(classes)[y] if classes else y[:, None], scaled)
    return [part for part in parts if dates.explains(part.values, residuals)]


def for_later_files(column: Column, levels: tuple[str, ...]) -> ColumnFormat:
    """The column's format is saved with the model, so it keeps no cell but the `levels` in use."""
    typical = typical_size(column.values) if column.kind == "number" else 0.0
    levels = tuple(sorted(filter(None, levels))) if column.format.levels else ()
    largest = float(np.abs(column.values[~column.blank]).max(initial=0)) if column.format.unit == "%" else 0.0
    format = replace(column.format, spellings={}, levels=levels, nearly=None, origin=None)
    bounded = format.bounded or (column.kind == "number" and column.qualifiers is not None)
    return replace(format, typical=typical, largest=largest, bounded=bounded)


def learn_encoder(
    train: Table,
    columns: Sequence[str],
    classes: tuple[str, ...] = (),
    keep_constant: bool = False,
    y: Array | None = None,
) -> Encoder:
    """An encoder of those `columns` that vary in `train` or, with `keep_constant`, of all.

    `y` is the target, if the features are to predict one. `keep_constant` is for finding what is novel.
    """
    plain = {
        name: number
        for name in columns
        if train[name].kind != "string"
        and (number := learn_number(train[name].values, name, name, keep_constant))
    }
    numbers, categories, vocabularies = [], [], []
    for name in columns:
        column = train[name]
        if is_free_text(column):
            vocabularies.append(learn_vocabulary(column))
        elif column.kind == "string":
            categories.append(_learn_category(column, name, keep_constant))
        numbers.append(plain.get(name))
        # In a distance between rows, the parts of one date would outweigh all the other columns.
        if y is None and not keep_constant:
            continue
        if column.kind == "number" and column.qualifiers is not None:
            flags = (derived(train, f"{name}.{side}", name) for side in SIDES)
            numbers += [learn_number(flag.values, flag.name, name) for flag in flags]
        elif column.kind in ("date", "time"):
            for part in _useful_parts(train, name, list(plain.values()), y, len(classes)):
                if column.kind == "date":
                    numbers.append(learn_number(part.values, part.name, name))
                if part.name.rpartition(".")[2] in dates.CYCLES:
                    categories.append(_learn_category(part.as_labels(), name))
    schema = Schema(
        tuple(filter(None, numbers)),
        tuple(filter(None, categories)),
        tuple(vocabulary for vocabulary in vocabularies if vocabulary.words),
        classes,
    )
    used, levels = set(columns_of(schema)), {each.name: each.levels for each in schema.categories}
    formats = (for_later_files(train[name], levels.get(name, ())) for name in columns if name in used)
    return Encoder(tuple(formats), schema)


def fit_encoder(train: Dataset, keep_constant: bool = False, supervised: bool = True) -> Encoder:
    """`learn_encoder` for a dataset. Only if `supervised` may the target choose among the parts of a date."""
    columns = [name for name in train.columns if name not in train.identifiers]
    encoder = learn_encoder(
        train.cells(columns), columns, train.classes, keep_constant, train.y if supervised else None
    )
    return replace(encoder, schema=replace(encoder.schema, labels=train.labels))


def columns_of(schema: Schema) -> list[str]:
    """The user's columns that the features come from."""
    sources = [number.column for number in schema.numbers]
    sources += [category.column for category in schema.categories]
    return list(dict.fromkeys(sources + [vocabulary.column for vocabulary in schema.vocabularies]))


def rows_from_arrays(x: Array, y: Array | None = None, classes: int = 0) -> Features:
    """Rows straight from a matrix, scaled by its own statistics. Classes in `y` count from 0."""
    table = Table({f"x{j}": Column(ColumnFormat(f"x{j}", "number"), v) for j, v in enumerate(1.0 * x.T)})
    encoder = learn_encoder(table, list(table.columns), tuple(map(str, range(classes))))
    return encoder.encode(table, None if y is None else y.astype(np.int64 if classes else np.float64))
