"""Traps in the data that make a score mean less than it seems to."""

import shlex
from collections.abc import Iterator

import numpy as np

from trynext.contracts.errors import InputError
from trynext.contracts.numerals import spelled
from trynext.contracts.outcomes import Finding
from trynext.contracts.wording import counted, listed
from trynext.diagnostics import leaks, suspects
from trynext.diagnostics.association import targets
from trynext.diagnostics.dependence import Neighbours, dependence
from trynext.features.encoder import columns_of
from trynext.numerics import scores
from trynext.numerics.metrics import decide
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.curves import measure
from trynext.tasks.supervised.diagnosis.assessment import Assessment, Unseen, assess
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.diagnosis.conclusion import headline
from trynext.tasks.supervised.diagnosis.error_slices import one_sidedness
from trynext.tasks.supervised.selection.judge import SKEWED_SHARE

NEIGHBOURING_ROWS = 20_000


def _how(giveaway: leaks.Giveaway, target: str) -> str:
    if giveaway.formula:
        return f"{target!r} is {'' if giveaway.unexplained < 1e-9 else 'almost exactly '}{giveaway.formula}"
    alone = "alone explains" if len(giveaway.columns) == 1 else "together explain"
    return f"{listed(giveaway.columns)} {alone} {1 - giveaway.unexplained:.1%} of {target!r}"


def leak(case: Case, target: str) -> Iterator[Finding]:
    """Columns that give away the target, with the score and the verdict of a run without them."""
    found = list(leaks.giveaways(case.train, case.cv, leaks.unexplained(case.cv, case.chosen.cv_predictions)))
    columns = list(dict.fromkeys(column for giveaway in found for column in giveaway.columns))
    if not columns:
        return
    they, them = ("it is", "it") if len(columns) == 1 else ("they are", "them")
    message = f"Likely leak: {'; '.join(_how(giveaway, target) for giveaway in found[:3])}. "
    if len(columns) == len(columns_of(case.train.layout)):
        yield Finding(
            "leak", tuple(columns), f"{message}No other column is left to predict from.", urgent=True
        )
        return
    overrides = case.dropping(columns)
    try:
        without = case.under(overrides)
    except InputError:  # the user's estimator names the column
        without = case.under(overrides | {"model": "auto"})
    if not leaks.is_confirmed(found[0], leaks.unexplained(without.cv, without.chosen.cv_predictions)):
        return
    verdict = headline(
        assess(without, measure(without.settings, without.train, without.cv, without.selection))
    )
    message += (
        f"Without {them}, CV {case.metric.label} is {case.shown(without.chosen.candidate.cv)} in place of"
        f' {case.shown(case.chosen.candidate.cv)}, and the verdict is "{verdict}". Unless {they} known at the'
        f" time of prediction, run again with {shlex.join(spelled(overrides))}"
    )
    yield Finding("leak", tuple(columns), message, urgent=True)


def label_noise(unseen: Unseen, target: str) -> Iterator[Finding]:
    if unseen.rows.layout.classes:
        if share := suspects.flipped_share(unseen.rows, unseen.predictions):
            message = (
                f"About {share.value:.0%} of the labels ({share.low:.0%} to {share.high:.0%}) look wrong at"
                " random: that many disagree with the model even where it is surest. They are either"
                " mistakes, or depend on something that no column records. suspects.csv lists the likeliest."
            )
            yield Finding("label_noise", (target,), message)
    elif wild := suspects.wild_values(unseen.rows, unseen.predictions):
        message = (
            f"{wild.share_of_error:.0%} of the squared error out of fold comes from"
            f" {counted(wild.count, 'value')} of {target!r} far from any prediction. Check the top of"
            " suspects.csv; if such values are real, metric=mae is the steadier guide."
        )
        yield Finding("label_noise", (target,), message)


def skew(case: Case, target: str) -> Iterator[Finding]:
    classes, y = case.train.layout.classes, case.cv.y
    if not classes:
        return
    counts = np.bincount(case.train.y, minlength=len(classes))
    commonest, rarest = int(counts.argmax()), int(counts.argmin())
    share = counts[commonest] / len(case.train)
    if share <= 1 - SKEWED_SHARE and not (share > 0.5 and counts[rarest] < 0.1 * counts[commonest]):
        return
    called = decide(case.chosen.cv_predictions, case.chosen.threshold)
    message = (
        f"The classes are skewed, so accuracy says little: always answering {classes[commonest]!r} is right"
        f" on {np.mean(y == commonest):.1%} of CV rows, and the model on {np.mean(y == called):.1%}"
    )
    message += "." if case.chosen.threshold == 0.5 else f" at its threshold of {case.chosen.threshold:.2g}."
    if (actual := y == rarest).any():
        recall, precision = (
            score(actual, called == rarest).value for score in (scores.recall, scores.precision)
        )
        message += f" It finds {recall:.0%} of the {classes[rarest]!r} rows"
        message += f", and {precision:.0%} of its finds are right." if (called == rarest).any() else "."
    yield Finding("skew", (target,), message)


def no_better_than_baseline(assessment: Assessment) -> Iterator[Finding]:
    case = assessment.case
    lead = case.metric.gain(case.score(case.chosen), case.score(case.selection.baseline), case.cv.unit)
    if lead.low > 0 and assessment.judgement.verdict != "no_signal":
        return
    how = "worse than" if lead.high < 0 else "not clearly better than"
    message = (
        f"The model is {how} a constant: CV {case.metric.label} is {case.shown(case.chosen.candidate.cv)},"
        f" against {case.shown(case.selection.baseline.candidate.cv)} for the same answer to every row."
    )
    yield Finding("baseline", (), message, urgent=lead.high < 0)


def drift(case: Case, target: str) -> Iterator[Finding]:
    """Under a split by time, errors to one side on the CV rows, which are later than the training rows."""
    if case.settings.split.time and (sign := one_sidedness(case, np.ones(len(case.cv), bool))):
        message = (
            f"{target!r} drifts over time: on the CV rows, which come after the training rows, {sign}. Expect"
            " later rows to score worse still. Retrain often, or predict the change from a recent value."
        )
        yield Finding("drift", (target,), message)


def dependent_rows(case: Case, split: EncodedSplit, unseen: Unseen, target: str) -> Iterator[Finding]:
    order = np.argsort(unseen.rows.row)[:NEIGHBOURING_ROWS]
    rows, wanted = unseen.rows[order], targets(unseen.rows[order])
    neighbours = Neighbours.of(rows.unit, wanted, wanted - unseen.predictions[order].reshape(wanted.shape))
    columns = [column for name, column in split.cells(rows.row).columns.items() if name != target]
    return dependence(neighbours, columns, split.by_time, case.settings.split.group is not None)
