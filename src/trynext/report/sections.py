"""The evidence, grouped by the stage that found it and put in a reader's order."""

import re
from dataclasses import dataclass

from trynext.report.digest import Digest, Outcomes
from trynext.report.figure import Figure
from trynext.report.standard import standard_figures

# In the order shown. Other stages come before these, latest first, under their own names.
HEADINGS = {
    "Evidence": ("curves", "diagnose"),
    "Errors": ("errors",),
    "The model": ("train", "select"),
    "The data": ("split",),
}


@dataclass(frozen=True)
class PageSection:
    anchor: str
    heading: str
    notes: list[str]
    figures: list[Figure]


def file_stem(figure: Figure) -> str:
    """The figure's name, which may hold a user's column or model, as a name for a file."""
    return re.sub(r"[^\w-]", "_", figure.name).encode()[:120].decode(errors="ignore")


def sections(outcomes: Outcomes) -> list[PageSection]:
    """A later figure takes the place of an earlier one of the same name."""
    digest = Digest.of(outcomes)
    latest: dict[str, Figure] = {}
    stage_of: dict[str, str] = {}
    for stage, outcome in outcomes.items():
        for figure in standard_figures(outcome, digest):
            latest.setdefault(figure.name, figure)
            stage_of.setdefault(figure.name, stage)
        for figure in outcome.figures:
            latest[figure.name] = figure
            stage_of.setdefault(figure.name, stage)
    known = [stage for stages in HEADINGS.values() for stage in stages]
    others = [stage for stage in reversed(list(outcomes)) if stage not in known]
    headings = {stage.removeprefix("ocr_").replace("_", " ").capitalize(): (stage,) for stage in others}
    found = [
        PageSection(
            stages[0],
            heading,
            list(dict.fromkeys(note for s in stages if s in outcomes for note in outcomes[s].notes)),
            [figure for s in stages for name, figure in latest.items() if stage_of[name] == s],
        )
        for heading, stages in (*headings.items(), *HEADINGS.items())
    ]
    return [section for section in found if section.notes or section.figures]


def figures(outcomes: Outcomes) -> list[Figure]:
    return [figure for section in sections(outcomes) for figure in section.figures]
