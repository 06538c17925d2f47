"""From cells to typed columns: finding each column's kind, or reading it as it was read before."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa

from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import Column, ColumnFormat, Table, typical_size
from trynext.contracts.wording import counted, listed
from trynext.tables.candidate import Candidate
from trynext.tables.cells import Cells
from trynext.tables.conventions import Evidence, percent_factor, settle
from trynext.tables.labels import exact_labels, match_spellings, merge_spellings
from trynext.tables.limits import check_numbers
from trynext.tables.names import require_columns
from trynext.tables.parsing import RawColumn

# What becomes of a cell that is not of its column's kind: an error, a blank, or a row that is left out.
Strays = Literal["refuse", "blank", "skip"]
# A column with up to this share of such cells is still one of numbers or dates.
STRAY_SHARE = 0.05
_MOST_NOTES = 20


def _describe_strays(raw: RawColumn, candidate: Candidate, first_row: int | None = 0) -> str:
    rows = np.flatnonzero(candidate.strays)
    where = "" if first_row is None else f" in row {first_row + rows[0]:,}"
    which = counted(
        len(rows), f"cell that is not a {candidate.kind}", f"cells that are not {candidate.kind}s"
    )
    return f"{raw.format.name!r} has {which} ({raw.text_at(int(rows[0]))!r}{where})"


def _few_strays(candidate: Candidate) -> bool:
    return bool(candidate.strays.sum() <= max(1, STRAY_SHARE * candidate.written.sum()))


def _accepted(raw: RawColumn) -> tuple[Candidate | None, str]:
    """The column as numbers or dates, unless it is better taken for text, and a note."""
    candidate = raw.likeliest()
    if candidate and candidate.is_code:
        return None, (
            f"{raw.format.name!r} is kept as text, since it has leading zeros or more digits than a float"
            " holds. If it is a quantity, add it to read.numbers."
        )
    if candidate is None or not candidate.strays.any():
        return candidate, ""
    # 0, 1, 2 and "3+" are categories.
    if len(np.unique(candidate.values)) <= 11:
        return None, ""
    described = _describe_strays(raw, candidate)
    if _few_strays(candidate):
        return candidate, f"{described}, read as blank. To keep the column as text, add it to read.text."
    return None, f"{described}, so it is kept as text. If such cells mean a blank, add them to read.missing."


def _column(candidate: Candidate, format: ColumnFormat, convention: str) -> Column:
    return Column(format, candidate.readings.get(convention, candidate.values))


def _shortened(notes: Sequence[str]) -> tuple[str, ...]:
    if len(notes) <= _MOST_NOTES:
        return tuple(notes)
    return (*notes[:_MOST_NOTES], f"{counted(len(notes) - _MOST_NOTES, 'more column')} had such notes.")


def infer_columns(cells: Cells, options: Read, as_text: Collection[str], has_header: bool) -> Table:
    require_columns(options.text, cells.columns, "read.text")
    require_columns(options.numbers, cells.columns, "read.numbers")
    width, missing, exact = len(cells.columns), tuple(map(str, options.missing)), {*as_text, *options.text}
    raws = {
        name: RawColumn(
            column,
            ColumnFormat(name, "string", missing=missing, place=None if has_header else (index, width)),
            options.dates,
        )
        for index, (name, column) in enumerate(cells.columns.items())
    }

    def judge(name: str) -> tuple[Candidate | None, str]:
        if name in exact:
            return None, ""
        if cells.separator and pa.types.is_floating(cells.columns[name].type):  # parsed from decimal points
            parsed = raws[name].read_as("number")
            return replace(parsed, readings={"point": parsed.values}, marks=frozenset(["point"])), ""
        return (raws[name].read_as("number"), "") if name in options.numbers else _accepted(raws[name])

    # Arrow releases the interpreter's lock, which pays only for long columns.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        judged = dict(zip(raws, (pool.map if len(cells) > 20_000 else map)(judge, raws), strict=True))
    notes = [note for _, note in judged.values() if note]
    candidates = {name: candidate for name, (candidate, _) in judged.items() if candidate}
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


def _learn(raw: RawColumn, candidate: Candidate, evidence: Evidence, most_spellings: int) -> Column:
    convention = settle(candidate, evidence, raw.format)
    column = _column(candidate, raw.format, convention)
    check_numbers(column.name, column.values)
    format = replace(
        raw.format,
        kind=candidate.kind,
        convention=convention if candidate.marks or candidate.kind == "date" else "",
        grouped=bool(candidate.marks - {convention}),
        unit=candidate.unit,
        spellings=raw.spellings(column.values, most_spellings) if candidate.kind == "number" else {},
        tolerant=raw.format.name in evidence.options.numbers or bool(candidate.strays.any()),
        typical=typical_size(column.values) if candidate.kind == "number" else 0.0,
    )
    return replace(column, format=format)


def _check_later(raw: RawColumn, candidate: Candidate, strays: Strays, first_row: int | None) -> list[str]:
    """Notes on how a column differs from the one that its format came from."""
    format, notes = raw.format, []
    if candidate.unit and candidate.unit != format.unit:
        if format.unit:
            raise InputError(
                f"{format.name!r} is in {candidate.unit!r}, but was in {format.unit!r} in training."
                " Convert it."
            )
        if candidate.unit != "%":
            notes.append(f"The {candidate.unit!r} in {format.name!r} is ignored, and training had none.")
    if not candidate.strays.any():
        return notes
    described = _describe_strays(raw, candidate, first_row)
    if strays == "skip" and not format.tolerant:
        return [*notes, f"{described}, and such rows are skipped."]
    if format.tolerant or (strays == "blank" and _few_strays(candidate)):
        return [*notes, f"{described}, read as blank."]
    remedy = "Correct such cells, or add them to read.missing if they mean a blank"
    raise InputError(f"{described}. {remedy}{', or add the column to read.text' * (strays == 'blank')}.")


def apply_formats(
    cells: Cells, formats: Sequence[ColumnFormat], options: Read, strays: Strays, first_row: int | None = 0
) -> Table:
    """`cells` has a column under each format's name. `first_row` is their place in the table, if known."""
    raws, candidates, notes = {}, {}, []
    for format in formats:
        if options.missing or format.name in options.numbers:
            missing = (*format.missing, *map(str, options.missing))
            format = replace(
                format, missing=missing, tolerant=format.tolerant or format.name in options.numbers
            )
        raws[format.name] = raw = RawColumn(cells.columns[format.name], format, options.dates)
        if format.kind != "string":
            candidates[format.name] = raw.read_as(format.kind)
            notes += _check_later(raw, candidates[format.name], strays, first_row)
    evidence = Evidence.of(candidates.values(), options, cells.separator)
    columns, malformed = {}, np.zeros(len(cells), bool)
    for format in formats:
        raw = raws[format.name]
        if candidate := candidates.get(format.name):
            convention = settle(candidate, evidence, format)
            shown = replace(format, convention=convention) if convention and format.kind == "date" else format
            columns[format.name] = column = _column(candidate, shown, convention)
            if {candidate.unit, format.unit} == {"%", ""}:
                factor, doubts = percent_factor(column.values, candidate.unit, format, options)
                columns[format.name], notes = replace(column, values=factor * column.values), notes + doubts
            if strays == "skip" and not raw.format.tolerant:
                malformed |= candidate.strays
        else:
            column, change = match_spellings(exact_labels(*raw.distinct, raw.format))
            columns[format.name] = replace(column, format=format)
            if change:
                notes.append(f"In {format.name!r}, {change[0]!r} is read as training's {change[1]!r}.")
    table = Table(columns, cells.notes + _shortened(notes), cells.skipped + int(malformed.sum()))
    return table.take(~malformed) if malformed.any() else table
