"""From the files of conf/model/, and from the candidates of a selection, to learners."""

from collections.abc import Mapping
from functools import partial
from inspect import signature
from typing import Any, TypeVar

from trynext.data.dataset import RowSet
from trynext.errors import InputError
from trynext.models.blend import BLEND as BLEND
from trynext.models.blend import Blend, members_of
from trynext.models.constant import Constant
from trynext.models.estimator.learner import UsersEstimator
from trynext.models.instantiate import resolve
from trynext.models.learner import Candidate, Learner, Params
from trynext.models.log_target import LogTarget
from trynext.models.reduced import Reduced
from trynext.models.without_suspects import WithoutSuspects
from trynext.settings import Options, Settings

BASELINE = "constant"
Family = TypeVar("Family", bound=Learner)


def family(settings: Settings, options: Options) -> Learner:
    """What an entry of conf/model/ names: any `Learner`, or else a scikit-learn estimator."""
    target = resolve(options.get("_target_")) if "_target_" in options or "estimator" not in options else None
    if not (isinstance(target, type) and issubclass(target, Learner)):
        return UsersEstimator(settings, options)
    arguments = {key: value for key, value in options.items() if key != "_target_"}
    try:
        signature(target).bind(settings, **arguments)
    except TypeError as error:
        raise InputError(f"{options['_target_']} {error}. Correct its file in conf/model/.") from error
    return target(settings, **arguments)


def rebuild_family(settings: Settings, name: str, params: Params) -> Learner:
    entries = {**settings.families, **settings.candidates}
    if name in entries:
        return wrapped(settings, family(settings, entries[name]), params.get("target") == "log")
    return Blend(params, partial(rebuild_family, settings)) if name == BLEND else Constant(settings)


def rebuild(settings: Settings, candidate: Candidate) -> Learner:
    """The learner whose `fit_one(train, candidate.params)` gives the candidate's model again."""
    return rebuild_family(settings, candidate.model, candidate.params)


def cheap_proxy(settings: Settings, candidate: Candidate) -> tuple[Learner, Params]:
    """A cheap proxy for a candidate, for the many fits behind curves and out-of-fold predictions.

    A blend's is that of its heaviest member. Under `split.time` it keeps what the CV rows settled, since
    stopping early on a few of the newest rows may stop at once.
    """
    heaviest = members_of(candidate)[0]
    learner = rebuild_family(settings, heaviest["model"], heaviest["params"])
    params = heaviest["params"]
    return learner, learner.cheaper_params(params) if settings.split.time is None else params


def families_for(settings: Settings, task: str) -> dict[str, Any]:
    """The families that `model` asks for and that do this task, by name."""
    families = {name: family(settings, options) for name, options in settings.candidates.items()}
    if suited := {name: learner for name, learner in families.items() if task in learner.tasks}:
        return suited
    examples = {
        "regression": "auto, linear or boosted_trees",
        "classification": "auto, logistic or boosted_trees",
    }
    raise InputError(
        f"model={settings.model} does not do {task}, which is what this run calls for."
        f" Use a model that does, such as {examples.get(task, 'auto')}."
    )


def supported(families: Mapping[str, Family], train: RowSet) -> tuple[dict[str, Family], dict[str, str]]:
    """Those that can be fitted to these rows, and why each of the others cannot."""
    reasons = {
        name: reason for name, learner in families.items() if (reason := learner.unsupported_reason(train))
    }
    if len(reasons) == len(families):
        raise InputError(next(iter(reasons.values())))
    return {name: learner for name, learner in families.items() if name not in reasons}, reasons


def wrapped(settings: Settings, learner: Learner, log: bool) -> Learner:
    """Behind PCA and without suspect rows if the settings ask, and with `log` on the target's logarithm."""
    if settings.pca.before_model:
        learner = Reduced(learner, settings)
    if log:
        learner = LogTarget(learner, settings)
    return WithoutSuspects(learner, settings) if settings.select.drop_suspects else learner
