"""A recommender's error against its rank and its lambda."""

from collections.abc import Sequence
from dataclasses import replace

from trynext.evaluation.metrics import find_metric
from trynext.formatting import number
from trynext.models.learner import Candidate
from trynext.report.advice import skipped_notes
from trynext.report.figure import Figure, Guide, Lines
from trynext.tasks.job import Job
from trynext.tasks.recommender.outcomes import RatingsSelection


def _validation_curve(
    key: str, other: str, candidates: Sequence[Candidate], chosen: Candidate, label: str
) -> Figure | None:
    """CV and train error along `key`, where most were tried: at one value of `other`."""
    family = [candidate for candidate in candidates if candidate.model == chosen.model]
    held = [candidate.params[other] for candidate in (chosen, *family)]
    value = max(held, key=held[1:].count)
    line = sorted((c for c in family if c.params[other] == value), key=lambda c: c.params[key])
    if len(line) < 2:
        return None
    table: dict = {
        key: [candidate.params[key] for candidate in line] * 2,
        "part": ["train"] * len(line) + ["CV"] * len(line),
        label: [candidate.train for candidate in line] + [candidate.cv for candidate in line],
    }
    best = min(line, key=lambda candidate: candidate.cv)
    caption = (
        f"With {other} at {value:g}, CV {label} is lowest at {key} {best.params[key]:g}: {number(best.cv)}."
    )
    guides = (Guide(label="chosen", x=chosen.params[key]),)
    chart = Lines(x=key, y=label, series="part", log_x=True, guides=guides, x_label=key, y_label=label)
    return Figure(f"validation_{key}", f"Choosing {key}", caption, table, chart)


def present(selection: RatingsSelection, job: Job) -> RatingsSelection:
    label = find_metric(selection.metric).label
    curves = (
        _validation_curve(key, other, selection.candidates, selection.chosen, label)
        for key, other in (("lambda", "rank"), ("rank", "lambda"))
    )
    return replace(selection, notes=skipped_notes(selection.unsupported), figures=tuple(filter(None, curves)))
