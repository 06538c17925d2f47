"""From a table to `Features`. Everything here is learned from training rows alone."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.features import Category, Features, Number, Schema, Vocabulary
from trynext.data.table import Column, ColumnFormat, Table, compact
from trynext.features import dates
from trynext.features.added import AddedFeatures, fit_added
from trynext.features.columns import (
    MOST_LEVELS,
    SIDES,
    derived,
    for_later_files,
    is_free_text,
    learn_category,
    learn_number,
    learn_words,
    useful_parts,
)
from trynext.features.formulas.values import labels_of
from trynext.features.text import learn_vocabulary, weigh_words
from trynext.persistence.stored import Stored
from trynext.settings.features import NO_FEATURES, FeatureSettings

# A value this many training ranges beyond the training range is reported as far outside it.
FAR = 1.0
# Columns become rows this many at a time, which stay in the cache.
TRANSPOSED_ROWS = 3000


def _codes(labels: Column, category: Category) -> Array:
    position = {level: code for code, level in enumerate(category.levels)}
    return np.array([position.get(level, len(position)) for level in (*labels.levels, "")])[labels.values]


@dataclass(frozen=True)
class Encoder(Stored):
    formats: tuple[ColumnFormat, ...]
    schema: Schema
    added: AddedFeatures = field(default_factory=AddedFeatures)

    def rows_of(self, table: Table, y: Array | None, row: Array | None, time: Array | None) -> Dataset:
        """`row`, which ascends, and `time` are for rows of the file that it was fitted on."""
        numbered = np.arange(len(table)) if row is None else row
        y = np.zeros(len(table)) if y is None else y
        return Dataset(
            table,
            tuple(table.columns),
            y,
            numbered,
            numbered,
            self.schema.classes,
            labels=self.schema.labels,
            table_rows=row,
            time=time,
            target=None if row is None else self.added.target,
        )

    def extended(self, table: Table, data: Dataset) -> Table:
        """Cells of `data`, with the columns of its formulas."""
        return self.added.extended(table, self.schema.added, data)

    def encode(
        self, table: Table, y: Array | None = None, row: Array | None = None, time: Array | None = None
    ) -> Features:
        """Rows that stand alone, such as those to predict for."""
        data = self.rows_of(table, y, row, time)
        return self._features(self.extended(table, data), data)

    def cells(self, data: Dataset) -> Table:
        """The columns that it reads, and those of its formulas."""
        return self.extended(data.cells([format.name for format in self.formats]), data)

    def transform(self, data: Dataset) -> Features:
        """Its own training rows get statistics of the target that leave them out."""
        return self._features(self.cells(data), data)

    def restricted(self, keeps: Callable[[Number | Category | Vocabulary], bool]) -> "Encoder":
        """With only some of its features."""
        schema = replace(
            self.schema,
            numbers=tuple(filter(keeps, self.schema.numbers)),
            categories=tuple(filter(keeps, self.schema.categories)),
            vocabularies=tuple(filter(keeps, self.schema.vocabularies)),
        )
        inputs, used = set(inputs_of(schema)), set(columns_of(schema))
        schema = replace(schema, added={name: read for name, read in schema.added.items() if name in inputs})
        return Encoder(tuple(format for format in self.formats if format.name in used), schema, self.added)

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
            codes[:, j] = _codes(labels_of(derived(table, category.name, category.column)), category)
        words = None
        if schema.vocabularies:
            from scipy.sparse import hstack

            weighed = [weigh_words(labels_of(table[v.column]), v) for v in schema.vocabularies]
            words = hstack(weighed, format="csr")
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


def learn_encoder(
    train: Table,
    columns: Sequence[str],
    classes: tuple[str, ...] = (),
    keep_constant: bool = False,
    y: Array | None = None,
    as_categories: Collection[str] = (),
    as_words: Collection[str] = (),
) -> Encoder:
    """An encoder of those `columns` that vary in `train` or, with `keep_constant`, of all.

    `y` is the target, if the features are to predict one. `keep_constant` is for finding what is novel.
    """
    plain = {
        name: number
        for name in columns
        if train[name].kind != "string"
        and name not in (*as_categories, *as_words)
        and (number := learn_number(train[name].values, name, name, keep_constant))
    }
    numbers, categories, vocabularies = [], [], []
    for name in columns:
        column = train[name]
        if name in as_words:
            vocabularies.append(learn_words(labels_of(column)))
            continue
        if name in as_categories:
            categories.append(learn_category(labels_of(column), name, keep_constant))
            continue
        if is_free_text(column):
            vocabularies.append(learn_vocabulary(column))
        elif column.kind == "string":
            categories.append(learn_category(column, name, keep_constant))
        numbers.append(plain.get(name))
        # In a distance between rows, the parts of one date would outweigh all the other columns.
        if y is None and not keep_constant:
            continue
        if column.kind == "number" and column.qualifiers is not None:
            flags = (derived(train, f"{name}.{side}", name) for side in SIDES)
            numbers += [learn_number(flag.values, flag.name, name) for flag in flags]
        elif column.kind in ("date", "time"):
            for part in useful_parts(train, name, list(plain.values()), y, len(classes)):
                if column.kind == "date":
                    numbers.append(learn_number(part.values, part.name, name))
                if part.name.rpartition(".")[2] in dates.CYCLES:
                    categories.append(learn_category(part.as_labels(), name))
    schema = Schema(
        tuple(filter(None, numbers)),
        tuple(filter(None, categories)),
        tuple(vocabulary for vocabulary in vocabularies if vocabulary.words),
        classes,
    )
    used, levels = set(columns_of(schema)), {each.name: each.levels for each in schema.categories}
    formats = (for_later_files(train[name], levels.get(name, ())) for name in columns if name in used)
    return Encoder(tuple(formats), schema)


def fit_encoder(
    train: Dataset,
    features: FeatureSettings = NO_FEATURES,
    *,
    keep_constant: bool = False,
    supervised: bool = True,
) -> Encoder:
    """`learn_encoder` for a dataset. Only if `supervised` may the target choose among the parts of a date."""
    named = (*features.categories, *features.words)
    columns = [name for name in train.columns if name not in train.identifiers or name in named]
    added, cells = fit_added(train, features, columns)
    sources = added.sources
    texts = [name for name in sources if cells[name].kind == "string"]
    encoder = learn_encoder(
        cells,
        [*columns, *sources],
        train.classes,
        keep_constant,
        train.y if supervised else None,
        as_categories=[*features.categories, *texts],
        as_words=features.words,
    )
    formats = {format.name: format for format in encoder.formats}
    sources = {name: read for name, read in sources.items() if name in formats}
    for name in {column for read in sources.values() for column in read} - set(formats):
        formats[name] = for_later_files(cells[name], compact(cells[name]).levels[:MOST_LEVELS])
    schema = replace(encoder.schema, labels=train.labels, added=sources)
    return Encoder(tuple(formats[name] for name in train.columns if name in formats), schema, added)


def inputs_of(schema: Schema) -> list[str]:
    """The columns and the formulas that the features come from."""
    sources = [number.column for number in schema.numbers]
    sources += [category.column for category in schema.categories]
    return list(dict.fromkeys(sources + [vocabulary.column for vocabulary in schema.vocabularies]))


def columns_of(schema: Schema) -> list[str]:
    """The user's columns that the features come from, directly or through formulas."""
    return list(dict.fromkeys(c for name in inputs_of(schema) for c in schema.added.get(name, (name,))))


def rows_from_arrays(x: Array, y: Array | None = None, classes: int = 0) -> Features:
    """Rows straight from a matrix, scaled by its own statistics. Classes in `y` count from 0."""
    table = Table({f"x{j}": Column(ColumnFormat(f"x{j}", "number"), v) for j, v in enumerate(1.0 * x.T)})
    encoder = learn_encoder(table, list(table.columns), tuple(map(str, range(classes))))
    return encoder.encode(table, None if y is None else y.astype(np.int64 if classes else np.float64))
