"""What the split tells the user about their table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import Column, Table, shortest_spelling
from trynext.data.target import Target
from trynext.diagnostics.data_checks.missing_codes import MissingCode
from trynext.evaluation.partition import CV, TEST, TRAIN
from trynext.features.encoder import Encoder, columns_of
from trynext.features.text import whole_words
from trynext.formatting import counted, listed
from trynext.report.added_features import formula_table, unused_features
from trynext.report.figure import Figure
from trynext.report.given_split import given_note, overlaps, shifts
from trynext.settings import Settings
from trynext.settings.thresholds.splitting import SplitLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Finding
from trynext.tasks.tabular.assign_splits import SplitAssignment
from trynext.tasks.tabular.given_split import FILE_COLUMN
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.scanning import notes_without, without_dropped
from trynext.tasks.tabular.split import SplitResult

_AS_NUMBERS = {"number": "number", "date": "date parts", "time": "seconds"}
_SCORED = "The final scores cover all rows."
_FITTED = "The final model is fitted on all training rows."
_BEYOND_THE_SAMPLE = {
    "clustering": f"{_FITTED} {_SCORED}",
    "pca": f"{_FITTED} {_SCORED}",
    "anomaly": f"{_FITTED} It flags rows of the whole table, but its rates and rankings are the sample's.",
}


def sizes_note(settings: Settings, counts: Sequence[int]) -> str:
    split = settings.split
    how = "at random" if split.time is None else f"by {split.time!r}, oldest first"
    whole = "" if split.group is None else f", keeping each {split.group!r} whole"
    whole += " and dating it from its first row" if whole and split.time is not None else ""
    return f"Rows were split {how}{whole}: {_by_part(counts)}."


def _by_part(counts: Sequence[int]) -> str:
    return f"{counts[TRAIN]:,} train, {counts[CV]:,} CV and {counts[TEST]:,} test"


def _sample(task: str, counts: Sequence[int], drawn: Sequence[int]) -> Iterator[str]:
    if sum(drawn) < sum(counts):
        yield (
            f"Selection, curves, error analysis and advice use a random sample of {sum(drawn):,} of the"
            f" {sum(counts):,} rows ({_by_part(drawn)}). {_BEYOND_THE_SAMPLE.get(task, _SCORED)}"
            " stream.sample_rows and stream.sample_cells set the sample's size."
        )


def _weights(name: str | None, weight: Array | None) -> Iterator[str]:
    if weight is not None:
        yield (
            f"Fits and scores weigh each row by {name!r}. So weighed, {len(weight):,} training rows say"
            f" as much as {weight.sum() ** 2 / (weight @ weight):,.0f} equal ones."
        )


def _blanks(settings: Settings, assignment: SplitAssignment) -> Iterator[tuple[str, int, float]]:
    """Each column whose blanks cost rows, with their count and their share of the table."""
    for name, count in (
        (settings.data.target, assignment.no_target),
        (settings.split.time, assignment.no_time),
    ):
        if count:
            yield str(name), count, count / len(assignment.parts)


def _many_dropped(settings: Settings, assignment: SplitAssignment) -> Iterator[Finding]:
    for name, count, share in _blanks(settings, assignment):
        if share > SplitLimits.FEW_DROPPED:
            message = (
                f"Dropped {counted(count, 'row')} with a blank {name!r}, {share:.0%} of the table."
                " The model and its scores may not hold for rows like them. If a blank means something,"
                " such as zero, fill it in."
            )
            yield Finding("dropped_rows", (name,), message)


def _lone_groups(group: str | None, groups: Sequence[int]) -> Iterator[Finding]:
    lone = [name for name, part in (("CV", CV), ("test", TEST)) if groups[part] == 1]
    if group is not None and lone:
        message = (
            f"The {' and the '.join(lone)} rows come from a single {group!r}, so their scores may be far from"
            " another's and have no meaningful interval. Add groups, or raise their share in split.fractions."
        )
        yield Finding("few_groups", (group,), message, urgent=True)


def _dropped(settings: Settings, assignment: SplitAssignment) -> Iterator[str]:
    for name, count, share in _blanks(settings, assignment):
        if share <= SplitLimits.FEW_DROPPED:
            yield f"Dropped {counted(count, 'row')} with a blank {name!r}."
    if assignment.no_weight:
        yield f"Dropped {counted(assignment.no_weight, 'row')} with a weight of 0."
    if assignment.unwanted:
        yield f"Dropped {counted(assignment.unwanted, 'anomaly', 'anomalies')} that fell among training rows."


def _far_values(encoder: Encoder, cv: Features) -> Iterator[str]:
    for oddity, count in encoder.oddities(cv).items():
        yield f"{counted(count, 'CV row')} {oddity}."


def _identifiers(names: Sequence[str]) -> Iterator[Finding]:
    for name in names:
        message = (
            f"{name!r} is different in nearly every row, like an identifier, so it was left out."
            " If it is a measurement, name it in data.keep."
        )
        yield Finding("identifier", (name,), message)


def _copies(assignment: SplitAssignment) -> Iterator[Finding]:
    if (count := assignment.copies) and not (assignment.given and assignment.given.copies):
        share = count / (sum(assignment.sizes) + assignment.unwanted)
        portion = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        message = (
            f"Found {counted(count, 'copy', 'copies')} of earlier rows ({portion} of the"
            " table). Each stays in the same part as its original, so no score rewards memorising it."
        )
        yield Finding("duplicates", (), message)


def _bounded_target(target: Column) -> Iterator[Finding]:
    if target.kind == "number" and (count := np.count_nonzero(target.filled_qualifiers)):
        row = int(np.flatnonzero(target.filled_qualifiers)[0])
        bound = shortest_spelling(float(target.values[row]))
        message = (
            f"{target.name!r} is only a bound in {counted(int(count), 'training row')}, such as"
            f" {'<' if target.filled_qualifiers[row] < 0 else '>'}{bound}, which is read as {bound}. The"
            " model cannot learn how far beyond a bound such rows lie, and its scores do not count that."
        )
        yield Finding("bounded_target", (target.name,), message)


def _doubtful_columns(
    settings: Settings, train: Table, encoder: Encoder, codes: Sequence[MissingCode]
) -> Iterator[Finding]:
    """Columns whose cells may not mean what they were read as."""
    if settings.data.target in train.columns and not encoder.schema.classes:
        target = train[settings.data.target]
        yield from _bounded_target(target)
        if target.kind == "time":
            message = f"{target.name!r} is a time, so its predictions and errors are in seconds."
            yield Finding("seconds", (target.name,), message)
    if codes:
        yield missing_code_finding(codes)
    used = [name for name in train.columns if name != settings.data.target]
    nearly = {name: found for name in used if (found := train[name].format.nearly)}
    if nearly:
        first = list(nearly.items())[:3]
        which = "; ".join(
            f"{name!r} is mostly {kind}s, but has cells such as {cell!r}" for name, (kind, cell) in first
        )
        others = f" So have {listed(list(nearly)[3:])}." if len(nearly) > 3 else ""
        message = (
            f"Read as text: {which}.{others} If such cells mean a blank, add them to read.missing, or the"
            " column to read.numbers. If it is text, add it to read.text."
        )
        yield Finding("mostly_numbers", tuple(nearly), message, urgent=True)


def _column_types(settings: Settings, train: Table, encoder: Encoder, left_out: Sequence[str]) -> Figure:
    schema = encoder.schema
    uses: dict[str | None, str] = {
        **dict.fromkeys(left_out, "left out: identifier"),
        **{name: "in formulas" for read in schema.added.values() for name in read},
        **{c.column: f"category with {counted(len(c.levels), 'level')}" for c in schema.categories},
        **{
            n.column: _AS_NUMBERS[train[n.column].kind]
            for n in schema.numbers
            if n.column not in schema.added
        },
        **{v.column: f"free text with {counted(len(whole_words(v)), 'word')}" for v in schema.vocabularies},
        **dict.fromkeys(settings.data.drop, "left out: data.drop"),
        settings.split.group: "groups of the split",
        settings.split.column: "parts of the split",
        settings.data.weight: "row weights",
        settings.data.target: "target",
    }
    columns = [column for name, column in train.columns.items() if name != FILE_COLUMN]
    table: dict[str, Any] = {
        "column": [column.name for column in columns],
        "read as": ["text" if column.kind == "string" else column.kind for column in columns],
        "used as": [uses.get(column.name, "left out: nothing to learn from") for column in columns],
        "blank training rows": [int(column.blank.sum()) for column in columns],
    }
    caption = f"{len(encoder.formats)} of the table's {len(columns)} columns are used as features."
    return Figure("columns", "Column types", caption, table)


def missing_code_finding(codes: Sequence[MissingCode]) -> Finding:
    where = "; ".join(
        f"{code.column!r} is exactly {shortest_spelling(code.value)} in {code.share:.1%} of training rows"
        for code in codes[:3]
    )
    marks = list(dict.fromkeys(code.mark for code in codes))
    message = (
        f"{where}{'; and so on' * (len(codes) > 3)}. That is far from the other values, like a code for"
        f' "missing". If it is one, add it to read.missing: {marks}.'
    )
    return Finding("missing_code", tuple(dict.fromkeys(code.column for code in codes)), message)


def _target_notes(target: Target) -> Iterator[str]:
    if len(target.classes) == 2:
        yield (
            f"The positive class is {target.classes[1]!r},"
            f" {target.counts[1] / sum(target.counts):.1%} of rows."
        )
    elif target.classes and target.format and target.format.kind != "string":
        yield (
            f"The {len(target.classes)} values of {target.format.name!r} are treated as classes."
            " If they are a"
            " quantity, set task=regression."
        )


def present(result: SplitResult, job: Job) -> TableSplit:
    settings, split, assignment = job.settings, result.split, result.assignment
    encoder, used = split.encoder, columns_of(split.encoder.schema)
    identifiers = [name for name in split.train.data.identifiers if name not in used]
    unscored = f"No score covers {listed(result.unscored)}: too few rows to split, so all stayed in training."
    notes = (
        sizes_note(settings, assignment.sizes)
        if assignment.given is None
        else given_note(settings, assignment.given, _by_part(assignment.sizes)),
        *_weights(settings.data.weight, split.train.data.weight),
        *_sample(split.task, assignment.sizes, [len(rows) for rows in (split.train, split.cv, split.test)]),
        *notes_without(assignment.notes, settings.data.drop),
        *_target_notes(result.target),
        *_dropped(settings, assignment),
        *[unscored] * bool(result.unscored),
        *_far_values(encoder, split.cv),
    )
    findings = (
        *_identifiers(identifiers),
        *unused_features(settings.features, encoder),
        *_copies(assignment),
        *overlaps(settings, assignment),
        *shifts(split, assignment),
        *_many_dropped(settings, assignment),
        *_lone_groups(None if split.by_time else settings.split.group, assignment.groups),
        *_doubtful_columns(
            settings, without_dropped(result.as_read, settings.data.drop), encoder, split.missing_codes
        ),
    )
    return replace(
        split,
        notes=notes,
        findings=findings,
        figures=(
            _column_types(settings, result.as_read, encoder, identifiers),
            *formula_table(settings.features, encoder, split.train.data),
        ),
    )
