"""The tables that follow from any task's scores, selection and diagnosis."""

import math
from collections.abc import Iterator, Sequence

from trynext.contracts.exhibit import Exhibit
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Candidate, Diagnosis, Outcome, Scores, Selection
from trynext.numerics.metrics import METRICS
from trynext.report import wording
from trynext.report.digest import Digest


def standard_exhibits(outcome: Outcome, digest: Digest) -> Iterator[Exhibit]:
    if outcome is digest.scores and any(digest.scores.metrics.values()):
        yield _scores(digest.scores, digest)
    if outcome is digest.selection:
        yield _leaderboard(digest.selection)
    if outcome is digest.diagnosis:
        yield from _diagnosis(digest.diagnosis, digest.metric)


def _scores(scores: Scores, digest: Digest) -> Exhibit:
    names = list(dict.fromkeys(name for values in scores.metrics.values() for name in values))
    if "log_loss" in names:  # which is the cost
        names = [name for name in names if name != "cost"]
    table: dict = {"score": [wording.metric_label(name) for name in names]}
    for part in reversed(scores.metrics):  # test first, where a narrow screen shows it
        cells = (digest.scored(part, name) for name in names)
        table[wording.PART_LABELS.get(part, part)] = [f"{v} ({span})" if span else v for v, span in cells]
    caption = "The final model on each part of the data" + (
        ", with 95% intervals." if scores.intervals else "."
    )
    if {"cost", "rmse"} <= set(names):
        caption += " Cost is half the mean squared error."
    if "test" in scores.metrics:
        caption += " The test part influenced no choice, so it is the fair guide to new data."
    return Exhibit("scores", "Scores", caption, table)


def _leaderboard(selection: Selection) -> Exhibit:
    metric = METRICS.get(selection.metric)
    sign = -1 if metric and metric.higher_is_better else 1
    ranked = sorted(selection.candidates, key=lambda c: (math.isnan(c.cv), sign * c.cv))
    best: dict[str, Candidate] = {}
    for candidate in (selection.chosen, *ranked):
        best.setdefault(candidate.model, candidate)
    label = wording.metric_label(selection.metric)
    table: dict = {
        "model": list(best),
        "settings": [wording.settings_of(candidate) for candidate in best.values()],
        f"train {label}": [candidate.train for candidate in best.values()],
        f"CV {label}": [candidate.cv for candidate in best.values()],
    }
    caption = (
        f"The chosen model, then the best of each other family, out of {len(ranked):,} tried. "
        f"{'Lower' if sign > 0 else 'Higher'} is better."
    )
    return Exhibit("leaderboard", "Leaderboard", caption, table)


def _gains(gains: Sequence, metric: str) -> dict:
    spelled = [("", "") if g.gain is None else wording.estimate(g.gain, g.low, g.high) for g in gains]
    return {
        f"gain in {wording.metric_label(metric)}" if metric else "gain": [value for value, _ in spelled],
        "95% interval": [interval for _, interval in spelled],
    }


def _diagnosis(diagnosis: Diagnosis, metric: str) -> Iterator[Exhibit]:
    if forecast := diagnosis.forecast:
        table = {"training rows": [f"{step.factor} times as many" for step in forecast]}
        far = forecast[-1]
        caption = (
            f"Carried forward, the learning curve suggests a gain of about {number(far.gain, 2)} in "
            f"{wording.metric_label(metric)} from {far.factor} times the rows, if they are of the same kind."
        ) + (" That is within the noise." if far.low <= 0 else "")
        yield Exhibit("forecast", "Would more data help?", caption, table | _gains(forecast, metric))
    if failed := diagnosis.did_not_help:
        table = {"tried": [advice.action for advice in failed], **_gains(failed, metric)}
        table["reading"] = [advice.detail for advice in failed]
        caption = "Each of these was run, and gave no gain that is both clear and large enough to matter."
        yield Exhibit("did_not_help", "What did not clearly help", caption, table)
    if slices := diagnosis.slices:
        columns: dict = {
            "rows where": [piece.rule for piece in slices],
            "CV rows": [piece.rows for piece in slices],
            "share of error": [f"{piece.share_of_error:.0%}" for piece in slices],
            "p": [f"{piece.p:.2g}" if piece.p >= 0.001 else "< 0.001" for piece in slices],
            "reading": [piece.detail for piece in slices],
            "example rows": [", ".join(map(str, piece.examples)) for piece in slices],
        }
        caption = "Kinds of row with more than their share of the error. The p-values allow for the search."
        yield Exhibit("slices", "Where the error is concentrated", caption, columns)
    if len(diagnosis.suspects["row"]):
        caption = (
            "The rows whose label is most at odds with the rest of the data, hard rows with right labels "
            "among them. suspects.csv has the whole list."
        )
        first = {name: values[:10] for name, values in diagnosis.suspects.items()}
        yield Exhibit("suspects", "Labels worth checking", caption, first)
