"""Train and CV scores against each setting of a grid, with the other settings at their best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from trynext.contracts.exhibit import Exhibit, Guide, Lines
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Candidate
from trynext.tasks.supervised.selection.entrants import Entrant, Round

# A curve spans orders of magnitude if its largest value is this many times its least positive one.
WIDE = 20


def _along(ran: Round, key: str) -> dict[float, Candidate]:
    """The best candidate at each value of `key`."""
    best: dict[float, Candidate] = {}
    for asked, candidate in sorted(
        zip(ran.asked, ran.candidates, strict=True), key=lambda p: ran.judge.loss(p[1])
    ):
        if type(asked.get(key)) in (int, float):
            best.setdefault(asked[key], candidate)
    return dict(sorted(best.items()))


def _curve(entrant: Entrant, ran: Round, key: str) -> Exhibit | None:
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
    label, positive = ran.judge.metric.label, [value for value in values if value > 0]
    others = (value for value in (values[0], values[-1]) if value != best)
    caption = (
        f"CV {label} is {number(points[best].cv)} at the chosen {key}, {best:g}, against "
        + " and ".join(f"{number(points[value].cv)} at {value:g}" for value in others)
        + (
            f", on a sample of {len(ran.train):,} training rows."
            if len(ran.train) < len(entrant.final.train)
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
    title = f"Validation curve: {key} of {entrant.label}"
    return Exhibit(f"validation_{entrant.name}_{key}", title, caption, table, chart)


def validation_curves(entrants: Sequence[Entrant]) -> Iterator[Exhibit]:
    """Each family's curves, best family first, from the round in which it tried the most candidates."""
    shown = set[str]()
    for entrant in sorted(entrants, key=lambda e: e.final.loss if e.final.kept else float("inf")):
        ran = max(filter(None, [entrant.final, entrant.heat]), key=lambda ran: len(ran.candidates))
        # A curve of two or three points is worth a figure only for the winner.
        if entrant.name not in shown and ran.kept and (not shown or len(ran.candidates) > 6):
            yield from filter(None, (_curve(entrant, ran, key) for key in ran.best.trial.asked))
        shown.add(entrant.name)
