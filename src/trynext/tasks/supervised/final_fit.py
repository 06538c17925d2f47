"""The model that is saved: the chosen one, fitted again on more rows than a fold trains on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trynext.data.dataset import Dataset
from trynext.data.features import Features
from trynext.features.encoder import Encoder, fit_encoder
from trynext.models.blend import averaged, members_of
from trynext.models.families import rebuild_family
from trynext.models.learner import Model
from trynext.models.with_features import Pipeline
from trynext.numerics.threads import one_blas_thread, thread_map
from trynext.settings.thresholds.selection import BlendLimits
from trynext.tasks.supervised.experiment import Experiment


@dataclass(frozen=True)
class FinalFit:
    encoder: Encoder
    model: Model
    rows: Features  # that it learned from
    single: Model  # one fit of each of its members on `rows`, to draw
    fits: int = 1  # how many of them it averages, at most, for one member

    @classmethod
    def as_chosen(cls, experiment: Experiment) -> Self:
        return cls(experiment.encoder, experiment.chosen.model, experiment.train, experiment.chosen.model)


def _rotated(rows: Features, share: float) -> Features:
    """Learners set their first rows aside to stop on, so repeated fits begin at different ones."""
    if not share or rows.data.time is not None:
        return rows
    return rows[np.roll(np.arange(len(rows)), -rows.data.boundary(round(share * len(rows))))]


def final_fit(experiment: Experiment, data: Dataset) -> FinalFit:
    """The chosen candidate on `data`, with features fitted to it.

    Where the run may blend, a family whose fits vary is fitted `effort.refits` times, and averaged with the
    models of its folds. Those are left out under `split.time`, as they lack the newest rows.
    """
    settings, members = experiment.settings, members_of(experiment.chosen.candidate)
    encoder = fit_encoder(data, settings.features)
    rows, blends = encoder.transform(data), settings.select.blend and len(settings.candidates) > 1
    repeats = [
        settings.effort_options.refits
        if blends and rebuild_family(settings, each["model"], each["params"]).averages_folds
        else 1
        for each in members
    ]

    def fit(job: tuple[int, int]) -> Model:
        member, repeat = members[job[0]], job[1]
        seeded = settings.changed({"seed": settings.seed + repeat})
        learner = rebuild_family(seeded, member["model"], member["params"])
        params = learner.for_more_rows(member["params"], len(rows) / len(experiment.train))
        return learner.fit_one(_rotated(rows, repeat / repeats[job[0]]), params)

    jobs = [(j, repeat) for j, count in enumerate(repeats) for repeat in range(count)]
    with one_blas_thread():
        fitted = dict(zip(jobs, thread_map(fit, jobs), strict=True))

    refits, by_fold, most = [], dict[int, list[tuple[Pipeline, float]]](), 1
    for j, member in enumerate(members):
        folds = experiment.selection.fold_models[j] if blends and data.time is None else ()
        of_folds = member["weight"] * BlendLimits.FOLDS_SHARE / repeats[j] if folds else 0.0
        refits += [(fitted[j, r], (member["weight"] - of_folds) / repeats[j]) for r in range(repeats[j])]
        for k, model in enumerate(folds):
            assert isinstance(model, Pipeline)
            by_fold.setdefault(k, []).append((model, of_folds / len(folds)))
        most = max(most, repeats[j] + len(folds))
    model = averaged([*refits, *map(_under_one_encoder, by_fold.values())])
    single = averaged([(fitted[j, 0], member["weight"]) for j, member in enumerate(members)])
    return FinalFit(encoder, model, rows, single, most)


def _under_one_encoder(models: list[tuple[Pipeline, float]]) -> tuple[Model, float]:
    """One fold's models and their weight, so that rows are encoded once for all of them."""
    inner = averaged([(pipeline.model, weight) for pipeline, weight in models])
    return Pipeline(models[0][0].encoder, inner), sum(weight for _, weight in models)
