"""Which table to use, and how to split it."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from trynext.errors import InputError
from trynext.settings.section import Section, about


class DataSettings(Section, frozen=True):
    path: Annotated[str | None, about("A table, a folder of tables, or a folder of photos.")] = None
    target: Annotated[str | None, about("The column to predict.")] = None
    cv: Annotated[str | None, about("Your own CV rows: a table with the same columns.")] = None
    test: Annotated[str | None, about("Your own test rows: a table with the same columns.")] = None
    weight: Annotated[str | None, about("A column of row weights, for fits and scores.")] = None
    drop: Annotated[tuple[str, ...], about("Columns to leave out.")] = ()
    keep: Annotated[tuple[str, ...], about("Columns to use though they look like identifiers.")] = ()
    positive: Annotated[str | None, about("The positive class; null is the rarer of two.")] = None
    user: Annotated[str | None, about("Ratings: the column of users.")] = None
    item: Annotated[str | None, about("Ratings: the column of items.")] = None
    items: Annotated[str | None, about("Ratings: a table of the items' titles and features.")] = None

    def __post_init__(self) -> None:
        if self.target in self.drop:
            raise InputError(f"{self.target!r} is the target, so it cannot be in data.drop.")
        if self.weight is not None and self.weight == self.target:
            raise InputError(
                f"{self.target!r} is the target, so it cannot be data.weight. Name another column."
            )


class SplitSettings(Section, frozen=True):
    fractions: Annotated[tuple[float, float, float], about("Train, CV and test shares.")] = (0.6, 0.2, 0.2)
    seed: Annotated[int, about("Seeds the split alone.", ge=0)] = 0
    group: Annotated[str | None, about("A column whose groups stay whole.")] = None
    time: Annotated[str | None, about("A column to split by, oldest first.")] = None
    column: Annotated[str | None, about("A column that says train, cv or test: your own split.")] = None
    folds: Annotated[
        Literal["auto"] | Annotated[int, Meta(ge=1, le=20)],
        about("Folds of the train and CV rows; 1 is a single CV part, auto four where that is too small."),
    ] = "auto"

    def __post_init__(self) -> None:
        if min(self.fractions) <= 0 or not math.isclose(sum(self.fractions), 1, abs_tol=1e-6):
            raise InputError(
                f"split.fractions is {list(self.fractions)}. Give three positive shares that add up to 1."
            )
