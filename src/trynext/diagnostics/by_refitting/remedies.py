"""What remedies gain over the chosen model, and how sure that is. Every task's remedies are measured here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from trynext.evaluation.intervals import periods
from trynext.evaluation.joint_gains import joint_gains
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Remedy
from trynext.persistence.stored import Stored
from trynext.selection.scorer import Finalist, Scorer


@dataclass(frozen=True)
class RemedyResult(Stored):
    remedy: Remedy
    finalist: Finalist  # what a run with its overrides would choose
    gain: Estimate  # on the same CV rows, with an interval that allows for everything that was tried
    train: float  # as a loss
    same_family: bool = False  # as the chosen model, so that their train errors compare
    advised: bool = True  # whether the advice would show it, if it helps
    cures: Literal["bias", "variance"] | None = None  # where its nature says, whatever its train error


def measure_remedies(
    scorer: Scorer, chosen: Finalist, fitted: Iterable[tuple[Remedy, Finalist]]
) -> list[RemedyResult]:
    pairs, metric = list(fitted), scorer.metric
    own, theirs = scorer.evaluation(chosen), [scorer.evaluation(finalist) for _, finalist in pairs]
    group = own.group if own.data.time is None else periods(own.group)
    together = joint_gains(metric, [each.score() for each in theirs], own.score(), group)
    return [
        RemedyResult(
            remedy,
            finalist,
            joint
            if remedy.tries is None
            else metric.gain(evaluation.score(), own.score(), group, remedy.tries),
            metric.loss(finalist.candidate.train),
            finalist.candidate.model == chosen.candidate.model,
        )
        for (remedy, finalist), evaluation, joint in zip(pairs, theirs, together, strict=True)
    ]
