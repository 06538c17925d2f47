"""The table of items that `data.items` names: their titles, and their features as a matrix."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.data.readers.names import name_key
from trynext.data.readers.reading import column_names, read_table
from trynext.data.table import Column, ColumnFormat, Table
from trynext.errors import InputError
from trynext.features.added import fit_added
from trynext.features.dense import DenseFeatures
from trynext.features.encoder import learn_encoder
from trynext.features.formulas.values import labels_of
from trynext.features.identifiers import is_identifier
from trynext.formatting import counted, listed
from trynext.models.pca import principal_components
from trynext.settings.features import NO_FEATURES, FeatureSettings
from trynext.settings.reading import ReadSettings
from trynext.tasks.recommender.columns import Index
from trynext.tasks.tabular.scanning import notes_without

# More features than this are reduced to their principal components.
MOST_FEATURES = 64
MOST_TAGS = 200
_TITLE = re.compile(r"(\w+[\W_])?(title|name)", re.IGNORECASE)


@dataclass(frozen=True)
class Catalogue:
    items: tuple[str, ...]  # the rated items in their order, then those that only this table has
    titles: tuple[str, ...]
    features: Array | None
    notes: tuple[str, ...]


def _title_column(table: Table, others: list[str]) -> str | None:
    texts = [name for name in others if table[name].kind == "string"]
    named = [name for name in texts if _TITLE.fullmatch(name)]
    return next(iter(named + [name for name in texts if len(table[name].levels) > 0.9 * len(table)]), None)


def _feature_columns(column: Column) -> list[Column]:
    """A list such as Action|Comedy becomes a flag for each tag, and a date a plain number."""
    if column.kind != "string":
        return [Column(ColumnFormat(column.name, "number"), column.values)]
    if not any("|" in level for level in column.levels):
        return [column]
    tags = [set(level.split("|")) for level in column.levels] + [set()]
    common = Counter(tag for each in tags for tag in sorted(each)).most_common(MOST_TAGS)
    flags = {f"{column.name}: {tag}": np.array([tag in each for each in tags]) for tag, _ in common}
    return [Column(ColumnFormat(name, "number"), 1.0 * flag[column.values]) for name, flag in flags.items()]


def _matrix(columns: list[Column], words: tuple[str, ...]) -> Array | None:
    """Centred features of unit total variance. No rating is seen here, so every item may be used."""
    table = Table({column.name: column for column in columns})
    encoder = learn_encoder(table, list(table.columns), as_words=words)
    if not encoder.formats:
        return None
    rows, space = encoder.encode(table), DenseFeatures(encoder.schema)
    x = space.points(rows)
    for j, number in enumerate(encoder.schema.numbers):
        if number.distinct == 2:  # a flag stays 0 or 1, so that a rare one does not become huge
            x[:, j] *= number.scale / (number.high - number.low)
    x -= x.mean(axis=0)
    if x.shape[1] > MOST_FEATURES:
        source: Source[Features] = in_memory(rows)
        points = source.prepare(lambda chunk: x[chunk.row], keep=False)
        x = principal_components(points, x.shape[1]).first(MOST_FEATURES).project(x)
    return x / np.sqrt((x**2).sum(axis=1).mean())


def _described(table: Table, others: list[str], usable: list[str], features: FeatureSettings) -> list[Column]:
    """The `usable` columns, and what `features` makes of the `others`."""
    row, named = np.arange(len(table)), (*features.categories, *features.words)
    items = Dataset(table, tuple(others), np.zeros(len(table)), row, row)
    added, cells = fit_added(items, features, others)
    columns = []
    for name in dict.fromkeys([*usable, *added.sources, *named]):
        columns += [labels_of(cells[name])] if name in named else _feature_columns(cells[name])
    return columns


def read_catalogue(
    path: Path,
    read: ReadSettings,
    ids_as: ColumnFormat,
    rated: tuple[str, ...],
    drop: tuple[str, ...] = (),
    wanted: FeatureSettings = NO_FEATURES,
) -> Catalogue:
    """Ids are in the column that is named as in the ratings, or else in the first."""
    names = column_names(path, read)
    alike = [name for name in names if name_key(name) == name_key(ids_as.name) and ids_as.place is None]
    key = (alike or names)[0]
    table = read_table(path, read, as_text=[key])
    ids = table[key].texts()
    row_of, known = Index(ids), Index(rated)
    matched = sum(row_of[item] >= 0 for item in rated)
    if not matched:
        raise InputError(
            f"data.items: no id in its column {key!r}, such as {listed(ids[:2])}, is a rated item, such as"
            f" {listed(rated[:2])}. Put the ids in the first column, or in one named {ids_as.name!r}."
        )
    items = tuple(dict.fromkeys([*rated, *(item for item in ids if item and known[item] < 0)]))
    row = np.array([row_of[item] for item in items])
    others = [name for name in table.columns if name not in (key, *drop)]
    title = _title_column(table, others)
    titles = () if title is None else tuple(np.array([*table[title].texts(), ""], object)[row])
    usable = [n for n in others if n != title and not is_identifier(table[n], np.arange(len(table)))]
    x = _matrix(_described(table, others, usable, wanted), wanted.words)
    features = None if x is None else np.vstack([x, np.zeros(x.shape[1])])[row].astype(np.float32)
    note = (
        f"The table of items describes {matched:,} of the {counted(len(rated), 'rated item')}, with"
        f" {'no titles' if title is None else f'titles in {title!r}'}"
        f" and {counted(0 if x is None else x.shape[1], 'feature')}."
    )
    remarks = (f"data.items: {each}" for each in notes_without(table.notes, drop))
    return Catalogue(items, titles, features, (note, *remarks))
