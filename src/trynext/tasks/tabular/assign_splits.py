"""Every row's part, unit and place in order, from one pass that keeps a few bytes of each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.scan import Scan
from trynext.data.hashing import row_keys
from trynext.data.table import Table
from trynext.data.target import Target
from trynext.data.weights import row_weights
from trynext.evaluation.groups import Assign, count_groups, group_keys, split_rows, value_keys
from trynext.evaluation.partition import CV, DROPPED, TEST, TRAIN, hashed, stratified_order
from trynext.numerics.runs import counts_of
from trynext.settings import Settings
from trynext.settings.data import SplitSettings
from trynext.tasks.tabular.duplicates import Chance, chance_of_repeats, original_rows
from trynext.tasks.tabular.given_split import (
    GivenSplit,
    follow_parts,
    named_parts,
    part_column,
    part_files,
)
from trynext.tasks.tabular.membership import Membership, remembered

# Each chunk of a streamed file may have remarks of its own.
MOST_LATE_NOTES = 5


@dataclass(frozen=True)
class RowIdentity:
    """The columns that tell one row from another."""

    identifier: str | None  # its value, if there is no group, decides a row's part
    compared: Sequence[str]  # rows that agree in these are copies
    content: Sequence[str]  # these and the dropped ones, by which a later run knows a row


@dataclass(frozen=True)
class SplitAssignment:
    """Arrays have an entry for each row of the file."""

    parts: Array
    place: Array  # train rows first, then CV, then test, each in a shuffled order; -1 for a dropped row
    group: Array
    sizes: tuple[int, ...]  # the rows of each part
    groups: tuple[int, ...]  # how many each part has
    held_out: Array  # the CV and test rows of each class
    no_target: int  # rows that were dropped, by cause
    no_time: int
    unwanted: int
    copies: int
    digest: int  # of the usable rows
    notes: tuple[str, ...]  # on how the table was read
    membership: Membership
    no_weight: int = 0  # rows of weight 0, which were dropped
    given: GivenSplit | None = None


class _Outline(NamedTuple):
    usable: Array
    no_target: int
    no_weight: int
    arrays: dict[str, Array]  # what the split needs of each usable row
    notes: tuple[str, ...]
    remembered: list[tuple[Array, Array]]  # some of the file's rows, and the hashes of their content


def _counts(target: Target, table: Table, known: Array) -> Array:
    """Whether each row has a target, and a weight above 0."""
    return known if target.weight is None else known & (row_weights(table[target.weight], known) > 0)


def usable_rows(split: SplitSettings, target: Target, table: Table) -> tuple[Array, Array, Array]:
    """y, whether each row has one, and whether it has all that it takes to be split."""
    y, known = target.encode(table)
    usable = known if split.time is None else known & ~table[split.time].blank
    return y, known, usable & _counts(target, table, known)


def _outline(
    split: SplitSettings,
    column: str | None,
    target: Target,
    identity: RowIdentity,
    rows: int,
    table: Table,
    row: Array,
) -> _Outline:
    y, known, usable = usable_rows(split, target, table)
    answer = y if target.classes else hashed((y + 0.0).view(np.uint64), 0)
    arrays = {"key": row_keys(table, identity.compared), "answer": answer.astype(np.int16)}
    content = arrays["key"] if identity.content == identity.compared else row_keys(table, identity.content)
    if split.group is not None:
        arrays["name"] = group_keys(table[split.group], row)
    elif identity.identifier is not None and split.time is None:
        arrays["name"] = value_keys(table[identity.identifier], row)
    if split.time is not None:
        arrays["time"] = table[split.time].values
    arrays = {name: values[usable] for name, values in arrays.items()}
    if column is not None:
        arrays["part"] = named_parts(table[column].take(usable))
    some = usable & remembered(content, rows)
    no_target = int(np.count_nonzero(~known))
    no_weight = int(np.count_nonzero(~_counts(target, table, known))) - no_target
    return _Outline(usable, no_target, no_weight, arrays, table.notes, [(row[some], content[some])])


def _outlines(scan: Scan, settings: Settings, target: Target, identity: RowIdentity) -> _Outline:
    usable, no_target, arrays, notes = np.empty(len(scan), bool), 0, {}, dict.fromkeys(scan.notes)
    seen = kept = no_weight = 0
    contents = []
    outline = partial(_outline, settings.split, part_column(settings), target, identity, len(scan))
    for mask, lacking, weightless, found, remarks, some in scan.map("Splitting", outline, None):
        count = int(np.count_nonzero(mask))
        notes |= dict.fromkeys(remarks if len(notes) < len(scan.notes) + MOST_LATE_NOTES else ())
        for name, values in found.items():
            if name not in arrays:
                arrays[name] = np.empty(len(scan), values.dtype)
            arrays[name][kept : kept + count] = values
        usable[seen : seen + len(mask)] = mask
        seen, kept, no_target = seen + len(mask), kept + count, no_target + lacking
        no_weight += weightless
        contents += some
    arrays = {name: values[:kept] for name, values in arrays.items()}
    return _Outline(usable, no_target, no_weight, arrays, tuple(notes), contents)


def _spread(values: Array, usable: Array, fill: int) -> Array:
    """An entry for each row of the file, from one for each usable row."""
    if len(values) == len(usable):
        return values
    spread = np.full(len(usable), fill, values.dtype)
    spread[usable] = values
    return spread


def _chance_of(chance: Chance, table: Table, row: Array, asked: Array) -> Array:
    return chance(table.take(asked))


def _expected(scan: Scan, sample: Table, compared: Sequence[str], usable: Array, asked: Array) -> Array:
    chance = chance_of_repeats(sample, compared, len(asked))
    if chance is None:
        return np.zeros(np.count_nonzero(asked))
    found = scan.map("Looking for copies", partial(_chance_of, chance), None, _spread(asked, usable, False))
    return np.concatenate(list(found))


def assign_splits(
    scan: Scan,
    settings: Settings,
    target: Target,
    sample: Table,
    identity: RowIdentity,
    assign: Assign,
    novelty: bool,
) -> SplitAssignment:
    """`sample` holds usable rows."""
    split = settings.split
    usable, no_target, no_weight, arrays, notes, contents = _outlines(scan, settings, target, identity)
    scan.engine.progress("Splitting")
    digest = crc32(arrays["answer"].data, crc32(arrays["key"].data))
    expected = partial(_expected, scan, sample, identity.compared, usable)
    group = original_rows(arrays.pop("key"), arrays["answer"], expected)
    count, copies = len(group), len(group) - count_groups(group)
    strata = arrays.pop("answer") if target.classes else np.zeros_like(arrays.pop("answer"), np.int8)
    known, given = (group, arrays.pop("name", None), arrays.pop("time", None), strata, assign), None
    if "part" in arrays:
        (parts, group, newest_first), given = follow_parts(
            split, arrays["part"], part_files(settings), *known
        )
    else:
        parts, group, newest_first = split_rows(split, *known)
    del known
    if novelty:
        parts[(parts == TRAIN) & (strata == 1)] = DROPPED

    place = np.full(count, -1, np.int32)
    sizes, groups = list[int](), list[int]()
    for part in (TRAIN, CV, TEST):
        members = parts == part
        if newest_first is not None:
            order = newest_first[members[newest_first]]
        elif members.any():
            order = stratified_order(group[members], strata[members], split.seed + 1)
            order = np.arange(count, dtype=np.int32)[members][order]
        else:
            order = np.empty(0, np.int32)
        place[order] = np.arange(sum(sizes), sum(sizes) + len(order), dtype=np.int32)
        sizes.append(len(order))
        groups.append(1 + int(np.count_nonzero(np.diff(group[order]))))
    file_parts = _spread(parts, usable, DROPPED)
    row, content = map(np.concatenate, zip(*contents, strict=True))
    return SplitAssignment(
        parts=file_parts,
        place=_spread(place, usable, -1),
        group=_spread(group, usable, -1),
        sizes=tuple(sizes),
        groups=tuple(groups),
        held_out=counts_of(strata[(parts == CV) | (parts == TEST)], max(len(target.classes), 1)),
        no_target=no_target,
        no_time=len(usable) - count - no_target - no_weight,
        unwanted=count - sum(sizes),
        copies=copies,
        digest=digest,
        notes=notes,
        membership=Membership.of(content, file_parts[row]),
        no_weight=no_weight,
        given=given,
    )
