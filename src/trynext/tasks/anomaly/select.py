"""Choose the kind of Gaussian, the transforms and epsilon on CV rows."""

from collections.abc import Callable, Iterator

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.job import Job
from trynext.contracts.learner import Params
from trynext.contracts.outcomes import Candidate
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.engines.memory import in_memory
from trynext.models.anomaly.density import SAMPLE_ROWS, Density
from trynext.tasks.anomaly import figures
from trynext.tasks.anomaly.judge import Judge, is_labelled, threshold_for_rate
from trynext.tasks.anomaly.outcomes import AnomalySelection, AnomalySplit
from trynext.tasks.unsupervised import families_for, metric_among

# Without labels, the choice goes to the density under which held-out rows are likeliest.
LIKELIHOOD = "negative_log_density"
# That leaves out the strangest rows, or it would go to the density that best hides the anomalies.
TRIMMED = 0.05
FEW_ALARMS, ROWS_PER_FEATURE = 10, 30


def refit(settings: Settings, candidate: Candidate, train: Rows) -> Density:
    """The candidate's density under other settings, or on other columns."""
    detector = families_for(settings, "anomaly")[candidate.model]
    return detector.fit(in_memory(train), train, [candidate.params])[0]


def threshold_of(settings: Settings, density: Density, train: Rows, cv: Rows, share: float) -> float:
    """-log epsilon: by CV F1 if there are labels, else by the false-alarm rate."""
    score, rate = density.score(cv), settings.anomaly.false_alarm_rate
    if is_labelled(cv):
        return Judge.of(cv.y, cv.unit, share).threshold(score)
    # A few CV rows make a poor quantile. Training rows score almost like new ones if they are many for
    # each feature, and are in any case better than an epsilon beyond the strangest CV row, however strange.
    if rate * len(cv) < (FEW_ALARMS if len(train) >= ROWS_PER_FEATURE * len(density.names) else 1):
        score = np.append(score, density.score(train))
    return threshold_for_rate(score, rate)


def _densities(
    settings: Settings, train: Rows, clean: bool, notes: list[str]
) -> Iterator[tuple[str, Params, Density]]:
    """Every candidate, simplest first. `clean` says that the training rows are known to be normal."""
    families, asked = families_for(settings, "anomaly"), list(dict.fromkeys(settings.anomaly.transforms))
    # Fitted to rows that include anomalies, `tails` would learn to make them look ordinary.
    transforms = [name for name in asked if clean or name != "tails"] or asked
    for name, detector in families.items():
        if objection := detector.objection(train.layout):
            if len(families) == 1:
                raise InputError(objection)
            notes.append(f"Skipped {name}. {objection}")
            continue
        for transform in transforms:
            grid = detector.grid(transform)
            for params, density in zip(grid, detector.fit(in_memory(train), train, grid), strict=True):
                yield name, params, density


def _trimmed_mean(score: Array) -> float:
    return float(np.sort(score)[: len(score) - int(np.ceil(TRIMMED * (len(score) - 1)))].mean())


def _scorer(metric: str, train: Rows, cv: Rows, share: float) -> Callable[[Density], tuple[float, float]]:
    """A density's train and CV figures. Training rows are all normal, so they borrow the CV anomalies."""
    seen = train[:SAMPLE_ROWS]
    if metric == LIKELIHOOD:
        return lambda density: (
            _trimmed_mean(density.comparable_score(seen)),
            _trimmed_mean(density.comparable_score(cv)),
        )
    judge = Judge.of(cv.y, cv.unit, share)
    y = np.append(seen.y, cv.y[judge.actual])
    on_train = Judge.of(y, np.arange(len(y)), share)

    def measure(density: Density) -> tuple[float, float]:
        score = density.score(cv)
        mixed = np.append(density.score(seen), score[judge.actual])
        return on_train.measure(metric, mixed).value, judge.measure(metric, score).value

    return measure


def choose(settings: Settings, train: Rows, cv: Rows, share: float) -> AnomalySelection:
    notes: list[str] = []
    if is_labelled(cv):
        metric, sign = metric_among(settings, "anomaly", ["average_precision", "f1"]), -1
    elif settings.metric == "auto":
        metric, sign = LIKELIHOOD, 1
    else:
        raise InputError(
            f"metric={settings.metric} needs labelled anomalies among the CV rows, and there are none."
            " Name a column of labels with --target, or use metric=auto."
        )
    if share and metric == LIKELIHOOD:
        notes.append("The CV rows do not hold both kinds of row, so the labels played no part in any choice.")
    measure, candidates, best = _scorer(metric, train, cv, share), [], None
    for name, params, density in _densities(settings, train, share > 0, notes):
        candidates.append(Candidate(name, params, *measure(density)))
        if best is None or sign * candidates[-1].cv < sign * best[0].cv - 1e-9:
            best = candidates[-1], density
    assert best is not None
    chosen, density = best
    return AnomalySelection(
        metric=metric,
        chosen=chosen,
        candidates=tuple(candidates),
        density=density,
        threshold=threshold_of(settings, density, train, cv, share),
        cv_scores=density.score(cv),
        notes=tuple(notes),
        exhibits=(
            figures.candidates_grid(candidates, chosen, metric, sign),
            *figures.histograms(density, train),
        ),
    )


def run(job: Job) -> AnomalySelection:
    split: AnomalySplit = job.inputs["split"]
    return choose(job.settings, split.train, split.cv, split.share)
