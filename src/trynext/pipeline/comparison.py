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

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import CV, Diagnosis, Scores, Selection, Split
from trynext.contracts.settings import Settings
from trynext.contracts.stored import Stored
from trynext.numerics.metrics import METRICS
from trynext.numerics.scores import Score
from trynext.report.digest import last
from trynext.tasks.clustering.outcomes import ClusteringSelection
from trynext.tasks.supervised.outcomes import SupervisedSelection


@dataclass(frozen=True)
class Pairing(Stored):
    """What a paired interval needs of a job's CV rows."""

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
    basis: str = ""  # a hash of what the score measures: only jobs that share it can be ranked
    pairing: Pairing | None = None

    @property
    def loss(self) -> float:
        """The score, signed so that lower is better. A job without one is the worst."""
        if math.isnan(self.cv):
            return math.inf
        rises = (
            METRICS[self.metric].higher_is_better if self.metric in METRICS else self.metric == "silhouette"
        )
        return -self.cv if rises else self.cv


def _score(outcomes: Mapping[str, Any]) -> tuple[str, float]:
    selection, scores = last(outcomes, Selection), last(outcomes, Scores)
    if selection is None:  # photos are read by one model, and scored by word F1
        return "f1", scores.metrics["cv"]["f1"] if scores else math.nan
    if isinstance(selection, ClusteringSelection) and not math.isnan(selection.best.silhouette.value):
        return "silhouette", selection.best.silhouette.value  # distortion falls with every added cluster
    return selection.metric, selection.chosen.cv


def _measured_on(metric: str, settings: Settings, outcomes: Mapping[str, Any]) -> list[Any]:
    """The CV rows, and whatever else gives the score its meaning."""
    selection, split, data = last(outcomes, Selection), last(outcomes, Split), settings.data
    if isinstance(selection, SupervisedSelection):
        return [data.target, outcomes["split"].cv.row.tolist(), outcomes["split"].cv.y.tolist()]
    assert split is not None
    basis: list[Any] = [
        split.task,
        np.flatnonzero(split.parts == CV).tolist(),
        data.path,
        data.target,
        data.positive,
    ]
    if selection is None:
        return [*basis, data.path or settings.seed]  # the seed draws artificial photos
    if metric not in METRICS:  # a distance or a density, whose units the features set
        basis += [data, settings.read, settings.clustering.scale, settings.pca.scale, settings.anomaly.ratios]
    return [*basis, selection.chosen.params] if metric == "distortion" else basis


def result_of(number: int, label: str, settings: Settings, outcomes: Mapping[str, Any]) -> JobResult:
    selection, diagnosis = last(outcomes, Selection), last(outcomes, Diagnosis)
    conclusion = ((diagnosis.verdict or "").replace("_", " ") or diagnosis.headline) if diagnosis else ""
    metric, value = _score(outcomes)
    measured = msgspec.to_builtins([metric, _measured_on(metric, settings, outcomes)])
    basis = hashlib.sha256(json.dumps(measured).encode())
    pairing = None
    if isinstance(selection, SupervisedSelection):
        cv = outcomes["split"].cv
        score = METRICS[metric](cv.y, selection.finalists[0].cv_predictions, selection.threshold)
        pairing = Pairing(cv.unit, score.influence)
    model = selection.chosen.model if selection else ""
    return JobResult(number, label, "", metric, value, model, conclusion, basis.hexdigest(), pairing)


def _against(best: JobResult, other: JobResult, rivals: int) -> str:
    ours, theirs = best.pairing, other.pairing
    if other is best:
        return "best"
    if ours is None or theirs is None:
        return "tie" if other.cv == best.cv else ""
    scores = Score(best.cv, ours.influence), Score(other.cv, theirs.influence)
    gain = METRICS[best.metric].gain(*scores, ours.unit, rivals)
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
