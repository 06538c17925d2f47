"""The model at the heart of one that transforms its target or projects its features."""

from dataclasses import replace

from trynext.contracts.learner import Model
from trynext.contracts.rows import Rows
from trynext.models.log_target import LogTargetModel
from trynext.models.reduced import ReducedModel

_WRAPPERS = LogTargetModel, ReducedModel


def core_of(model: Model) -> Model:
    return core_of(model.inner) if isinstance(model, _WRAPPERS) else model


def with_core(model: Model, core: Model) -> Model:
    return replace(model, inner=with_core(model.inner, core)) if isinstance(model, _WRAPPERS) else core


def seen_by_core(model: Model, rows: Rows) -> Rows:
    if isinstance(model, LogTargetModel):
        return seen_by_core(model.inner, model.scale.forward(rows))
    return seen_by_core(model.inner, model.projection(rows)) if isinstance(model, ReducedModel) else rows
