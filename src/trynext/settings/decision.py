"""What a prediction of two classes is for, which sets its threshold and the unit of its score."""

from typing import Annotated, NamedTuple

from msgspec import Meta

from trynext.errors import InputError
from trynext.settings.section import Section, about

Share = Annotated[float, Meta(gt=0, lt=1)]
Cost = Annotated[float, Meta(ge=1e-6, le=1e6)]


class Decision(NamedTuple):
    """A key of the section, and its value."""

    key: str
    value: float

    def __str__(self) -> str:
        return f"decision.{self.key}={self.value:g}"


class DecisionSettings(Section, frozen=True):
    miss_cost: Annotated[Cost | None, about("What a miss costs, where a false alarm costs 1.")] = None
    precision: Annotated[Share | None, about("The least precision that new rows must have.")] = None
    recall: Annotated[Share | None, about("The least recall that new rows must have.")] = None
    share: Annotated[Share | None, about("The greatest share of rows that may be flagged.")] = None

    def __post_init__(self) -> None:
        if len(given := self._given()) > 1:
            raise InputError(f"{given[0]} and {given[1]} each set the threshold. Keep one of them.")

    def _given(self) -> list[Decision]:
        values = {key: getattr(self, key) for key in self.__struct_fields__}
        return [Decision(key, float(value)) for key, value in values.items() if value is not None]

    @property
    def chosen(self) -> Decision | None:
        return next(iter(self._given()), None)
