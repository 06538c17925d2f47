"""How far the detector can be trusted, and which of the changes that were tried help."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.evaluation import Evaluation
from trynext.models.anomaly.density import SAMPLE_ROWS
from trynext.tasks.anomaly.classifier import ClassifierComparison, compare_with_classifier
from trynext.tasks.anomaly.outcomes import AnomalyErrors, AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.scoring import is_labelled
from trynext.tasks.job import Job


@dataclass(frozen=True)
class WithoutLabels:
    flagged: float  # the share of training and CV rows
    causes: list[str]  # the features in which they are most often strangest, commonest first
    tied: float  # the share of rows that tie for strangest, which are flagged together or not at all


@dataclass(frozen=True)
class WithLabels:
    evaluation: Evaluation
    helpful: list[RemedyResult]
    comparison: ClassifierComparison | None
    classifier_helps: bool


def _without_labels(split: AnomalySplit, selection: AnomalySelection) -> WithoutLabels:
    density, parts = selection.density, (split.train[:SAMPLE_ROWS], split.cv)
    scores = [density.predict(rows) for rows in parts]
    flagged = [rows[score > selection.threshold] for rows, score in zip(parts, scores, strict=True)]
    causes = Counter(density.names[j] for rows in flagged for j in density.surprises(rows).argmax(axis=1))
    score = np.concatenate(scores)
    return WithoutLabels(
        causes.total() / len(score),
        [name for name, _ in causes.most_common()],
        float(np.mean(score == score.max())),
    )


def run(job: Job) -> WithLabels | WithoutLabels:
    split: AnomalySplit = job.inputs["split"]
    selection: AnomalySelection = job.inputs["select"]
    errors: AnomalyErrors = job.inputs["errors"]
    if not is_labelled(split.cv):
        return _without_labels(split, selection)
    least = job.settings.diagnose.tolerance * (1 - selection.chosen.cv)
    helpful = [
        each for each in (*errors.ratios, *errors.dropped) if each.gain.low > 0 and each.gain.value > least
    ]
    many = round(split.share * len(split.parts)) >= job.settings.anomaly.supervised_from
    found = compare_with_classifier(job.settings, split, selection) if many else None
    helps = found is not None and found.lead.low > 0 and found.gain.value > least
    return WithLabels(selection.scorer(split).evaluation(selection.finalist), helpful, found, helps)
