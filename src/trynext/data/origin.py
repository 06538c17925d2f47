"""What a column was in the user's DataFrame."""

from dataclasses import dataclass

from trynext.persistence.stored import Stored

# A cell in the user's own type.
Value = bool | int | float | str


@dataclass(frozen=True)
class Origin(Stored):
    label: Value  # the column's name, before it was tidied
    dtype: str  # as pandas spells it: "int64", "category", "datetime64[us, UTC]"
    categories: tuple[Value, ...] = ()
    ordered: bool = False
