"""The split stage of every task that learns from a table's columns, on every engine."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import CV, TEST, TRAIN
from trynext.contracts.rows import Number
from trynext.contracts.settings import Settings
from trynext.contracts.table import Table
from trynext.contracts.table_view import TableView
from trynext.engines.scan import Scan
from trynext.features.encoder import Encoder, learn_encoder
from trynext.features.identifiers import is_identifier
from trynext.features.scaling import Moments, moments, rescaled
from trynext.numerics.partition import assign_parts
from trynext.numerics.runs import MOST_ROWS
from trynext.tables.origins import typed_values
from trynext.tasks import split_notes
from trynext.tasks.arranging import Arrangement, Assign, RowIdentity, arrange, usable_rows
from trynext.tasks.copies import distinct_rows
from trynext.tasks.encoded import EncodedSplit, Whole
from trynext.tasks.sampling import working_sample
from trynext.tasks.scanning import notes_without, without_dropped
from trynext.tasks.target import NO_TARGET, Target


def _identifiers(table: Table, names: Sequence[str], row: Array) -> list[str]:
    """Those of `names` that are identifiers, unless no other column would be left."""
    distinct = distinct_rows(table, list(table.columns))
    found = [name for name in names if is_identifier(table[name].take(distinct), row[distinct])]
    return found if len(found) < len(names) else [name for name in found if table[name].kind == "string"]


def _identity(table: Table, names: Sequence[str], row: Array, drop: Sequence[str]) -> RowIdentity:
    """A dropped identifier still decides the parts, so that dropping it moves no row."""
    found = _identifiers(table, names, row)
    content = [name for name in names if name not in found]
    # An exported index, which is numbered afresh each time, is a number and comes first.
    texts = [name for name in found if table[name].kind == "string"]
    identifier = next(iter(texts or found[::-1]), None)
    compared = [name for name in content if name not in drop]
    return RowIdentity(identifier, compared or content, content)


def _require_enough(rows: int, names: Sequence[str]) -> None:
    if not names or rows < 3:
        raise InputError(
            f"The table has {rows} usable row(s) and {len(names)} column(s) to learn from."
            " At least three rows and one such column are needed."
        )


def _members(arranged: Arrangement, row: Array) -> list[Array]:
    """For each part, those of the sample's rows that it holds, in the part's order."""
    order = np.argsort(arranged.place[row])
    members = [order[arranged.parts[row[order]] == part] for part in (TRAIN, CV, TEST)]
    if min(arranged.sizes) == 0:
        raise InputError(
            f"{sum(arranged.sizes)} rows are too few to split, since a class needs three different rows to"
            " reach every part. Add rows or, if the target is a quantity, set task=regression."
        )
    if min(map(len, members)) == 0:
        raise InputError(
            f"A part has only {min(arranged.sizes):,} rows, and the sample missed them all."
            " Raise stream.sample_rows, or give that part a larger share in split.fractions."
        )
    return members


def _training_moments(numbers: Sequence[Number], table: Table, row: Array, parts: Array) -> Moments:
    return moments(numbers, table, parts == TRAIN)


def _scaled_by_all(encoder: Encoder, scan: Scan, parts: Array) -> Encoder:
    numbers = encoder.layout.numbers
    if not numbers:
        return encoder
    names = [number.column for number in numbers]
    total = reduce(operator.add, scan.map("Scaling", partial(_training_moments, numbers), names, parts))
    return replace(encoder, layout=replace(encoder.layout, numbers=rescaled(numbers, total)))


def split_table(
    settings: Settings,
    scan: Scan,
    task: str,
    target: Target = NO_TARGET,
    assign: Assign = assign_parts,
    novelty: bool = False,
) -> EncodedSplit:
    """With `novelty`, no row of class 1 is trained on, and columns that training never varies are kept."""
    data, split = settings.data, settings.split
    names = [column.name for column in scan.formats if column.name not in (data.target, split.group)]
    _require_enough(len(scan), names)
    if len(scan) > MOST_ROWS:
        raise InputError(f"The table has {len(scan):,} rows, and the limit is {MOST_ROWS:,}. Use part of it.")
    if split.time is not None and scan.format_of(split.time).kind == "string":
        raise InputError(f"split.time: {split.time!r} holds text. Choose a column of dates or numbers.")
    table, sampled = working_sample(scan, settings, target)
    y, _, usable = usable_rows(split, target, table)
    row = np.flatnonzero(usable) if sampled is None else sampled
    kept, y = table if usable.all() else table.take(usable), y[usable]
    _require_enough(len(row), names)

    identity = _identity(kept, names, row, data.drop)
    arranged = arrange(scan, split, target, kept, identity, assign, novelty)
    members = _members(arranged, row)

    # Nothing that is handed on holds a cell of a dropped column.
    table, as_read = without_dropped(table, data.drop), [kept.take(rows) for rows in members]
    tables = [without_dropped(cells, data.drop) for cells in as_read]
    wanted = [name for name in names if name not in data.drop]
    identifiers = _identifiers(tables[TRAIN], wanted, row[members[TRAIN]])
    identifiers = [name for name in identifiers if name not in data.keep]
    columns = [name for name in wanted if name not in identifiers]
    answers = y[members[TRAIN]] if task in ("regression", "classification") else None
    encoder = learn_encoder(tables[TRAIN], columns, target.classes, keep_constant=novelty, y=answers)
    if not encoder.formats:
        raise InputError(
            "No column is left to learn from: each is constant in the training rows, an identifier or in"
            " data.drop. Add a column, or name an identifier in data.keep to use it."
        )
    if len(members[TRAIN]) < arranged.sizes[TRAIN]:
        encoder = _scaled_by_all(encoder, scan, arranged.parts)
    if target.format is not None:
        labels = tuple(typed_values(target.format, target.classes))
        encoder = replace(encoder, layout=replace(encoder.layout, labels=labels))
    source = TableView(table, np.flatnonzero(usable)).select(wanted)
    train, cv, test = (
        replace(
            encoder.encode(cells, y[rows], row[rows], arranged.unit[row[rows]].astype(np.int64)),
            source=source[rows],
        )
        for cells, rows in zip(tables, members, strict=True)
    )
    whole = None
    if sampled is not None or scan.engine.name != "memory":
        whole = Whole(
            engine=scan.engine.name,
            sizes=arranged.sizes,
            units=arranged.units,
            place=arranged.place,
            starts=scan.starts,
            target=target,
            digest=arranged.digest,
            table=None if scan.table is None else without_dropped(scan.table, data.drop),
            formats=tuple(column for column in scan.formats if column.name not in data.drop),
        )
    return EncodedSplit(
        task=task,
        parts=arranged.parts,
        table=table,
        encoder=encoder,
        target=target.format,
        train=train,
        cv=cv,
        test=test,
        by_time=split.time is not None,
        sampled=sampled,
        whole=whole,
        by_place=(identity.identifier, split.group, split.time) == (None, None, None),
        membership=arranged.membership,
        exhibits=(split_notes.column_types(settings, as_read[TRAIN], encoder, identifiers),),
        notes=(
            split_notes.sizes(settings, arranged.sizes),
            *split_notes.sample(task, arranged.sizes, [len(rows) for rows in members]),
            *notes_without(arranged.notes, data.drop),
            *target.notes,
            *split_notes.dropped(settings, arranged),
            *split_notes.unsplit_classes(() if novelty else target.classes, arranged.held_out),
            *split_notes.far_values(encoder, cv),
        ),
        findings=(
            *split_notes.identifiers(identifiers),
            *split_notes.copies(arranged),
            *split_notes.many_dropped(settings, arranged),
            *split_notes.lone_groups(split.group if split.time is None else None, arranged.units),
            *split_notes.doubtful_columns(settings, tables[TRAIN], encoder),
        ),
    )
