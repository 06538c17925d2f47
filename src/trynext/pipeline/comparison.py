"""The jobs of a sweep side by side, on CV scores alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Diagnosis, Outcome, Scores, Selection
from trynext.contracts.stored import Stored
from trynext.numerics.metrics import METRICS
from trynext.numerics.scores import Score
from trynext.report.digest import last
from trynext.tasks.supervised.outcomes import SupervisedSelection


@dataclass(frozen=True)
class Pairing(Stored):
    """What a paired interval needs of a job's CV rows."""

    row: Array
    y: Array
    unit: Array
    influence: Array


@dataclass(frozen=True)
class JobResult(Stored):
    number: int
    label: str
    error: str = ""
    metric: str = ""
    cv: float = math.nan
    model: str = ""
    conclusion: str = ""
    pairing: Pairing | None = None


def result_of(number: int, label: str, outcomes: Mapping[str, Any]) -> JobResult:
    found: Mapping[str, Outcome] = outcomes
    selection, diagnosis, scores = last(found, Selection), last(found, Diagnosis), last(found, Scores)
    conclusion = ((diagnosis.verdict or "").replace("_", " ") or diagnosis.headline) if diagnosis else ""
    if selection is None:  # photos are read by one model, and scored by word F1
        return JobResult(
            number, label, "", "f1", scores.metrics["cv"]["f1"] if scores else math.nan, "", conclusion
        )
    pairing = None
    if isinstance(selection, SupervisedSelection):
        cv = outcomes["split"].cv
        score = METRICS[selection.metric](cv.y, selection.finalists[0].cv_predictions, selection.threshold)
        pairing = Pairing(cv.row, cv.y, cv.unit, score.influence)
    chosen = selection.chosen
    return JobResult(number, label, "", selection.metric, chosen.cv, chosen.model, conclusion, pairing)


def _loss(result: JobResult) -> float:
    loss = METRICS[result.metric].loss(result.cv) if result.metric in METRICS else result.cv
    return math.inf if math.isnan(loss) else loss


def _against(best: JobResult, other: JobResult, rivals: int) -> str:
    ours, theirs = best.pairing, other.pairing
    if other is best:
        return "best"
    if ours is None or theirs is None:
        return ""
    if not (np.array_equal(ours.row, theirs.row) and np.array_equal(ours.y, theirs.y)):
        return "other CV rows"
    scores = Score(best.cv, ours.influence), Score(other.cv, theirs.influence)
    gain = METRICS[best.metric].gain(*scores, ours.unit, rivals)
    return f"worse by {gain.low:.2g} to {gain.high:.2g}" if gain.low > 0 else "tie"


def ranked(results: Sequence[JobResult]) -> Iterator[dict[str, Any]]:
    """A row for each job that ended well: best first within each metric, with ties called ties."""
    for metric in dict.fromkeys(result.metric for result in results if not result.error):
        rivals = sorted((result for result in results if result.metric == metric), key=_loss)
        for result in rivals:
            yield {
                "job": result.number,
                "overrides": result.label,
                "model": result.model,
                "metric": metric,
                "cv": result.cv,
                "against the best": _against(rivals[0], result, len(rivals) - 1),
                "conclusion": result.conclusion,
            }
