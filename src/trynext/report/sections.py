"""The evidence, grouped by the stage that found it and put in a reader's order."""

import re
from dataclasses import dataclass

from trynext.contracts.exhibit import Exhibit
from trynext.report.digest import Digest, Outcomes
from trynext.report.standard import standard_exhibits

# In the order shown. Other stages come before these, latest first, under their own names.
HEADINGS = {
    "Evidence": ("curves", "diagnose"),
    "Errors": ("errors",),
    "The model": ("train", "select"),
    "The data": ("split",),
}


@dataclass(frozen=True)
class Section:
    anchor: str
    heading: str
    notes: list[str]
    exhibits: list[Exhibit]


def file_stem(exhibit: Exhibit) -> str:
    """The exhibit's name, which may hold a user's column or model, as a name for a file."""
    return re.sub(r"[^\w-]", "_", exhibit.name).encode()[:120].decode(errors="ignore")


def sections(outcomes: Outcomes) -> list[Section]:
    """A later exhibit takes the place of an earlier one of the same name."""
    digest = Digest.of(outcomes)
    latest: dict[str, Exhibit] = {}
    stage_of: dict[str, str] = {}
    for stage, outcome in outcomes.items():
        for exhibit in standard_exhibits(outcome, digest):
            latest.setdefault(exhibit.name, exhibit)
            stage_of.setdefault(exhibit.name, stage)
        for exhibit in outcome.exhibits:
            latest[exhibit.name] = exhibit
            stage_of.setdefault(exhibit.name, stage)
    known = [stage for stages in HEADINGS.values() for stage in stages]
    others = [stage for stage in reversed(list(outcomes)) if stage not in known]
    headings = {stage.removeprefix("ocr_").replace("_", " ").capitalize(): (stage,) for stage in others}
    found = [
        Section(
            stages[0],
            heading,
            list(dict.fromkeys(note for s in stages if s in outcomes for note in outcomes[s].notes)),
            [exhibit for s in stages for name, exhibit in latest.items() if stage_of[name] == s],
        )
        for heading, stages in (*headings.items(), *HEADINGS.items())
    ]
    return [section for section in found if section.notes or section.exhibits]


def exhibits(outcomes: Outcomes) -> list[Exhibit]:
    return [exhibit for section in sections(outcomes) for exhibit in section.exhibits]
