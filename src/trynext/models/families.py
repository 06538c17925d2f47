"""From the files of conf/model/, and from the candidates of a selection, to learners."""

from functools import partial
from inspect import signature
from typing import Any

from trynext.contracts.errors import InputError
from trynext.contracts.learner import Learner, Params
from trynext.contracts.outcomes import Candidate
from trynext.contracts.settings import Options, Settings
from trynext.models import search
from trynext.models.blend import Blend
from trynext.models.constant import Constant
from trynext.models.estimator.learner import UsersEstimator
from trynext.models.log_target import LogTarget
from trynext.models.named import resolve
from trynext.models.reduced import Reduced

BASELINE, BLEND = "constant", "blend"


def family(settings: Settings, options: Options) -> Any:
    """What an entry of conf/model/ names: one of trynext's families, or else the user's own estimator."""
    target = resolve(options.get("_target_")) if "_target_" in options or "estimator" not in options else None
    if not hasattr(target, "tasks"):
        return UsersEstimator(settings, options)
    arguments = {key: value for key, value in options.items() if key != "_target_"}
    try:
        signature(target).bind(settings, **arguments)  # type: ignore[arg-type]
    except TypeError as error:
        raise InputError(f"{options['_target_']} {error}. Correct its file in conf/model/.") from error
    return target(settings, **arguments)  # type: ignore[misc]


def build(settings: Settings, options: Options, log: bool | None = None) -> Learner:
    """The learner for one entry of `settings.candidates` or `settings.families`.

    Unless `log` says otherwise, it fits the target's logarithm if `select.target` is `log`.
    """
    learner: Learner = family(settings, options)
    if settings.pca.before_model:
        learner = Reduced(learner, settings)
    if settings.select.target == "log" if log is None else log:
        return LogTarget(learner, settings)
    return learner


def suited(settings: Settings, entries: dict[str, Options], task: str) -> list[str]:
    """The names of those `entries` whose family does this task."""
    return [name for name, options in entries.items() if task in family(settings, options).tasks]


def _rebuilt(settings: Settings, name: str, params: Params) -> Learner:
    entries = {**settings.families, **settings.candidates}
    if name in entries:
        return build(settings, entries[name], log=params.get("target") == "log")
    return Blend(params, partial(_rebuilt, settings)) if name == BLEND else Constant(settings)


def rebuild(settings: Settings, candidate: Candidate) -> Learner:
    """The learner whose `fit_one(train, candidate.params)` gives the candidate's model again."""
    return _rebuilt(settings, candidate.model, candidate.params)


def stand_in(settings: Settings, candidate: Candidate) -> tuple[Learner, Params]:
    """A cheap likeness of a candidate, for the many fits behind curves and out-of-fold predictions.

    A blend's is that of its heaviest member.
    """
    name, params = candidate.model, candidate.params
    if name == BLEND:
        name, params = params["members"][0]["model"], params["members"][0]["params"]
    learner = _rebuilt(settings, name, params)
    return learner, search.quick(learner, params)


def has_own_estimator(settings: Settings) -> bool:
    """Whether any candidate is the user's, and so may read `Rows.source`."""
    return any(isinstance(family(settings, each), UsersEstimator) for each in settings.candidates.values())
