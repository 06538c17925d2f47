"""What a fitted model can show of itself, such as its weights or its cost per iteration."""

from collections.abc import Iterator
from dataclasses import replace
from functools import singledispatch

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.design import dense_names
from trynext.models.blend import BlendModel
from trynext.models.learner import Model
from trynext.models.linear.model import LinearModel
from trynext.models.log_target import LogTargetModel
from trynext.models.network.model import NetworkModel
from trynext.models.optimisers.batch import Trace
from trynext.models.reduced import ReducedModel
from trynext.models.svm.model import LinearMachine, SvmModel
from trynext.models.trees.model import TreesModel, feature_sources
from trynext.report.figure import Bars, Figure
from trynext.report.models.descent import cost_figure, stopping_figure
from trynext.report.models.hidden_units import hidden_units
from trynext.report.models.weights import telling_words, weight_figures


@singledispatch
def model_figures(model: Model, rows: Features) -> Iterator[Figure]:
    """`rows` are its training rows. A model of an unregistered kind shows nothing."""
    yield from ()


@model_figures.register
def _linear(model: LinearModel, rows: Features) -> Iterator[Figure]:
    yield from weight_figures(model.polynomial, model.theta, rows)
    if model.trace is not None:
        yield cost_figure(model.trace)


@model_figures.register
def _network(model: NetworkModel, rows: Features) -> Iterator[Figure]:
    curve = model.progress
    yield cost_figure(curve, "network.passes") if isinstance(curve, Trace) else stopping_figure(curve)
    yield from hidden_units(rows, model.network.thetas(model.theta)[0][:, 1:])


@model_figures.register
def _svm(model: SvmModel, rows: Features) -> Iterator[Figure]:
    """A linear machine's most telling words, as in the course's spam filter."""
    if (
        rows.words is not None
        and isinstance(model.machine, LinearMachine)
        and len(model.seen) == model.target.classes
    ):
        first = len(dense_names(rows.schema))
        yield from telling_words(model.machine.weights[first : first + rows.words.shape[1]].T, rows)


@model_figures.register
def _blend(model: BlendModel, rows: Features) -> Iterator[Figure]:
    """Its members' figures. Of two with one name, the heavier member's stands."""
    shown: dict[str, Figure] = {}
    for member, weight in zip(model.members, model.weights, strict=True):
        for figure in model_figures(member, rows):
            caption = f"{figure.caption} This describes one member, with {weight:.0%} of the blend."
            shown.setdefault(figure.name, replace(figure, caption=caption))
    yield from shown.values()


@model_figures.register
def _log_target(model: LogTargetModel, rows: Features) -> Iterator[Figure]:
    for figure in model_figures(model.inner, model.scale.forward(rows)):
        yield replace(figure, title=f"{figure.title} (log target)")


@model_figures.register
def _reduced(model: ReducedModel, rows: Features) -> Iterator[Figure]:
    return model_figures(model.inner, model.projection(rows))


SHOWN_COLUMNS = 15


@model_figures.register
def _trees(model: TreesModel, rows: Features) -> Iterator[Figure]:
    gains: dict[str | None, float] = {}
    by_feature = model.booster().feature_importance("gain")
    for column, gain in zip(feature_sources(rows.schema), by_feature, strict=True):
        gains[column] = gains.get(column, 0.0) + float(gain)
    used = sorted((column for column in gains if gains[column] > 0), key=lambda column: -gains[column])
    if not used:
        return
    shares = [gains[column] / sum(gains.values()) for column in used[:SHOWN_COLUMNS]]
    caption = f"Splits on {used[0]!r} account for {shares[0]:.0%} of what the trees learned."
    table: dict[str, Array | list] = {"column": used[:SHOWN_COLUMNS], "share": shares}
    chart = Bars(label="column", value="share", x_label="Share of the fall in training cost")
    yield Figure("tree_columns", "The columns that the trees rely on", caption, table, chart)
