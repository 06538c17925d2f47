"""From the files of conf/model/, and from the candidates of a selection, to learners."""

from functools import partial
from pkgutil import resolve_name

from trynext.contracts.errors import InputError
from trynext.contracts.learner import Learner, Params
from trynext.contracts.outcomes import Candidate
from trynext.contracts.settings import Options, Settings
from trynext.models import search
from trynext.models.blend import Blend
from trynext.models.constant import Constant
from trynext.models.log_target import LogTarget

BASELINE, BLEND = "constant", "blend"


def _target(options: Options) -> object:
    name = options.get("_target_")
    try:
        return resolve_name(str(name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"A file in conf/model/ has `_target_: {name}`, which cannot be imported ({error}). "
            "Give the full name of an installed class, such as sklearn.ensemble.RandomForestClassifier."
        ) from error


def _family(settings: Settings, options: Options) -> Learner:
    target = None if "estimator" in options and "_target_" not in options else _target(options)
    if isinstance(target, type) and issubclass(target, Learner):
        return target(settings, **{key: value for key, value in options.items() if key != "_target_"})  # type: ignore[call-arg]
    from trynext.models.estimator import UsersEstimator

    return UsersEstimator(settings, options)


def build(settings: Settings, options: Options, log: bool | None = None) -> Learner:
    """The learner for one entry of `settings.candidates` or `settings.families`.

    Unless `log` says otherwise, it fits the target's logarithm if `select.target` is `log`.
    """
    learner = _family(settings, options)
    if settings.select.target == "log" if log is None else log:
        return LogTarget(learner, median=settings.metric == "mae")
    return learner


def suited(settings: Settings, entries: dict[str, Options], task: str) -> list[str]:
    """The names of those `entries` whose family does this task."""
    return [name for name, options in entries.items() if task in _family(settings, options).tasks]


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
