"""Read ratings, and split them so that a user's repeated ratings of one item stay together."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trynext.arrays import Array
from trynext.data.hashing import row_keys
from trynext.data.readers.reading import column_names, read_table
from trynext.data.table import Column, Table
from trynext.errors import InputError
from trynext.evaluation.groups import count_groups, group_keys, split_rows
from trynext.evaluation.partition import CV, DROPPED, TEST, TRAIN, stratified_order
from trynext.formatting import counted
from trynext.models.recommender.ratings import Ratings
from trynext.numerics.runs import first_equal
from trynext.settings.data import SplitSettings
from trynext.settings.features import NO_FEATURES
from trynext.tasks.job import Job
from trynext.tasks.recommender.catalogue import read_catalogue
from trynext.tasks.recommender.columns import rating_columns
from trynext.tasks.recommender.outcomes import Names, RatingsSplit
from trynext.tasks.tabular.membership import Membership, remembered
from trynext.tasks.tabular.scanning import notes_without

FEWEST_RATINGS = 10


def _read(job: Job) -> tuple[Table, tuple[str, ...]]:
    settings, path = job.settings, Path(str(job.settings.data.path))
    if job.table is not None:
        return job.table, rating_columns(settings.data, list(job.table.columns))
    columns = rating_columns(settings.data, column_names(path, settings.read))
    return read_table(path, settings.read, as_text=columns[:2]), columns


def _usable(table: Table, rating: Column, needed: list[Column], split: SplitSettings) -> Array:
    if rating.kind != "number":
        raise InputError(
            f"The ratings in {rating.name!r} are not numbers. Correct them, or name another column with"
            " --target."
        )
    if split.time is not None:
        if table[split.time].kind == "string":
            raise InputError(f"split.time: {split.time!r} holds text. Choose a column of dates or numbers.")
        needed = [*needed, table[split.time]]
    usable = np.isfinite(rating.values)
    for column in needed:
        usable &= ~column.blank
    if (count := int(usable.sum())) < FEWEST_RATINGS:
        raise InputError(
            f"The table has {counted(count, 'complete rating')}. At least {FEWEST_RATINGS} are needed."
        )
    if np.ptp(rating.values[usable]) == 0:
        raise InputError(
            f"Every rating in {rating.name!r} is the same, so there is nothing to predict. For clicks or"
            " purchases, add a 0 for items that were shown and not chosen."
        )
    return usable


def _assign(
    table: Table, split: SplitSettings, user: Array, pair: Array, names: Array
) -> tuple[Array, Array, list[Array]]:
    """Each rating's part and its group for intervals, and each part's ratings in a representative order.

    `names` stand for the user and item as they are spelled, and are hashed unless there is a group.
    """
    if split.group is not None:
        names = group_keys(table[split.group], np.arange(len(pair)))
    parts, group, order = split_rows(
        split, pair, names, None if split.time is None else table[split.time].values
    )
    if order is None:
        order = stratified_order(group, np.zeros(len(pair), np.int8), split.seed + 1)
        group = user if split.group is None else group
    members = [order[parts[order] == part] for part in (TRAIN, CV, TEST)]
    if min(map(len, members)) == 0:
        raise InputError("The ratings cover fewer than three pairs of user and item. Add ratings.")
    return parts, group, members


@dataclass(frozen=True)
class RatingsRead:
    split: RatingsSplit
    rating_column: str
    rated_items: int
    repeats: int  # ratings of an item that the same user had already rated
    notes: list[str]  # the readers'


def run(job: Job) -> RatingsRead:
    settings = job.settings
    table, (user_column, item_column, rating_column) = _read(job)
    users, items = table[user_column].as_labels(), table[item_column].as_labels()
    if needed := [name for name in (user_column, item_column, rating_column) if name in settings.data.drop]:
        raise InputError(
            f"{needed[0]!r} holds the users, items or ratings, so it cannot be in data.drop. Take it out, or"
            " name other columns with data.user, data.item and data.target."
        )
    usable = _usable(table, table[rating_column], [users, items], settings.split)
    if not usable.all():
        table, users, items = table.take(usable), users.take(usable), items.take(usable)
    notes = [*notes_without(table.notes, settings.data.drop)]
    names, features = Names((users.format, items.format), users.levels, items.levels), None
    if settings.data.items is None and settings.features != NO_FEATURES:
        raise InputError(
            "A recommender's features are columns of its items. Set data.items to a table of them."
        )
    if settings.data.items is not None:
        read = settings.read.for_other_file()
        catalogue = read_catalogue(
            Path(settings.data.items), read, items.format, items.levels, settings.data.drop, settings.features
        )
        names = Names((users.format, items.format), users.levels, catalogue.items, catalogue.titles)
        features, notes = catalogue.features, [*notes, *catalogue.notes]

    pair = first_equal(users.values.astype(np.int64) * len(names.items) + items.values)
    pairs = Table({user_column: users, item_column: items})
    content = row_keys(pairs, list(pairs.columns))
    part, group, members = _assign(table, settings.split, users.values, pair, content)
    some = remembered(content, len(content))
    ratings = Ratings(
        len(names.users),
        len(names.items),
        users.values,
        items.values,
        table[rating_column].values,
        group,
        features,
        settings.split.time is not None,
    )
    parts = np.full(len(usable), DROPPED, np.int8)
    parts[usable] = part
    split = RatingsSplit(
        task="recommender",
        parts=parts,
        names=names,
        table=pairs.take(np.arange(FEWEST_RATINGS)),
        train=ratings[members[TRAIN]],
        cv=ratings[members[CV]],
        test=ratings[members[TEST]],
        membership=Membership.of(content[some], part[some]),
    )
    return RatingsRead(split, rating_column, len(items.levels), len(pair) - count_groups(pair), notes)
