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
from trynext.numerics.threads import one_blas_thread, thread_map
from trynext.tasks.supervised.experiment import Experiment


@dataclass(frozen=True)
class FinalFit:
    encoder: Encoder
    model: Model
    rows: Features  # that it learned from
    single: Model  # with one fit of each member, to draw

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

    Where the run may blend, a member whose fits vary is the average of `effort.refits` seeds.
    """
    settings, members = experiment.settings, members_of(experiment.chosen.candidate)
    encoder = fit_encoder(data, settings.features)
    rows, blends = encoder.transform(data), settings.select.blend and len(settings.candidates) > 1
    varies = [rebuild_family(settings, each["model"], each["params"]).varies_with_seed for each in members]
    repeats = [settings.effort_options.refits if blends and each else 1 for each in varies]

    def fit(job: tuple[int, int]) -> Model:
        member, repeat = members[job[0]], job[1]
        seeded = settings.changed({"seed": settings.seed + repeat})
        learner = rebuild_family(seeded, member["model"], member["params"])
        params = learner.for_more_rows(member["params"], len(rows) / len(experiment.train))
        return learner.fit_one(_rotated(rows, repeat / repeats[job[0]]), params)

    jobs = [(j, repeat) for j, count in enumerate(repeats) for repeat in range(count)]
    with one_blas_thread():
        fitted = dict(zip(jobs, thread_map(fit, jobs), strict=True))
    model = averaged([(fitted[j, repeat], members[j]["weight"] / repeats[j]) for j, repeat in jobs])
    single = averaged([(fitted[j, 0], member["weight"]) for j, member in enumerate(members)])
    return FinalFit(encoder, model, rows, single)
