"""How a cost fell while it was minimised."""

import numpy as np

from trynext.arrays import Array
from trynext.models.network.model import StoppingCurve
from trynext.models.optimisers.batch import Trace
from trynext.report.figure import Figure, Lines

_NAMES = {
    "gradient_descent": "Gradient descent",
    "conjugate_gradient": "Conjugate gradient",
    "bfgs": "BFGS",
    "lbfgs": "L-BFGS",
    "sgd": "Stochastic gradient descent",
    "minibatch": "Mini-batch gradient descent",
}


def cost_figure(trace: Trace, limit: str | None = None) -> Figure:
    """`limit` is the key that ended the descent, if it is not the optimiser's own."""
    count = len(trace.costs)
    if trace.window is None:
        name, title, x, key = "cost_per_iteration", "Cost per iteration", "iteration", "iterations"
        steps, y_label = np.arange(count), "cost, with the penalty"
    else:
        name, title, x, key = "cost_per_examples", "Cost while learning", "examples", "epochs"
        steps, y_label = trace.window * np.arange(1, count + 1), f"mean cost of the last {trace.window:,}"
    rate = "" if trace.rate is None else f" at rate {trace.rate:.3g}"
    limit = limit or f"optimizer.{key}"
    ending = "It had levelled off." if trace.converged else f"It was still falling: raise {limit}."
    ending += "" if trace.window is None else " A larger optimizer.window gives a smoother line."
    caption = (
        f"{_NAMES[trace.method]}{rate} took the cost from {trace.costs[0]:.4g} to {trace.costs[-1]:.4g} "
        f"in {steps[-1]:,} {x.removesuffix('s')}s. {ending}"
    )
    chart = Lines(x=x, y="cost", x_label=x, y_label=y_label)
    return Figure(name, title, caption, {x: steps, "cost": trace.costs}, chart)


def stopping_figure(curve: StoppingCurve) -> Figure:
    caption = (
        "The cost on training rows that were set aside was least after"
        f" {curve.passes[curve.costs.argmin()]:.0f} of "
        f"{curve.passes[-1]:.0f} passes, and those weights were kept."
    )
    chart = Lines(x="passes", y="cost", x_label="passes over the rows", y_label="cost on rows set aside")
    table: dict[str, Array | list] = {"passes": curve.passes, "cost": curve.costs}
    return Figure("early_stopping", "Early stopping of the network", caption, table, chart)
