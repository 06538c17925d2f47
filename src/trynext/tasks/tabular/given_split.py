"""The user's own split: a column that names each row's part, or files that are the CV and test parts."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Column
from trynext.errors import InputError
from trynext.evaluation.groups import Assign, Parts, cut_by_time, grouped, split_rows
from trynext.evaluation.partition import CV, DROPPED, PARTS, TEST, TRAIN
from trynext.formatting import listed
from trynext.numerics.runs import counts_of, first_equal
from trynext.settings import Settings
from trynext.settings.data import SplitSettings

# The column that reading adds where parts are files.
FILE_COLUMN = "(part)"
_SPELLINGS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("cv", "dev", "val", "valid", "validation"), CV),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}


def part_files(settings: Settings) -> dict[str, str]:
    files = {"cv": settings.data.cv, "test": settings.data.test}
    return {part: path for part, path in files.items() if path is not None}


def part_column(settings: Settings) -> str | None:
    return FILE_COLUMN if part_files(settings) else settings.split.column


def reserved_columns(settings: Settings) -> set[str | None]:
    """Those that say something about a row, and are never features."""
    return {settings.data.target, settings.split.group, settings.data.weight, part_column(settings)}


def named_parts(column: Column) -> Array:
    labels = column.as_labels()
    parts = np.array([*(_SPELLINGS.get(level.strip().lower(), -1) for level in labels.levels), -1], np.int8)
    if len(unknown := np.unique(labels.values[parts[labels.values] < 0])):
        found = (
            listed([labels.levels[code] for code in unknown if code >= 0]) if unknown[-1] >= 0 else "blanks"
        )
        raise InputError(
            f"split.column: {column.name!r} holds {found}. Every row must say train, cv or test."
            " To keep a column's groups whole, use split.group."
        )
    return parts[labels.values]


def cv_is_given(settings: Settings, cv: Dataset) -> bool:
    """Whether the user chose these CV rows, which then must not rotate or be learned from."""
    name = settings.split.column
    if name is None or name not in cv.table.columns:
        return name is not None or settings.data.cv is not None
    return bool(named_parts(cv[:1].column(name))[0] == CV)


def _require_parts(split: SplitSettings, files: Collection[str], counts: Array) -> None:
    if not counts[TRAIN]:
        where = "data.path has no row" if files else f"split.column: {split.column!r} says train in no row"
        raise InputError(f"{where} with a target, so there is nothing to learn from. Add training rows.")
    for name in files:
        if not counts[PARTS.index(name)]:
            raise InputError(
                f"No row of data.{name} has a target, so it cannot be scored. Remove data.{name}, and give"
                " the file to `trynext predict` afterwards."
            )


@dataclass(frozen=True)
class GivenSplit:
    """The parts that the user gave, and how many of their rows a split of ours would not have held out."""

    parts: tuple[int, ...]
    copies: int  # of training rows
    in_training_groups: int
    older: int  # than the newest training row


def _filled_in(
    split: SplitSettings, parts: Array, cut: Callable[[SplitSettings, Array], Array], lacking: Sequence[int]
) -> Array:
    """The parts, with those that are `lacking` cut from the training rows in their usual proportion."""
    parts, free = parts.copy(), parts == TRAIN
    if len(lacking) == 2:
        parts[free] = cut(split, free)
    elif lacking:  # cut in three as always, and join the two held-out parts
        share = split.fractions[lacking[0]] / (split.fractions[TRAIN] + split.fractions[lacking[0]])
        found = cut(replace(split, fractions=(1 - share, share / 2, share / 2)), free)
        parts[free] = np.where((found == CV) | (found == TEST), lacking[0], found)
    return parts


def follow_parts(
    split: SplitSettings,
    given: Array,
    files: Collection[str],
    copies: Array,
    names: Array | None,
    times: Array | None,
    strata: Array,
    assign: Assign,
) -> tuple[Parts, GivenSplit]:
    """`split_rows`, where each row has a `given` part."""
    counts = counts_of(given, DROPPED)
    _require_parts(split, files, counts)

    def cut(settings: SplitSettings, rows: Array) -> Array:
        own_names, own_times = (None if values is None else values[rows] for values in (names, times))
        return split_rows(
            settings, first_equal(copies[rows]), own_names, own_times, strata[rows], assign
        ).part

    parts = _filled_in(split, given, cut, [part for part in (CV, TEST) if not counts[part]])
    train, held_out = given == TRAIN, given != TRAIN
    groups = None if split.group is None else names
    found = GivenSplit(
        tuple(part for part in (CV, TEST) if counts[part]),
        int(np.isin(copies[held_out], copies[train]).sum()),
        0 if groups is None else int(np.isin(groups[held_out], groups[train]).sum()),
        0 if times is None else int(np.count_nonzero(times[held_out] < times[train].max())),
    )
    if times is not None:
        _, spans, newest_first = cut_by_time(str(split.time), times, None, split.fractions)
        return Parts(parts, spans - spans % 3 + parts % 3, newest_first), found
    group = copies if groups is None else grouped(str(split.group), groups, copies, fewest=1)
    return Parts(parts, group, None), found
