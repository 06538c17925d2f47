"""The split stage of every task that learns from a table's columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.job import Job
from trynext.contracts.outcomes import CV, DROPPED, TEST, TRAIN
from trynext.contracts.settings import Settings
from trynext.contracts.table import ColumnFormat, Table
from trynext.features.encoder import learn_encoder
from trynext.features.identifiers import is_identifier
from trynext.numerics.partition import assign_parts, fair_order
from trynext.tables.reading import read_table
from trynext.tasks import split_notes
from trynext.tasks.copies import first_alike, original_rows
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.units import cut_by_time, grouped

# (unit, strata, fractions, seed) -> each row's part
Assign = Callable[[Array, Array, Sequence[float], int], Array]


@dataclass(frozen=True)
class Target:
    """What is predicted, for every row of the file."""

    y: Array  # float64, or int64 indices into `classes`
    known: Array  # False where the row has no target and is dropped
    format: ColumnFormat | None = None
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def no_target(table: Table) -> Target:
    return Target(np.zeros(len(table)), np.ones(len(table), bool))


def table_of(job: Job) -> Table:
    if job.table is not None:
        return job.table
    settings = job.settings
    group = [settings.split.group] if settings.split.group not in (None, settings.split.time) else []
    return read_table(Path(str(settings.data.path)), settings.read, as_text=group)


def _identifiers(table: Table, names: Sequence[str], row: Array) -> list[str]:
    """Those of `names` that are identifiers, unless no other column would be left."""
    _, distinct = np.unique(first_alike(list(table.columns.values()), len(row)), return_index=True)
    found = [name for name in names if is_identifier(table[name].take(distinct), row[distinct])]
    return found if len(found) < len(names) else [name for name in found if table[name].kind == "string"]


def _arrange(
    settings: Settings, table: Table, strata: Array, originals: Array, assign: Assign
) -> tuple[Array, Array, Array]:
    """Each row's part and unit, and the order in which every prefix is a fair subset."""
    split = settings.split
    groups = None if split.group is None else grouped(table[split.group], originals)
    if split.time is not None:
        return cut_by_time(table[split.time], groups, split.fractions)
    unit = originals if groups is None else groups
    parts = assign(unit, strata, split.fractions, split.seed)
    if groups is not None and len(np.unique(parts)) < 3:  # too few groups to stratify
        parts = assign(unit, np.zeros_like(strata), split.fractions, split.seed)
    members = [np.flatnonzero(parts == part) for part in np.unique(parts)]
    order = [rows[fair_order(unit[rows], strata[rows], split.seed + 1)] for rows in members]
    return parts, unit, np.concatenate(order)


def split_table(
    settings: Settings, table: Table, task: str, target: Target, assign: Assign = assign_parts
) -> EncodedSplit:
    data, split = settings.data, settings.split
    usable = target.known if split.time is None else target.known & ~table[split.time].blank
    row = np.flatnonzero(usable)
    kept, y = table if usable.all() else table.take(row), target.y[row]
    names = [name for name in table.columns if name not in (data.target, split.group)]
    if not names or len(row) < 3:
        raise InputError(
            f"The table has {len(row)} usable row(s) and {len(names)} column(s) to learn from."
            " At least three rows and one such column are needed."
        )

    # Copies are found without regard to data.drop, so that dropping a column never moves the test rows.
    labels = _identifiers(kept, names, row)
    originals = original_rows([kept[name] for name in names if name not in labels], y)
    strata = y if target.classes else np.zeros(len(y), np.int64)
    part, unit, order = _arrange(settings, kept, strata, originals, assign)
    members = [order[part[order] == index] for index in (TRAIN, CV, TEST)]
    if min(map(len, members)) == 0:
        raise InputError(
            f"{len(row)} rows are too few to split, since a class needs three different rows to reach every"
            " part. Add rows or, if the target is a quantity, set task=regression."
        )

    tables = [kept.take(rows) for rows in members]
    wanted = [name for name in names if name not in data.drop]
    identifiers = _identifiers(tables[TRAIN], wanted, row[members[TRAIN]])
    identifiers = [name for name in identifiers if name not in data.keep]
    columns = [name for name in wanted if name not in identifiers]
    encoder = learn_encoder(tables[TRAIN], columns, target.classes)
    if not encoder.formats:
        raise InputError(
            "No column is left to learn from: each is constant in the training rows, an identifier or in"
            " data.drop. Add a column, or name an identifier in data.keep to use it."
        )
    train, cv, test = (
        encoder.encode(cells, y[rows], row[rows], unit[rows])
        for cells, rows in zip(tables, members, strict=True)
    )
    parts = np.full(len(table), DROPPED, np.int8)
    parts[row] = part
    return EncodedSplit(
        task=task,
        parts=parts,
        table=table,
        encoder=encoder,
        target=target.format,
        train=train,
        cv=cv,
        test=test,
        by_time=split.time is not None,
        exhibits=(split_notes.column_types(settings, tables[TRAIN], encoder, identifiers),),
        notes=(
            split_notes.sizes(settings, parts),
            *table.notes,
            *target.notes,
            *split_notes.dropped(settings, target.known, usable),
            *split_notes.unsplit_classes(target.classes, y, part),
            *split_notes.far_values(encoder, cv),
        ),
        findings=(*split_notes.identifiers(identifiers), *split_notes.copies(originals)),
    )
