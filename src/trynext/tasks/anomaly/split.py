"""Split a table for anomaly detection: only normal rows train, and anomalies go to CV and test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data import target
from trynext.data.features import Category, Number
from trynext.errors import InputError
from trynext.evaluation.partition import CV, TEST, assign_parts, hashed, hashed_share
from trynext.formatting import listed
from trynext.tasks.anomaly.outcomes import AnomalySplit
from trynext.tasks.job import Job
from trynext.tasks.tabular.scanning import open_table
from trynext.tasks.tabular.split import SplitResult, split_table


def course_parts(group: Array, strata: Array, fractions: Sequence[float], seed: int, stable: bool) -> Array:
    """Normal groups are cut as usual. Groups with an anomaly are shared between CV and test."""
    groups, anomalies = np.unique(group[strata == 1], return_counts=True)
    strange = np.isin(group, groups)
    # Where most groups hold an anomaly, setting them all aside would leave too little to train on.
    if not len(groups) or np.mean(strange[strata == 0]) > fractions[CV]:
        return assign_parts(group, strata, fractions, seed, stable)
    parts = np.empty(len(group), np.int8)
    parts[~strange] = assign_parts(group[~strange], strata[~strange], fractions, seed, stable)
    order = np.argsort(hashed(groups, seed))
    middles = (np.cumsum(anomalies[order]) - anomalies[order] / 2) / anomalies.sum()
    due = fractions[TEST] / (fractions[CV] + fractions[TEST])
    test = hashed_share(group[strata == 1], due, seed) if stable else due
    in_cv = np.searchsorted(middles, 1 - test, side="right")
    in_cv = np.maximum(np.minimum(in_cv, len(groups) - 1), 1)
    parts[strange] = np.where(np.isin(group[strange], groups[order[:in_cv]]), CV, TEST)
    return parts


def _labels(column: target.ValueCounts, positive: str | None) -> target.Target:
    if len(column.counts) != 2:
        raise InputError(
            f"Anomaly labels must have two values, and {column.name!r} has"
            f" {'more' if len(column.counts) > 2 else 'fewer'}: {listed(column.labels) or 'none'}. Mark each"
            " row as normal or not or, to work without labels, name this column in data.drop and give no"
            " target."
        )
    return target.classes(column, positive)


def run(job: Job) -> SplitResult:
    settings, name = job.settings, job.settings.data.target
    with open_table(job) as scan:
        labels = (
            target.NO_TARGET if name is None else _labels(target.tally(scan, name), settings.data.positive)
        )
        result = split_table(settings, scan, "anomaly", labels, course_parts, novelty=True)
    share = labels.counts[1] / sum(labels.counts) if labels.classes else 0.0
    # Words have no Gaussian, and a point in time would make every later row strange.
    schema, cells = result.split.encoder.schema, result.split.encoder.cells(result.split.train.data[:1])
    times = {settings.split.time, *(name for name, column in cells.columns.items() if column.kind == "date")}
    result = result.with_features(
        lambda each: isinstance(each, Category) or (isinstance(each, Number) and each.column not in times)
    )
    if not result.split.encoder.formats:
        raise InputError("Anomaly detection needs a column of numbers or categories. Add one.")
    texts = tuple(vocabulary.column for vocabulary in schema.vocabularies)
    dated = tuple(dict.fromkeys(number.column for number in schema.numbers if number.column in times))
    return replace(result, split=AnomalySplit(**vars(result.split), share=share, texts=texts, times=dated))
