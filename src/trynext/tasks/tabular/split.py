"""The split stage of every task that learns from a table's columns, on every engine."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.engines.scan import Scan
from trynext.data.features import Category, Number, Vocabulary
from trynext.data.readers.origins import typed_values
from trynext.data.table import Table
from trynext.data.target import NO_TARGET, Target
from trynext.diagnostics.data_checks.missing_codes import missing_codes
from trynext.errors import InputError
from trynext.evaluation.groups import Assign
from trynext.evaluation.partition import CV, TEST, TRAIN, assign_parts
from trynext.features.encoder import Encoder, fit_encoder
from trynext.features.identifiers import is_identifier
from trynext.features.scaling import Moments, moments, rescaled
from trynext.numerics.runs import MOST_ROWS
from trynext.settings import Settings
from trynext.tasks.tabular.added_features import check_against
from trynext.tasks.tabular.assign_splits import RowIdentity, SplitAssignment, assign_splits, usable_rows
from trynext.tasks.tabular.duplicates import distinct_rows
from trynext.tasks.tabular.given_split import reserved_columns
from trynext.tasks.tabular.outcomes import FullDataset, TableSplit
from trynext.tasks.tabular.sampling import working_sample
from trynext.tasks.tabular.scanning import without_dropped
from trynext.tasks.task import SUPERVISED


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


def _members(assignment: SplitAssignment, row: Array) -> list[Array]:
    """For each part, those of the sample's rows that it holds, in the part's order."""
    order = np.argsort(assignment.place[row])
    members = [order[assignment.parts[row[order]] == part] for part in (TRAIN, CV, TEST)]
    if min(assignment.sizes) == 0:
        raise InputError(
            f"{sum(assignment.sizes)} rows are too few to split, since a class needs three different rows to"
            " reach every part. Add rows or, if the target is a quantity, set task=regression."
        )
    if min(map(len, members)) == 0:
        raise InputError(
            f"A part has only {min(assignment.sizes):,} rows, and the sample missed them all."
            " Raise stream.sample_rows, or give that part a larger share in split.fractions."
        )
    return members


def _training_moments(encoder: Encoder, time: str | None, table: Table, row: Array, parts: Array) -> Moments:
    rows = encoder.rows_of(table, None, row, None if time is None else table[time].values)
    return moments(encoder.schema.numbers, encoder.extended(table, rows), parts == TRAIN)


def _scaled_by_all(encoder: Encoder, scan: Scan, parts: Array, time: str | None) -> Encoder:
    numbers = encoder.schema.numbers
    if not numbers:
        return encoder
    names = [*(format.name for format in encoder.formats), *filter(None, [time])]
    total = reduce(operator.add, scan.map("Scaling", partial(_training_moments, encoder, time), names, parts))
    return replace(encoder, schema=replace(encoder.schema, numbers=rescaled(numbers, total)))


@dataclass(frozen=True)
class SplitResult:
    split: TableSplit
    assignment: SplitAssignment
    target: Target
    as_read: Table  # the training rows, with the columns of data.drop
    unscored: tuple[str, ...]  # classes with too few rows to split, which stayed in training

    def with_features(self, keeps: Callable[[Number | Category | Vocabulary], bool]) -> "SplitResult":
        split, encoder = self.split, self.split.encoder.restricted(keeps)
        if _width(encoder) == _width(split.encoder):
            return self
        train, cv, test = (encoder.transform(rows.data) for rows in (split.train, split.cv, split.test))
        return replace(self, split=replace(split, encoder=encoder, train=train, cv=cv, test=test))


def _width(encoder: Encoder) -> int:
    return len(encoder.schema.numbers) + len(encoder.schema.categories) + len(encoder.schema.vocabularies)


def split_table(
    settings: Settings,
    scan: Scan,
    task: str,
    target: Target = NO_TARGET,
    assign: Assign = assign_parts,
    novelty: bool = False,
) -> SplitResult:
    """With `novelty`, no row of class 1 is trained on, and columns that training never varies are kept."""
    data, split = settings.data, settings.split
    names = [column.name for column in scan.formats if column.name not in reserved_columns(settings)]
    _require_enough(len(scan), names)
    supervised = task in SUPERVISED
    check_against(settings, names, supervised)
    if len(scan) > MOST_ROWS:
        raise InputError(f"The table has {len(scan):,} rows, and the limit is {MOST_ROWS:,}. Use part of it.")
    if split.time is not None and scan.format_of(split.time).kind == "string":
        raise InputError(f"split.time: {split.time!r} holds text. Choose a column of dates or numbers.")
    target = replace(target, weight=data.weight)
    table, sampled = working_sample(scan, settings, target)
    y, _, usable = usable_rows(split, target, table)
    row = np.flatnonzero(usable) if sampled is None else sampled
    kept, y = table if usable.all() else table.take(usable), y[usable]
    _require_enough(len(row), names)

    identity = _identity(kept, names, row, data.drop)
    assignment = assign_splits(scan, settings, target, kept, identity, assign, novelty)
    members = _members(assignment, row)
    if data.weight is not None:
        target = replace(target, mean_weight=float(kept[data.weight].values[members[TRAIN]].mean()))

    # Nothing that is handed on holds a cell of a dropped column.
    table, as_read = without_dropped(table, data.drop), kept.take(members[TRAIN])
    wanted = [name for name in names if name not in data.drop]
    identifiers = _identifiers(without_dropped(as_read, data.drop), wanted, row[members[TRAIN]])
    everything = Dataset(
        table,
        tuple(wanted),
        y,
        row,
        assignment.group[row].astype(np.int64),
        target.classes,
        time=None if split.time is None else kept[split.time].values,
        weight=target.weights(kept),
        labels=() if target.format is None else tuple(typed_values(target.format, target.classes)),
        identifiers=tuple(name for name in identifiers if name not in data.keep),
        table_rows=sampled,
        target=data.target if supervised else None,
    )
    encoder = fit_encoder(
        everything[members[TRAIN]], settings.features, keep_constant=novelty, supervised=supervised
    )
    if not encoder.formats:
        raise InputError(
            "No column is left to learn from: each is constant in the training rows, an identifier or in"
            " data.drop. Add a column, or name an identifier in data.keep to use it."
        )
    if len(members[TRAIN]) < assignment.sizes[TRAIN]:
        encoder = _scaled_by_all(encoder, scan, assignment.parts, split.time)
    train, cv, test = (encoder.transform(everything[rows]) for rows in members)
    quantity = [] if target.classes or data.target is None else [data.target]
    whole = None
    if sampled is not None or scan.engine.name != "memory":
        whole = FullDataset(
            engine=scan.engine.name,
            sizes=assignment.sizes,
            groups=assignment.groups,
            place=assignment.place,
            starts=scan.starts,
            target=target,
            digest=assignment.digest,
            table=None if scan.table is None else without_dropped(scan.table, data.drop),
            formats=tuple(column for column in scan.formats if column.name not in data.drop),
        )
    found = TableSplit(
        task=task,
        parts=assignment.parts,
        encoder=encoder,
        target=target.format,
        train=train,
        cv=cv,
        test=test,
        whole=whole,
        by_place=(identity.identifier, split.group, split.time) == (None, None, None),
        membership=assignment.membership,
        missing_codes=tuple(
            missing_codes(train.data.cells(), [*quantity, *(format.name for format in encoder.formats)])
        ),
    )
    unscored = (
        ()
        if novelty
        else tuple(name for name, rows in zip(target.classes, assignment.held_out, strict=False) if not rows)
    )
    return SplitResult(found, assignment, target, as_read, unscored)
