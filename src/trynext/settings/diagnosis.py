"""How hard the diagnostics look, and what counts as a difference."""

from typing import Annotated

from msgspec import Meta

from trynext.settings.section import Section, about

Points = Annotated[int, Meta(ge=2, le=100)]
Repeats = Annotated[int, Meta(ge=1, le=100)]


class CurvesSettings(Section, frozen=True):
    points: Annotated[Points | None, about("Sizes on the learning curve; null is 5 to 8, by cost.")] = None
    repeats: Annotated[Repeats | None, about("Draws at each size; null is 1 to 5, by cost.")] = None


class DiagnoseSettings(Section, frozen=True):
    goal: Annotated[float | None, about("The score that you need, in the metric.")] = None
    tolerance: Annotated[
        float, about("A gain under this share of the error that is left is no fault.", ge=0, lt=1)
    ] = 0.04
    effort: Annotated[float, about("Multiplies the work allowed for trying remedies.", gt=0)] = 1.0
    search: Annotated[
        float, about("Multiplies the work of the search for features; 0 turns it off.", ge=0)
    ] = 1.0
