"""Split a table for anomaly detection: only normal rows train, and anomalies go to CV and test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.job import Job
from trynext.contracts.outcomes import CV, TEST
from trynext.contracts.rows import Category
from trynext.contracts.wording import listed
from trynext.numerics.partition import assign_parts, hashed, hashed_share
from trynext.tasks import target
from trynext.tasks.anomaly.outcomes import AnomalySplit
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.scanning import open_table
from trynext.tasks.splitting import split_table
from trynext.tasks.unsupervised import with_features


def course_parts(unit: Array, strata: Array, fractions: Sequence[float], seed: int, stable: bool) -> Array:
    """Normal units are cut as usual. Units with an anomaly are shared between CV and test."""
    units, anomalies = np.unique(unit[strata == 1], return_counts=True)
    strange = np.isin(unit, units)
    # Where most groups hold an anomaly, setting them all aside would leave too little to train on.
    if not len(units) or np.mean(strange[strata == 0]) > fractions[CV]:
        return assign_parts(unit, strata, fractions, seed, stable)
    parts = np.empty(len(unit), np.int8)
    parts[~strange] = assign_parts(unit[~strange], strata[~strange], fractions, seed, stable)
    order = np.argsort(hashed(units, seed))
    middles = (np.cumsum(anomalies[order]) - anomalies[order] / 2) / anomalies.sum()
    due = fractions[TEST] / (fractions[CV] + fractions[TEST])
    test = hashed_share(unit[strata == 1], due, seed) if stable else due
    in_cv = np.searchsorted(middles, 1 - test, side="right")
    in_cv = np.maximum(np.minimum(in_cv, len(units) - 1), 1)
    parts[strange] = np.where(np.isin(unit[strange], units[order[:in_cv]]), CV, TEST)
    return parts


def _labels(column: target.Tally, positive: str | None) -> target.Target:
    if len(column.counts) != 2:
        raise InputError(
            f"Anomaly labels must have two values, and {column.name!r} has"
            f" {'more' if len(column.counts) > 2 else 'fewer'}: {listed(column.labels) or 'none'}. Mark each"
            " row as normal or not or, to work without labels, name this column in data.drop and give no"
            " target."
        )
    return target.classes(column, positive)


def _stationary(split: EncodedSplit, time: str | None) -> EncodedSplit:
    """Without words, which have no Gaussian, and points in time, which make every later row strange."""
    layout = split.encoder.layout
    times = {time, *(format.name for format in split.encoder.formats if format.kind == "date")}
    split = with_features(
        split, lambda each: isinstance(each, Category) or each.column not in times, words=False
    )
    if not split.encoder.formats:
        raise InputError("Anomaly detection needs a column of numbers or categories. Add one.")
    notes = []
    if texts := [vocabulary.column for vocabulary in layout.vocabularies]:
        notes.append(f"Free text is not used to detect anomalies, so {listed(texts)} was left out.")
    if dates := list(dict.fromkeys(number.column for number in layout.numbers if number.column in times)):
        notes.append(
            f"Being early or late in {listed(dates)} is not strange; only a rare hour, day or month is."
        )
    return replace(split, notes=(*split.notes, *notes))


def run(job: Job) -> AnomalySplit:
    settings, name = job.settings, job.settings.data.target
    with open_table(job) as scan:
        labels = (
            target.NO_TARGET if name is None else _labels(target.tally(scan, name), settings.data.positive)
        )
        split = split_table(settings, scan, "anomaly", labels, course_parts, novelty=True)
    share = labels.counts[1] / sum(labels.counts) if labels.classes else 0.0
    return AnomalySplit(**vars(_stationary(split, settings.split.time)), share=share)
