"""What the split tells the user about their table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.outcomes import CV, TEST, TRAIN, Finding
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.contracts.table import Column, Table, shortest_spelling
from trynext.contracts.wording import counted, listed
from trynext.features.encoder import Encoder
from trynext.features.missing_codes import MissingCode, finding_of, missing_codes
from trynext.tasks.arranging import Arrangement

FEW_DROPPED = 0.01  # a larger share of rows is a finding, not a note
_AS_NUMBERS = {"number": "number", "date": "date parts", "time": "seconds"}
_SCORED = "The final scores cover all rows."
_FITTED = "The final model is fitted on all training rows."
_BEYOND_THE_SAMPLE = {
    "clustering": f"{_FITTED} {_SCORED}",
    "pca": f"{_FITTED} {_SCORED}",
    "anomaly": f"{_FITTED} It flags rows of the whole table, but its rates and rankings are the sample's.",
}


def sizes(settings: Settings, counts: Sequence[int]) -> str:
    split = settings.split
    how = "at random" if split.time is None else f"by {split.time!r}, oldest first"
    whole = "" if split.group is None else f", keeping each {split.group!r} whole"
    whole += " and dating it from its first row" if whole and split.time is not None else ""
    return f"Rows were split {how}{whole}: {_by_part(counts)}."


def _by_part(counts: Sequence[int]) -> str:
    return f"{counts[TRAIN]:,} train, {counts[CV]:,} CV and {counts[TEST]:,} test"


def sample(task: str, counts: Sequence[int], drawn: Sequence[int]) -> Iterator[str]:
    if sum(drawn) < sum(counts):
        yield (
            f"Selection, curves, error analysis and advice use a random sample of {sum(drawn):,} of the"
            f" {sum(counts):,} rows ({_by_part(drawn)}). {_BEYOND_THE_SAMPLE.get(task, _SCORED)}"
            " stream.sample_rows and stream.sample_cells set the sample's size."
        )


def _blanks(settings: Settings, arranged: Arrangement) -> Iterator[tuple[str, int, float]]:
    """Each column whose blanks cost rows, with their count and their share of the table."""
    for name, count in ((settings.data.target, arranged.no_target), (settings.split.time, arranged.no_time)):
        if count:
            yield str(name), count, count / len(arranged.parts)


def many_dropped(settings: Settings, arranged: Arrangement) -> Iterator[Finding]:
    for name, count, share in _blanks(settings, arranged):
        if share > FEW_DROPPED:
            message = (
                f"Dropped {counted(count, 'row')} with a blank {name!r}, {share:.0%} of the table."
                " The model and its scores may not hold for rows like them. If a blank means something,"
                " such as zero, fill it in."
            )
            yield Finding("dropped_rows", (name,), message)


def lone_groups(group: str | None, units: Sequence[int]) -> Iterator[Finding]:
    lone = [name for name, part in (("CV", CV), ("test", TEST)) if units[part] == 1]
    if group is not None and lone:
        message = (
            f"The {' and the '.join(lone)} rows come from a single {group!r}, so their scores may be far from"
            " another's and have no meaningful interval. Add groups, or raise their share in split.fractions."
        )
        yield Finding("few_groups", (group,), message, urgent=True)


def dropped(settings: Settings, arranged: Arrangement) -> Iterator[str]:
    for name, count, share in _blanks(settings, arranged):
        if share <= FEW_DROPPED:
            yield f"Dropped {counted(count, 'row')} with a blank {name!r}."
    if arranged.unwanted:
        yield f"Dropped {counted(arranged.unwanted, 'anomaly', 'anomalies')} that fell among training rows."


def unsplit_classes(classes: Sequence[str], held_out: Array) -> Iterator[str]:
    if stayed := [name for index, name in enumerate(classes) if not held_out[index]]:
        yield f"No score covers {listed(stayed)}: too few rows to split, so all stayed in training."


def far_values(encoder: Encoder, cv: Rows) -> Iterator[str]:
    for oddity, count in encoder.oddities(cv).items():
        yield f"{counted(count, 'CV row')} {oddity}."


def identifiers(names: Sequence[str]) -> Iterator[Finding]:
    for name in names:
        message = (
            f"{name!r} is different in nearly every row, like an identifier, so it was left out."
            " If it is a measurement, name it in data.keep."
        )
        yield Finding("identifier", (name,), message)


def copies(arranged: Arrangement) -> Iterator[Finding]:
    if count := arranged.copies:
        share = count / (sum(arranged.sizes) + arranged.unwanted)
        portion = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        message = (
            f"Found {counted(count, 'copy', 'copies')} of earlier rows ({portion} of the"
            " table). Each stays in the same part as its original, so no score rewards memorising it."
        )
        yield Finding("duplicates", (), message)


def codes_in_use(settings: Settings, train: Table, encoder: Encoder) -> list[MissingCode]:
    """The codes for "missing" among the features, and in the target if it is a quantity."""
    target = [] if encoder.layout.classes or settings.data.target is None else [settings.data.target]
    return missing_codes(train, [*target, *(format.name for format in encoder.formats)])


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


def doubtful_columns(settings: Settings, train: Table, encoder: Encoder) -> Iterator[Finding]:
    """Columns whose cells may not mean what they were read as."""
    if settings.data.target in train.columns and not encoder.layout.classes:
        target = train[settings.data.target]
        yield from _bounded_target(target)
        if target.kind == "time":
            message = f"{target.name!r} is a time, so its predictions and errors are in seconds."
            yield Finding("seconds", (target.name,), message)
    if codes := codes_in_use(settings, train, encoder):
        yield finding_of(codes)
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


def column_types(settings: Settings, train: Table, encoder: Encoder, left_out: Sequence[str]) -> Exhibit:
    layout = encoder.layout
    uses: dict[str | None, str] = {
        **{c.column: f"category with {counted(len(c.levels), 'level')}" for c in layout.categories},
        **{n.column: _AS_NUMBERS[train[n.column].kind] for n in layout.numbers},
        **{v.column: f"free text with {counted(len(v.words), 'word')}" for v in layout.vocabularies},
        **dict.fromkeys(left_out, "left out: identifier"),
        **dict.fromkeys(settings.data.drop, "left out: data.drop"),
        settings.split.group: "groups of the split",
        settings.data.target: "target",
    }
    columns = list(train.columns.values())
    table: dict[str, Any] = {
        "column": [column.name for column in columns],
        "read as": ["text" if column.kind == "string" else column.kind for column in columns],
        "used as": [uses.get(column.name, "left out: nothing to learn from") for column in columns],
        "blank training rows": [int(column.blank.sum()) for column in columns],
    }
    caption = f"{len(encoder.formats)} of the table's {len(columns)} columns are used as features."
    return Exhibit("columns", "Column types", caption, table)
