"""Train and CV scores against each setting of a grid, with the other settings at their best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from trynext.formatting import number
from trynext.models.learner import Candidate
from trynext.report.figure import Figure, Guide, Lines
from trynext.selection.family_search import FamilySearch
from trynext.selection.search import Search

# A curve spans orders of magnitude if its largest value is this many times its least positive one.
WIDE = 20


def _along(ran: Search, key: str) -> dict[float, Candidate]:
    """The best candidate at each value of `key`."""
    best: dict[float, Candidate] = {}
    for asked, candidate in sorted(
        zip(ran.asked, ran.candidates, strict=True), key=lambda p: ran.scorer.loss(p[1])
    ):
        if type(asked.get(key)) in (int, float):
            best.setdefault(asked[key], candidate)
    return dict(sorted(best.items()))


def _curve(family: FamilySearch, ran: Search, key: str) -> Figure | None:
    chosen = ran.best.trial.asked
    if key == "lambda":  # one model's own curve: the best of several would hide where it overfits
        same = [j for j, asked in enumerate(ran.asked) if {**asked, key: chosen[key]} == chosen]
        ran = replace(ran, asked=[ran.asked[j] for j in same], candidates=[ran.candidates[j] for j in same])
    points, best = _along(ran, key), chosen[key]
    values = list(points)
    if len(values) < 2 or best not in values:
        return None
    points[best] = ran.best.finalist.candidate
    table: dict[str, Any] = {
        "value": values * 2,
        "part": ["train"] * len(values) + ["CV"] * len(values),
        "score": [c.train for c in points.values()] + [c.cv for c in points.values()],
    }
    label, positive = ran.scorer.metric.label, [value for value in values if value > 0]
    others = (value for value in (values[0], values[-1]) if value != best)
    caption = (
        f"CV {label} is {number(points[best].cv)} at the chosen {key}, {best:g}, against "
        + " and ".join(f"{number(points[value].cv)} at {value:g}" for value in others)
        + (
            f", on a sample of {len(ran.train):,} training rows."
            if len(ran.train) < len(family.full.train)
            else ", on the first fold."
            if ran.scorer is not family.full.scorer
            else "."
        )
    )
    chart = Lines(
        x="value",
        y="score",
        series="part",
        log_x=bool(positive) and min(values) >= 0 and max(positive) >= WIDE * min(positive),
        guides=(Guide(label="chosen", x=best),),
        x_label=key,
        y_label=label,
    )
    title = f"Validation curve: {key} of {family.label}"
    return Figure(f"validation_{family.name}_{key}", title, caption, table, chart)


def validation_curves(families: Sequence[FamilySearch]) -> Iterator[Figure]:
    """Each family's curves, best family first, from the round in which it tried the most candidates."""
    shown = set[str]()
    for family in sorted(families, key=lambda e: e.full.loss if e.full.kept else float("inf")):
        ran = max(
            filter(None, [family.full, family.first_fold, family.subsample]),
            key=lambda ran: len(ran.candidates),
        )
        # A curve of two or three points is worth a figure only for the winner.
        if family.name not in shown and ran.kept and (not shown or len(ran.candidates) > 6):
            yield from filter(None, (_curve(family, ran, key) for key in ran.best.trial.asked))
        shown.add(family.name)
