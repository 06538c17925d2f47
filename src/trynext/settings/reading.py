"""Options that settle what a file leaves ambiguous."""

from typing import Annotated, Literal

from msgspec import Meta

from trynext.errors import InputError
from trynext.settings.section import Section, about


class ReadSettings(Section, frozen=True):
    separator: Annotated[
        str | None,
        about("comma, semicolon, tab, pipe, space or the characters; null detects it."),
    ] = None
    quotes: Annotated[
        bool | Literal["single"] | None,
        about("Whether double quotes enclose cells, or single; null detects it."),
    ] = None
    escapes: Annotated[bool | None, about("Whether a backslash escapes a quote; null detects it.")] = None
    encoding: Annotated[str | None, about("Such as utf-8 or cp1252; null detects it.")] = None
    sheet: Annotated[str | int | None, about("A sheet's name; null is the first that holds a table.")] = None
    skip: Annotated[Annotated[int, Meta(ge=0)] | None, about("Rows above the table; null detects them.")] = (
        None
    )
    header: Annotated[bool | None, about("Whether the first row names the columns; null detects it.")] = None
    names: Annotated[tuple[str, ...], about("Names for the columns, in order.")] = ()
    ragged: Annotated[
        Literal["refuse", "skip", "pad"], about("Rows with too few or too many cells: refuse, skip or pad.")
    ] = "refuse"
    every_row: Annotated[
        bool | None, about("Whether empty rows and totals are data; null is true only in predict.")
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None, about("point or comma, where 1,234 could be read both ways.")
    ] = None
    dates: Annotated[
        Literal["day_first", "month_first", "year_first"] | None,
        about("day_first, month_first or year_first, where 01/02/20 could be read several ways."),
    ] = None
    clock: Annotated[
        Literal["hours", "minutes"] | None, about("hours or minutes: what the 14 of 14:05 counts.")
    ] = None
    percent: Annotated[
        Literal["whole", "fraction"] | None,
        about(
            "whole (12) or fraction (0.12), for 12% where only training or only a later file has the sign."
        ),
    ] = None
    missing: Annotated[
        tuple[str | int | float, ...],
        about("More values that mean a blank, such as -999, or 'age:99' for one column."),
    ] = ()
    text: Annotated[tuple[str, ...], about("Columns to keep as text, exactly as spelled.")] = ()
    numbers: Annotated[tuple[str, ...], about("Columns to read as numbers; other cells become blank.")] = ()

    def __post_init__(self) -> None:
        if both := sorted(set(self.text) & set(self.numbers)):
            raise InputError(f"{both[0]!r} is in both read.text and read.numbers. Remove it from one.")
        try:
            b"trynext ".decode(self.encoding or "utf-8", "ignore")
        except LookupError:
            raise InputError(
                f"read.encoding is {self.encoding!r}, which is unknown. Give one such as utf-8 or cp1252."
            ) from None

    def for_other_file(self) -> "ReadSettings":
        """The options that describe the user's habits, without those that describe one file's layout."""
        return ReadSettings(
            encoding=self.encoding,
            ragged=self.ragged,
            decimal=self.decimal,
            dates=self.dates,
            clock=self.clock,
        )
