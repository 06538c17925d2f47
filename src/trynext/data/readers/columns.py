"""From cells to typed columns: finding each column's kind, or reading it as it was read before."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import structs

from trynext.arrays import Array
from trynext.data.readers.candidate import ParsedColumn
from trynext.data.readers.cells import Cells
from trynext.data.readers.conventions import (
    Evidence,
    in_trained_zone,
    on_trained_scale,
    on_unknown_clock,
    settle,
)
from trynext.data.readers.labels import exact_labels, match_spellings, merge_spellings
from trynext.data.readers.limits import check_numbers
from trynext.data.readers.names import as_spelled, name_key
from trynext.data.readers.numbers import is_currency
from trynext.data.readers.parsing import RawColumn
from trynext.data.table import UNKNOWN_CLOCK, Column, ColumnFormat, Table, typical_size
from trynext.errors import InputError, LateTextError
from trynext.formatting import counted, listed
from trynext.settings.reading import ReadSettings

# What becomes of a cell that is not of its column's kind: an error, a blank, or a row that is left out.
Strays = Literal["refuse", "blank", "skip"]
# A column with up to this share of such cells is still one of numbers, dates or times.
STRAY_SHARE = 0.05
# With no more values than this, one such cell or one bound makes categories: 0, 1, 2 and "3+".
_FEW_VALUES = 10
_MOST_NOTES = 20


def _describe_strays(raw: RawColumn, candidate: ParsedColumn, first_row: int | None = 0) -> str:
    rows = np.flatnonzero(candidate.strays)
    where = "" if first_row is None else f" in row {first_row + rows[0]:,}"
    which = counted(
        len(rows), f"cell that is not a {candidate.kind}", f"cells that are not {candidate.kind}s"
    )
    return f"{raw.format.name!r} has {which} ({raw.text_at(int(rows[0]))!r}{where})"


def _few_strays(candidate: ParsedColumn) -> bool:
    return bool(candidate.strays.sum() <= max(1, STRAY_SHARE * candidate.written.sum()))


def _has_few_values(candidate: ParsedColumn) -> bool:
    exact = candidate.values if candidate.qualifiers is None else candidate.values[~_bounds(candidate)]
    exact = exact[~np.isnan(exact)]
    return all(len(np.unique(values)) <= _FEW_VALUES for values in (exact[:100], exact))


def _bounds(candidate: ParsedColumn) -> Array:
    """The cells that are written as <2.3 or >50."""
    if candidate.kind != "number" or candidate.qualifiers is None:
        return np.zeros(len(candidate.written), bool)
    return np.not_equal(candidate.qualifiers, 0)


def _is_categories(candidate: ParsedColumn) -> bool:
    return bool((candidate.strays | _bounds(candidate)).any()) and _has_few_values(candidate)


def _accepted(raw: RawColumn) -> tuple[ParsedColumn | None, str]:
    """The column as numbers, dates or times, unless it is better taken for text, and a note."""
    candidate = raw.likeliest()
    if candidate and candidate.is_code:
        return None, (
            f"{raw.format.name!r} is kept as text, since it has leading zeros or more digits than a float"
            " holds. If it is a quantity, add it to read.numbers."
        )
    if candidate is None or _is_categories(candidate):
        return None, ""
    if not candidate.strays.any():
        return candidate, ""
    described = _describe_strays(raw, candidate)
    if _few_strays(candidate):
        return candidate, f"{described}, read as blank. To keep the column as text, add it to read.text."
    raw.format = replace(raw.format, nearly=(candidate.kind, raw.text_at(int(candidate.strays.argmax()))))
    return None, f"{described}, so it is kept as text. If such cells mean a blank, add them to read.missing."


def _column(candidate: ParsedColumn, format: ColumnFormat, convention: str) -> Column:
    qualifiers = None if candidate.qualifiers is None else np.nan_to_num(candidate.qualifiers)
    qualifiers = qualifiers if qualifiers is not None and qualifiers.any() else None
    return Column(format, candidate.readings.get(convention, candidate.values), (), qualifiers)


def _offsets(dates: ParsedColumn) -> Array:
    """Each date's offset from UTC, or NaN."""
    return np.where(np.isnan(dates.values), np.nan, np.nan if dates.qualifiers is None else dates.qualifiers)


def _commonest_first(values: Array) -> tuple[float, ...]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return tuple(distinct[np.argsort(-counts, kind="stable")].tolist())


def _missing_marks(options: ReadSettings, name: str, names: Collection[str]) -> tuple[str, ...]:
    """Those of read.missing that hold for one of the columns `names`. "age:99" holds for age alone."""
    marks = []
    for mark in map(str, options.missing):
        column, _, value = mark.rpartition(":")
        if column and name_key(column) == name_key(name):
            marks.append(value)
        elif column not in names:
            marks.append(mark)
    return tuple(marks)


def _shortened(notes: Sequence[str]) -> tuple[str, ...]:
    if len(notes) <= _MOST_NOTES:
        return tuple(notes)
    return (*notes[:_MOST_NOTES], f"{counted(len(notes) - _MOST_NOTES, 'more column')} had such notes.")


def infer_columns(cells: Cells, options: ReadSettings, as_text: Collection[str], has_header: bool) -> Table:
    options = structs.replace(
        options,
        text=as_spelled(options.text, cells.columns, "read.text"),
        numbers=as_spelled(options.numbers, cells.columns, "read.numbers"),
    )
    width, exact, raws = len(cells.columns), {*as_text, *options.text}, {}
    for index, (name, column) in enumerate(cells.columns.items()):
        missing, place = _missing_marks(options, name, cells.columns), None if has_header else (index, width)
        raws[name] = RawColumn(
            column, ColumnFormat(name, "string", missing=missing, place=place), options.dates
        )

    def parse(name: str) -> tuple[ParsedColumn | None, str]:
        if name in exact or (name in cells.categories and name not in options.numbers):
            return None, ""
        if cells.separator and pa.types.is_floating(cells.columns[name].type):  # parsed from decimal points
            parsed = raws[name].read_as("number")
            return replace(parsed, readings={"point": parsed.values}, marks=frozenset(["point"])), ""
        return (raws[name].read_as("number"), "") if name in options.numbers else _accepted(raws[name])

    # Arrow releases the interpreter's lock, which pays only for long columns.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        parsed_columns = dict(zip(raws, (pool.map if len(cells) > 20_000 else map)(parse, raws), strict=True))
    notes = [note for _, note in parsed_columns.values() if note]
    candidates = {name: candidate for name, (candidate, _) in parsed_columns.items() if candidate}
    evidence = Evidence.of(candidates.values(), options, cells.separator)
    columns = {}
    for name, raw in raws.items():
        if name in candidates:
            # Spellings are saved with the model, so wide tables keep fewer for each column.
            columns[name] = _learn(raw, candidates[name], evidence, min(1000, max(30, 10_000 // width)))
            continue
        columns[name] = exact_labels(*raw.distinct, raw.format)
        if name not in exact:
            columns[name], example = merge_spellings(columns[name])
            if example:
                notes.append(
                    f"In {name!r}, spellings such as {listed(example)} are one value. To keep them apart, add"
                    " the column to read.text."
                )
    return Table(columns, cells.notes + _shortened(notes), cells.skipped)


def _learn(raw: RawColumn, candidate: ParsedColumn, evidence: Evidence, most_spellings: int) -> Column:
    convention = settle(candidate, evidence, raw.format)
    column = _column(candidate, raw.format, convention)
    check_numbers(column.name, column.values)
    is_number, is_forced = candidate.kind == "number", raw.format.name in evidence.options.numbers
    is_spelled = is_number or (candidate.kind == "time" and raw.is_text)
    format = replace(
        raw.format,
        kind=candidate.kind,
        convention=convention if candidate.marks or not is_number else "",
        grouped=is_number and bool(candidate.marks - {convention}),
        unit=candidate.unit,
        spellings=raw.spellings(column.values, most_spellings) if is_spelled else {},
        tolerant=is_forced or bool(candidate.strays.any()),
        typical=typical_size(column.values) if is_number else 0.0,
        bounded=bool(_bounds(candidate).any()),
        few_values=raw.is_text and not is_forced and _has_few_values(candidate),
        offsets=_commonest_first(_offsets(candidate)) if candidate.kind == "date" else None,
    )
    return replace(column, format=format)


def _check_later(raw: RawColumn, candidate: ParsedColumn, strays: Strays, first_row: int | None) -> list[str]:
    """Notes on how a column differs from the one that its format came from."""
    format, notes = raw.format, []
    if format.kind == "number" and candidate.unit not in ("", format.unit):
        if format.unit:
            raise InputError(
                f"{format.name!r} is in {candidate.unit!r}, but was in {format.unit!r} in training."
                " Convert it."
            )
        if is_currency(candidate.unit):
            notes.append(f"The {candidate.unit!r} in {format.name!r} is ignored, and training had none.")
        elif candidate.unit != "%":
            raise InputError(
                f"{format.name!r} is in {candidate.unit!r}, but had no unit in training. Give bare numbers on"
                " training's scale."
            )
    if not candidate.strays.any():
        return notes
    described = _describe_strays(raw, candidate, first_row)
    if strays == "skip" and not format.tolerant:
        return [*notes, f"{described}, and such rows are skipped."]
    if format.tolerant or (strays == "blank" and _few_strays(candidate)):
        return [*notes, f"{described}, read as blank."]
    remedy = "Correct such cells, or add them to read.missing if they mean a blank"
    raise InputError(f"{described}. {remedy}{', or add the column to read.text' * (strays == 'blank')}.")


def _read_later(raw: RawColumn, strays: Strays) -> ParsedColumn:
    format = raw.format
    candidate = raw.read_as(format.kind)
    if strays != "blank":  # a model that met no bound cannot tell what one stands for
        return (
            candidate
            if format.bounded or not _bounds(candidate).any()
            else candidate.without(_bounds(candidate))
        )
    if format.few_values and not format.tolerant and _is_categories(candidate):
        text = ColumnFormat(format.name, "string", missing=format.missing, place=format.place)
        cell = raw.text_at(int((candidate.strays | _bounds(candidate)).argmax()))
        message = f"{format.name!r} has {cell!r} among a few {format.kind}s. Add it to read.text."
        raise LateTextError(message, merge_spellings(exact_labels(*raw.distinct, text))[0].format)
    return candidate


def _later_column(
    candidate: ParsedColumn, format: ColumnFormat, evidence: Evidence, is_training: bool
) -> Column:
    if format.convention == UNKNOWN_CLOCK:
        return Column(format, on_unknown_clock(candidate, format, evidence.options))
    convention = settle(candidate, evidence, format)
    shown = replace(format, convention=convention) if convention and format.kind == "date" else format
    column = _column(candidate, shown, convention)
    if is_training:
        return column
    if format.kind == "date":
        return in_trained_zone(column, _offsets(candidate), format)
    return replace(column, values=on_trained_scale(column.values, candidate, format, evidence.options))


def apply_formats(
    cells: Cells,
    formats: Sequence[ColumnFormat],
    options: ReadSettings,
    strays: Strays,
    first_row: int | None = 0,
) -> Table:
    """`cells` has a column under each format's name. `first_row` is their place in the table, if known.

    With `strays="blank"`, the cells are more rows of the table that the formats came from.
    """
    raws, candidates, notes = {}, {}, []
    forced = set(map(name_key, options.numbers))
    for format in formats:
        if options.missing or forced:
            missing = (*format.missing, *_missing_marks(options, format.name, cells.columns))
            tolerant = format.tolerant or name_key(format.name) in forced
            format = replace(format, missing=missing, tolerant=tolerant)
        raws[format.name] = raw = RawColumn(cells.columns[format.name], format, options.dates)
        if format.kind != "string":
            candidates[format.name] = _read_later(raw, strays)
            notes += _check_later(raw, candidates[format.name], strays, first_row)
    evidence = Evidence.of(candidates.values(), options, cells.separator)
    # Columns that are written as they were in training do not show that another one has changed.
    changed = (each for name, each in candidates.items() if each.proven != raws[name].format.convention)
    of_change = Evidence.of(changed, options, cells.separator)
    columns, malformed = {}, np.zeros(len(cells), bool)
    for format in formats:
        raw = raws[format.name]
        if candidate := candidates.get(format.name):
            relevant = of_change if format.kind == "date" and format.convention else evidence
            columns[format.name] = _later_column(candidate, format, relevant, strays == "blank")
            if strays == "skip" and not raw.format.tolerant:
                malformed |= candidate.strays
        else:
            column, change = match_spellings(exact_labels(*raw.distinct, raw.format))
            columns[format.name] = replace(column, format=format)
            if change:
                notes.append(f"In {format.name!r}, {change[0]!r} is read as training's {change[1]!r}.")
    table = Table(columns, cells.notes + _shortened(notes), cells.skipped + int(malformed.sum()))
    return table.take(~malformed) if malformed.any() else table
