"""Look at the anomalies that were missed, propose features that would catch them, and measure each."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.diagnostics.by_refitting.remedies import RemedyResult, measure_remedies
from trynext.evaluation.metrics import find_metric
from trynext.features.added import dropping, formulas_of
from trynext.features.encoder import columns_of
from trynext.models.anomaly.density import SAMPLE_ROWS, Density
from trynext.models.anomaly.measures import log_size
from trynext.models.learner import Remedy
from trynext.selection.search import fit_candidate
from trynext.settings import Settings
from trynext.settings.thresholds.unsupervised import AnomalyLimits
from trynext.tasks.anomaly.outcomes import AnomalyErrors, AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.scoring import evaluate, is_labelled
from trynext.tasks.job import Job

# Pairs are sought among this many features, for this many of the anomalies that score lowest.
MOST_FEATURES, MOST_MISSED = 200, 200


def _logs(rows: Features, columns: Array) -> Array:
    numbers = rows.schema.numbers
    return np.column_stack([log_size(rows.numbers[:, j], numbers[j]) for j in columns])


def promising_ratios(train: Features, missed: Features) -> tuple[list[tuple[int, int]], int]:
    """The pairs whose ratio sets the missed rows furthest from normal ones, and the number compared."""
    columns = np.flatnonzero([number.distinct > 2 for number in train.schema.numbers])[:MOST_FEATURES]
    if len(columns) < 2 or not len(missed):
        return [], 0
    normal = _logs(train[:SAMPLE_ROWS], columns)
    centre = np.nanmean(normal, axis=0)
    normal, strange = np.nan_to_num(normal - centre), np.nan_to_num(_logs(missed, columns) - centre)
    covariance = normal.T @ normal / len(normal)
    a, b = np.triu_indices(len(columns), 1)
    # log(a / b) = log a - log b, so its variance follows from the covariance of the logs.
    variance = np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 1e-12)
    merit = np.minimum(
        (strange[:, a] - strange[:, b]) ** 2 / variance, AnomalyLimits.MOST_DEVIATIONS**2
    ).mean(axis=0)
    best = np.argsort(-merit, kind="stable")[: AnomalyLimits.MEASURED_RATIOS]
    return [(int(columns[a[pair]]), int(columns[b[pair]])) for pair in best], len(a)


def _measured(job: Job, remedy: Remedy) -> RemedyResult:
    """The chosen candidate, fitted again under the remedy's overrides."""
    split, selection, settings = (
        job.inputs["split"],
        job.inputs["select"],
        job.settings.changed(remedy.overrides),
    )
    kept = {*split.train.data.without(settings.data.drop).columns, *formulas_of(settings.features.add)}
    encoder = split.encoder.restricted(lambda feature: feature.column in kept)
    train, cv = (encoder.transform(rows.data) for rows in (split.train, split.cv))
    chosen, scorer = selection.chosen, selection.scorer(split)
    refitted = fit_candidate(
        chosen.model, job.task.learners(settings)[chosen.model], chosen.params, train, replace(scorer, cv=cv)
    )
    return measure_remedies(scorer, selection.finalist, [(remedy, refitted)])[0]


def _ratios(settings: Settings, train: Features, density: Density, missed: Features) -> Iterator[Remedy]:
    names, (pairs, tries) = density.measures.names, promising_ratios(train, missed[:MOST_MISSED])
    for a, b in pairs:
        if not {(a, b), (b, a)} & set(density.measures.ratios):
            ratios = (*settings.anomaly.ratios, (names[a], names[b]))
            yield Remedy(f"Add the ratio {names[a]} / {names[b]}", {"anomaly.ratios": ratios}, tries)


def _distracting_column(
    settings: Settings, split: AnomalySplit, selection: AnomalySelection
) -> Iterator[Remedy]:
    """Leaving out the column that does most to make normal rows outscore anomalies."""
    cv, schema, score, metric = split.cv, split.cv.schema, selection.cv_scores, find_metric(selection.metric)
    surprises = selection.density.surprises(cv)
    sources = [number.column for number in schema.numbers] + [""] * len(settings.anomaly.ratios)
    sources += [category.column for category in schema.categories]
    needed = {"", *(name for pair in settings.anomaly.ratios for name in pair)}
    loudest = np.argsort(-surprises[(cv.y == 0) & (score > np.median(score[cv.y == 1]))].sum(axis=0))
    columns = [name for name in dict.fromkeys(sources[j] for j in loudest) if name not in needed][
        : AnomalyLimits.MOST_COLUMNS
    ]

    def without(name: str) -> float:
        return (
            evaluate(
                cv.data, score - surprises[:, np.array(sources) == name].sum(axis=1), split.share, metric
            )
            .score()
            .value
        )

    if len(columns_of(schema)) > 1 and columns:
        column = max(columns, key=without)
        yield Remedy(f"Leave out {column!r}", dropping(settings, [column]), len(columns))


def run(job: Job) -> AnomalyErrors:
    split: AnomalySplit = job.inputs["split"]
    selection: AnomalySelection = job.inputs["select"]
    cv, score = split.cv, selection.cv_scores
    if not is_labelled(cv):
        return AnomalyErrors()
    order = np.argsort(score, kind="stable")
    actual, flagged = cv.y[order] == 1, score[order] > selection.threshold
    missed, false = order[actual & ~flagged], order[~actual & flagged][::-1]
    # A poor detector has its best F1 where it flags nearly everything. The faintest half then count.
    faint = missed if len(missed) or not len(false) else order[actual][: -(-actual.sum() // 2)]
    ratios = _ratios(job.settings, split.train, selection.density, cv[faint])
    dropped = _distracting_column(job.settings, split, selection) if len(faint) else ()
    measure = partial(_measured, job)
    return AnomalyErrors(
        missed=missed,
        false_alarms=false,
        ratios=tuple(map(measure, ratios)),
        dropped=tuple(map(measure, dropped)),
    )
