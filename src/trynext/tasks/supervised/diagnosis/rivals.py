"""What each remedy gains over the chosen model, and how sure that is."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import Estimate
from trynext.diagnostics.gains import joint_gains
from trynext.diagnostics.refits import Refits
from trynext.diagnostics.verdict import Evidence, Rival
from trynext.models.families import rebuild
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.diagnosis.remedies import Tried
from trynext.tasks.supervised.outcomes import Finalist

# A remedy is tuned on the CV rows, and fewer than this may also lack the rare rows on which it fails badly.
FEW_CV_ROWS = 200
FOLDS, CHECKING_WORK = 3, 1.0


def _refits(case: Case, finalist: Finalist) -> Refits:
    learner, by_time = rebuild(case.settings, finalist.candidate), case.settings.split.time is not None
    params = finalist.candidate.params
    return Refits(learner, params, case.train, case.cv, by_time, [case.metric], finalist.threshold)


def _loss_out_of_fold(refits: Refits) -> float:
    folds, metric = refits.out_of_fold(FOLDS), refits.metrics[0]
    if len(folds.index) == 0:
        raise InputError("No fold could be fitted.")
    return metric.loss(metric(refits.train.y[folds.index], folds.predictions, refits.threshold).value)


def _checked(case: Case, tried: list[Tried], gains: list[Estimate]) -> list[Estimate]:
    """Clear gains are measured again on held-out training rows, and reach down to what they are there."""
    clear = sorted((k for k, gain in enumerate(gains) if gain.low > 0), key=lambda k: -gains[k].value)
    if (
        not clear
        or len(case.cv) >= FEW_CV_ROWS
        or case.train.boundary(len(case.train) // 2) == len(case.train)
    ):
        return gains
    gains, left = list(gains), CHECKING_WORK
    with suppress(InputError):  # a fit that diverges on a fold checks nothing
        own = _loss_out_of_fold(_refits(case, case.chosen))
        for k in clear:
            refits = _refits(tried[k].case or case, tried[k].finalist)
            gains[k] = replace(gains[k], low=min(gains[k].low, own - _loss_out_of_fold(refits)))
            if (left := left - FOLDS * refits.learner.work(refits.train, [refits.params])) < 0:
                break
    return gains


def rivals_of(case: Case, tried: list[Tried]) -> tuple[Rival, ...]:
    metric, unit, own = case.metric, case.cv.unit, case.score(case.chosen)
    theirs = [case.score(each.finalist) for each in tried]
    gains = [
        metric.gain(score, own, unit) if each.remedy.planned else joint
        for each, score, joint in zip(tried, theirs, joint_gains(metric, theirs, own, unit), strict=True)
    ]
    candidates = (each.finalist.candidate for each in tried)
    return tuple(
        Rival(gain, metric.loss(candidate.train), akin=candidate.model == case.chosen.candidate.model)
        for candidate, gain in zip(candidates, _checked(case, tried, gains), strict=True)
    )


def marked(case: Case, tried: list[Tried], evidence: Evidence) -> Iterator[Rival]:
    """Advice leaves out a runner-up, and a remedy of which a part gains as much without the rest."""
    changes = [each.changes(case.settings) for each in tried]
    for each, keys, rival in zip(tried, changes, evidence.rivals, strict=True):
        needless = any(
            other.case
            and theirs < keys
            and part.gain.value >= rival.gain.value - evidence.margin / 2
            and evidence.helps(part.gain) >= evidence.helps(rival.gain)
            for other, theirs, part in zip(tried, changes, evidence.rivals, strict=True)
        )
        yield replace(rival, advised=each.case is not None and not needless)
