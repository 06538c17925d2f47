"""Features that the user adds, and columns that are used in another way than their cells suggest."""

from typing import Annotated

from trynext.errors import InputError
from trynext.settings.section import Section, about


class FeatureSettings(Section, frozen=True):
    add: Annotated[tuple[str, ...], about('Named formulas, such as ["ratio = cement / water"].')] = ()
    categories: Annotated[tuple[str, ...], about("Columns to use as categories.")] = ()
    words: Annotated[tuple[str, ...], about("Columns to split into words.")] = ()

    def __post_init__(self) -> None:
        if both := [name for name in self.categories if name in self.words]:
            raise InputError(
                f"{both[0]!r} is in both features.categories and features.words. Keep it in one."
                " To have both, give a copy a name in features.add and list that in the other."
            )


NO_FEATURES = FeatureSettings()
