"""How a cost fell while it was minimised, and the plot of that."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Lines
from trynext.contracts.stored import Stored

_NAMES = {
    "gradient_descent": "Gradient descent",
    "conjugate_gradient": "Conjugate gradient",
    "bfgs": "BFGS",
    "lbfgs": "L-BFGS",
    "sgd": "Stochastic gradient descent",
    "minibatch": "Mini-batch gradient descent",
}


@dataclass(frozen=True)
class Trace(Stored):
    method: str
    costs: Array  # before the first step and after each; with a `window`, one mean for each window
    converged: bool
    rate: float | None = None
    window: int | None = None  # the examples that each cost is averaged over

    def exhibit(self, limit: str | None = None) -> Exhibit:
        """`limit` is the key that ended the descent, if it is not the optimiser's own."""
        count = len(self.costs)
        if self.window is None:
            name, title, x, key = "cost_per_iteration", "Cost per iteration", "iteration", "iterations"
            steps, y_label = np.arange(count), "cost, with the penalty"
        else:
            name, title, x, key = "cost_per_examples", "Cost while learning", "examples", "epochs"
            steps, y_label = self.window * np.arange(1, count + 1), f"mean cost of the last {self.window:,}"
        rate = "" if self.rate is None else f" at rate {self.rate:.3g}"
        limit = limit or f"optimizer.{key}"
        ending = "It had levelled off." if self.converged else f"It was still falling: raise {limit}."
        ending += "" if self.window is None else " A larger optimizer.window gives a smoother line."
        caption = (
            f"{_NAMES[self.method]}{rate} took the cost from {self.costs[0]:.4g} to {self.costs[-1]:.4g} "
            f"in {steps[-1]:,} {x.removesuffix('s')}s. {ending}"
        )
        chart = Lines(x=x, y="cost", x_label=x, y_label=y_label)
        return Exhibit(name, title, caption, {x: steps, "cost": self.costs}, chart)
