"""How hard the diagnostics look, and what counts as a difference."""

from typing import Annotated

from trynext.contracts.settings.section import Section, about


class Curves(Section, frozen=True):
    points: Annotated[int, about("Sizes on the learning curve.", ge=2, le=100)] = 8
    repeats: Annotated[int, about("Draws at each size.", ge=1, le=100)] = 3


class Diagnose(Section, frozen=True):
    goal: Annotated[float | None, about("The score that you need, in the metric.")] = None
    tolerance: Annotated[
        float, about("A share of the gain over the baseline that is too small to matter.", ge=0, lt=1)
    ] = 0.05
