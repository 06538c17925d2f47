"""The tables that follow from any task's scores, selection and diagnosis."""

from collections.abc import Iterator, Sequence

from trynext.evaluation.metrics import find_metric
from trynext.formatting import number
from trynext.models.learner import Candidate
from trynext.report import wording
from trynext.report.digest import Digest
from trynext.report.figure import Figure
from trynext.tasks.outcomes import Diagnosis, Outcome, Scores, Selection


def standard_figures(outcome: Outcome, digest: Digest) -> Iterator[Figure]:
    if outcome is digest.scores and any(digest.scores.metrics.values()):
        yield _scores(digest.scores, digest)
    if outcome is digest.selection and digest.selection.candidates:
        yield _leaderboard(digest.selection)
    if outcome is digest.diagnosis:
        given = digest.selection and not digest.selection.candidates  # predictions from outside
        yield from _diagnosis(digest.diagnosis, digest.metric, "rows" if given else "CV rows")


def _scores(scores: Scores, digest: Digest) -> Figure:
    names = list(dict.fromkeys(name for values in scores.metrics.values() for name in values))
    if "log_loss" in names:  # which is the cost
        names = [name for name in names if name != "cost"]
    table: dict = {"score": [wording.metric_label(name) for name in names]}
    for part in reversed(scores.metrics):  # test first, where a narrow screen shows it
        cells = (digest.scored(part, name) for name in names)
        table[wording.PART_LABELS.get(part, part)] = [f"{v} ({span})" if span else v for v, span in cells]
    caption = "The chosen model on each part of the data" + (
        ", with 95% intervals." if scores.intervals else "."
    )
    if {"cost", "rmse"} <= set(names):
        caption += " Cost is half the mean squared error."
    if "test" in scores.metrics:
        caption += " The test part influenced no choice, so it is the fair guide to new data."
    return Figure("scores", "Scores", caption, table)


def _leaderboard(selection: Selection) -> Figure:
    metric = find_metric(selection.metric)
    ranked = sorted(selection.candidates, key=lambda candidate: metric.sort_key(candidate.cv))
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
        f"{'Higher' if metric.higher_is_better else 'Lower'} is better."
    )
    return Figure("leaderboard", "Leaderboard", caption, table)


def _gains(gains: Sequence, metric: str) -> dict:
    spelled = [("", "") if g.gain is None else wording.estimate(g.gain, g.low, g.high) for g in gains]
    return {
        f"gain in {wording.metric_label(metric)}" if metric else "gain": [value for value, _ in spelled],
        "95% interval": [interval for _, interval in spelled],
    }


def _diagnosis(diagnosis: Diagnosis, metric: str, rows: str) -> Iterator[Figure]:
    if forecast := diagnosis.forecast:
        table = {"training rows": [f"{step.factor} times as many" for step in forecast]}
        far = forecast[-1]
        caption = (
            f"Carried forward, the learning curve suggests a gain of about {number(far.gain, 2)} in "
            f"{wording.metric_label(metric)} from {far.factor} times the rows, if they are of the same kind."
        ) + (" That is within the noise." if far.low <= 0 else "")
        yield Figure("forecast", "Would more data help?", caption, table | _gains(forecast, metric))
    if failed := diagnosis.did_not_help:
        table = {"tried": [advice.action for advice in failed], **_gains(failed, metric)}
        table["reading"] = [advice.detail for advice in failed]
        caption = "Each of these was run, and gave no gain that is both clear and large enough to matter."
        yield Figure("did_not_help", "What did not clearly help", caption, table)
    if slices := diagnosis.slices:
        columns: dict = {
            "rows where": [piece.rule for piece in slices],
            rows: [piece.rows for piece in slices],
            "share of error": [f"{piece.share_of_error:.0%}" for piece in slices],
            "p": [f"{piece.p:.2g}" if piece.p >= 0.001 else "< 0.001" for piece in slices],
            "reading": [piece.detail for piece in slices],
            "example rows": [", ".join(map(str, piece.examples)) for piece in slices],
        }
        caption = "Kinds of row with more than their share of the error. The p-values allow for the search."
        yield Figure("slices", "Where the error is concentrated", caption, columns)
    if len(diagnosis.suspects["row"]):
        caption = (
            "The rows whose label is most at odds with the rest of the data, hard rows with right labels "
            "among them. suspects.csv has the whole list."
        )
        first = {name: values[:10] for name, values in diagnosis.suspects.items()}
        yield Figure("suspects", "Labels worth checking", caption, first)
