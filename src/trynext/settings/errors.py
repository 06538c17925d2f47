"""How the errors are broken down."""

from typing import Annotated

from trynext.settings.section import Section, about


class ErrorsSettings(Section, frozen=True):
    by: Annotated[tuple[str, ...], about("Columns for whose values the scores are given apart.")] = ()
