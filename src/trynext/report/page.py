"""The report: one HTML file that needs nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from trynext.report import layouts, plots, wording
from trynext.report.digest import Digest, Outcomes
from trynext.report.figure import Bars, Figure, Heatmap, Histograms, Lines, Picture, Points
from trynext.report.sections import file_stem, sections

# For each kind of chart: the macro in figures.html that shows it, and what that macro is given.
VIEWS: dict[type, tuple[str, Callable[[Figure, Any], Any]]] = {
    type(None): ("table", layouts.lay_out_table),
    Lines: ("plot", plots.draw_lines),
    Points: ("plot", plots.draw_points),
    Histograms: ("panels", plots.draw_histograms),
    Bars: ("bars", layouts.lay_out_bars),
    Heatmap: ("heatmap", layouts.lay_out_heatmap),
    Picture: ("picture", layouts.lay_out_picture),
}


@dataclass(frozen=True)
class Card:
    figure: Figure
    macro: str
    content: Any

    @property
    def wide(self) -> bool:
        return getattr(self.content, "wide", False)


def _cards(figures: list[Figure]) -> list[Card]:
    """In order, except that a narrow card moves up past wide ones to fill a half-empty row."""
    cards: list[Card] = []
    gap = None
    for figure in figures:
        macro, prepare = VIEWS[type(figure.chart)]
        card = Card(figure, macro, prepare(figure, figure.chart))
        cards.insert(len(cards) if card.wide or gap is None else gap, card)
        if not card.wide:
            gap = len(cards) if gap is None else None
    return cards


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("trynext.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, cards=_cards, file_stem=file_stem)
    return environment.get_template("report.html")


def render(outcomes: Outcomes, title: str, command: str = "", links: Mapping[str, str] | None = None) -> str:
    """A whole HTML document. `links` are other pages, as label and relative address."""
    return _template().render(
        title=title,
        command=command,
        links=links or {},
        digest=Digest.of(outcomes),
        sections=sections(outcomes),
    )
