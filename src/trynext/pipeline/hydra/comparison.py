"""The jobs of a sweep side by side, on CV scores alone."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from trynext.arrays import Array
from trynext.evaluation.intervals import paired_gain
from trynext.evaluation.metrics import DISTORTION, find_metric
from trynext.evaluation.partition import CV
from trynext.evaluation.scores import Score
from trynext.persistence.stored import Stored
from trynext.report.digest import last
from trynext.settings import Settings
from trynext.tasks.clustering.outcomes import ClusteringSelection
from trynext.tasks.outcomes import Diagnosis, Scores, Selection, Split
from trynext.tasks.task import SUPERVISED, load_task


@dataclass(frozen=True)
class Pairing(Stored):
    """What a paired interval needs of a job's CV rows."""

    group: Array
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
    basis: str = ""  # a hash of what the score measures: only jobs that share it can be ranked
    pairing: Pairing | None = None
    higher_is_better: bool = False

    @property
    def loss(self) -> float:
        """The score, signed so that lower is better. A job without one is the worst."""
        if math.isnan(self.cv):
            return math.inf
        return -self.cv if self.higher_is_better else self.cv


def _score(outcomes: Mapping[str, Any]) -> tuple[str, float, bool]:
    """Its name, its value, and whether higher is better."""
    selection, scores = last(outcomes, Selection), last(outcomes, Scores)
    if selection is None:  # photos are read by one model, and scored by word F1
        return "f1", scores.metrics["cv"]["f1"] if scores else math.nan, True
    if isinstance(selection, ClusteringSelection) and not math.isnan(selection.best.silhouette.value):
        return (
            "silhouette",
            selection.best.silhouette.value,
            True,
        )  # distortion falls with every added cluster
    return selection.metric, selection.chosen.cv, find_metric(selection.metric).higher_is_better


def _measured_on(metric: str, settings: Settings, outcomes: Mapping[str, Any]) -> list[Any]:
    """The CV rows, and whatever else gives the score its meaning."""
    selection, split, data = last(outcomes, Selection), last(outcomes, Split), settings.data
    if (cv := load_task(settings.task).cv_evaluation(outcomes)) is not None:
        return [data.target, data.cv, data.weight, cv.data.row.tolist(), cv.y.tolist()]
    assert split is not None
    basis: list[Any] = [
        split.task,
        np.flatnonzero(split.parts == CV).tolist(),
        data.path,
        data.cv,
        data.weight,
        data.target,
        data.positive,
    ]
    if selection is None:
        return [*basis, data.path or settings.seed]  # the seed draws artificial photos
    if (
        find_metric(selection.metric).task not in SUPERVISED
    ):  # a distance or a density, whose units the features set
        basis += [data, settings.read, settings.clustering.scale, settings.pca.scale, settings.anomaly.ratios]
    return [*basis, selection.chosen.params] if metric == DISTORTION.name else basis


def result_of(number: int, label: str, settings: Settings, outcomes: Mapping[str, Any]) -> JobResult:
    selection, diagnosis = last(outcomes, Selection), last(outcomes, Diagnosis)
    conclusion = ((diagnosis.verdict or "").replace("_", " ") or diagnosis.headline) if diagnosis else ""
    metric, value, rises = _score(outcomes)
    measured = msgspec.to_builtins([metric, _measured_on(metric, settings, outcomes)])
    basis = hashlib.sha256(json.dumps(measured).encode())
    cv = load_task(settings.task).cv_evaluation(outcomes)
    pairing = None if cv is None else Pairing(cv.group, cv.score().influence)
    model = selection.chosen.model if selection else ""
    return JobResult(number, label, "", metric, value, model, conclusion, basis.hexdigest(), pairing, rises)


def _against(best: JobResult, other: JobResult, rivals: int) -> str:
    ours, theirs = best.pairing, other.pairing
    if other is best:
        return "best"
    if ours is None or theirs is None:
        return "tie" if other.cv == best.cv else ""
    scores = Score(best.cv, ours.influence), Score(other.cv, theirs.influence)
    gain = paired_gain(*scores, ours.group, best.higher_is_better, rivals)
    return f"worse by {gain.low:.2g} to {gain.high:.2g}" if gain.low > 0 else "tie"


def ranked(results: Sequence[JobResult]) -> Iterator[dict[str, Any]]:
    """A row for each job that ended well: best first within each group of comparable jobs."""
    bases = list(dict.fromkeys(result.basis for result in results if not result.error))
    for group, basis in enumerate(bases):
        rivals = sorted((result for result in results if result.basis == basis), key=attrgetter("loss"))
        alone = len(rivals) == 1 and len(bases) > 1
        for result in rivals:
            yield {
                "job": result.number,
                "overrides": result.label,
                "model": result.model,
                "metric": result.metric,
                "cv": result.cv,
                "against the best": "not comparable"
                if alone
                else _against(rivals[0], result, len(rivals) - 1),
                "conclusion": result.conclusion,
                "group": group,
            }
