"""The model at the heart of one that transforms its target or projects its features."""

from dataclasses import replace

from trynext.data.features import Features
from trynext.models.learner import Model
from trynext.models.log_target import LogTargetModel
from trynext.models.reduced import ReducedModel

_WRAPPERS = LogTargetModel, ReducedModel


def unwrap(model: Model) -> Model:
    return unwrap(model.inner) if isinstance(model, _WRAPPERS) else model


def rewrap(model: Model, core: Model) -> Model:
    return replace(model, inner=rewrap(model.inner, core)) if isinstance(model, _WRAPPERS) else core


def inner_rows(model: Model, rows: Features) -> Features:
    if isinstance(model, LogTargetModel):
        return inner_rows(model.inner, model.scale.forward(rows))
    return inner_rows(model.inner, model.projection(rows)) if isinstance(model, ReducedModel) else rows
