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
from trynext.engines.scan import Scan
from trynext.features.encoder import Encoder, learn_encoder
from trynext.features.identifiers import is_identifier
from trynext.features.scaling import Moments, moments, rescaled
from trynext.numerics.partition import assign_parts
from trynext.numerics.runs import MOST_ROWS
from trynext.tasks import split_notes
from trynext.tasks.arranging import Arrangement, Assign, arrange, usable_rows
from trynext.tasks.copies import row_keys
from trynext.tasks.encoded import EncodedSplit, Whole
from trynext.tasks.sampling import working_sample
from trynext.tasks.target import NO_TARGET, Target


def _identifiers(table: Table, names: Sequence[str], row: Array) -> list[str]:
    """Those of `names` that are identifiers, unless no other column would be left."""
    _, distinct = np.unique(row_keys(table, list(table.columns)), return_index=True)
    distinct.sort()
    found = [name for name in names if is_identifier(table[name].take(distinct), row[distinct])]
    return found if len(found) < len(names) else [name for name in found if table[name].kind == "string"]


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

    # Copies are found without regard to data.drop, so that dropping a column never moves the test rows.
    labels = _identifiers(kept, names, row)
    compared = [name for name in names if name not in labels]
    arranged = arrange(scan, split, target, kept, compared, assign, novelty)
    members = _members(arranged, row)

    tables = [kept.take(rows) for rows in members]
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
    train, cv, test = (
        encoder.encode(cells, y[rows], row[rows], arranged.unit[row[rows]].astype(np.int64))
        for cells, rows in zip(tables, members, strict=True)
    )
    whole = None
    if sampled is not None or scan.engine.name != "memory":
        counts = arranged.sizes, arranged.units
        whole = Whole(
            scan.engine.name, *counts, arranged.place, scan.starts, target, arranged.digest, scan.table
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
        exhibits=(split_notes.column_types(settings, tables[TRAIN], encoder, identifiers),),
        notes=(
            split_notes.sizes(settings, arranged.sizes),
            *split_notes.sample(task, arranged.sizes, [len(rows) for rows in members]),
            *arranged.notes,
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
        ),
    )
