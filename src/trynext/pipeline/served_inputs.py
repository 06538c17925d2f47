"""Undoes or refuses what MLflow does to a request before a model sees it.

MLflow reads CSV with pandas' defaults, which make a blank of the category `NA`, and 7 of the code `007`
unless the signature says `string`. It takes a JSON object of lists of strings for one row of lists.
"""

import csv
import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import Predictor
from trynext.contracts.table import ColumnFormat
from trynext.contracts.wording import listed
from trynext.tables.frames import from_frame


@dataclass(frozen=True)
class CsvLoss:
    """What MLflow's CSV parser does to the values of one of the model's categories."""

    blanked: tuple[str, ...]  # values that become blank, with "" if the model knows blanks
    renumbered: bool  # whether any becomes a number that does not lead back to it

    @property
    def needs_string_type(self) -> bool:
        return self.renumbered or len(self.blanked) > 1


def _csv_loss(format: ColumnFormat, levels: Sequence[str]) -> CsvLoss:
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows([level] for level in ("x", *levels))
    cells = pd.read_csv(io.StringIO(text.getvalue()), dtype=str, skip_blank_lines=False)["x"]
    codes = cells[pd.to_numeric(cells, errors="coerce").notna()]
    read = from_frame(pd.to_numeric(codes).to_frame(format.name), [format])[format.name].texts()
    blanked = tuple(level for level, blank in zip(levels, cells.isna(), strict=True) if blank)
    return CsvLoss(blanked, read != codes.tolist())


def csv_losses(predictor: Predictor) -> dict[str, CsvLoss]:
    levels = predictor.levels
    return {
        format.name: _csv_loss(format, levels[format.name])
        for format in predictor.formats
        if format.kind == "string" and format.name in levels
    }


def as_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with one value in each cell."""
    lists = frame.iloc[0].to_dict() if len(frame) == 1 else {}
    if lists and all(isinstance(column, list) for column in lists.values()):
        if len(set(map(len, lists.values()))) > 1:
            raise InputError("The columns differ in length. Send one value for each row in every column.")
        frame = pd.DataFrame(lists)
    for name, cells in frame.items():
        if cells.dtype == object and any(map(pd.api.types.is_list_like, cells)):
            raise InputError(f"A cell of {name!r} holds several values. Send one value for each row.")
    return frame


def _restored(cells: pd.Series, loss: CsvLoss, is_string: bool) -> Any:
    if loss.renumbered and pd.api.types.is_numeric_dtype(cells) and cells.notna().any():
        raise InputError(f"{cells.name!r} holds codes that differ from their numbers. Send JSON strings.")
    if not any(loss.blanked):
        return cells
    if len(loss.blanked) == 1:
        return cells.astype(object).fillna(loss.blanked[0])
    # In a `string` column, a JSON null is None or has pandas' string type. Only CSV leaves NaN among objects.
    may_be_csv = cells.dtype == object or not is_string
    if may_be_csv and any(isinstance(cell, float) for cell in cells[cells.isna()]):
        raise InputError(
            f"A blank in {cells.name!r} could be {listed(loss.blanked)}, since MLflow reads these alike in"
            ' CSV. Send JSON, with "" for a blank.'
        )
    return cells


def restored(frame: pd.DataFrame, losses: Mapping[str, CsvLoss], strings: Collection[str]) -> pd.DataFrame:
    """The request as it was sent. `strings` are the columns that have the type `string` in the signature."""
    frame = as_rows(frame).copy(deep=False)
    for name in losses.keys() & set(frame):
        frame[name] = _restored(frame[name], losses[name], name in strings)
    return frame
