"""Linear and logistic regression, and how their costs are minimised."""

from typing import Annotated, Literal

from msgspec import Meta

from trynext.settings.section import Section, about

Method = Literal["auto", "gradient_descent", "conjugate_gradient", "bfgs", "lbfgs", "sgd", "minibatch"]


class LinearSettings(Section, frozen=True):
    penalty: Annotated[Literal["l2", "l1"], about("l2 shrinks weights; l1, the lasso, zeroes some.")] = "l2"
    multiclass: Annotated[Literal["softmax", "one_vs_all"], about("softmax or one_vs_all.")] = "softmax"
    max_products: Annotated[
        int, about("A degree that needs more terms than this adds each column's power only.", ge=0, le=5000)
    ] = 500


class OptimizerSettings(Section, frozen=True):
    method: Annotated[
        Method, about("auto, gradient_descent, conjugate_gradient, bfgs, lbfgs, sgd or minibatch.")
    ] = "auto"
    learning_rate: Annotated[
        Annotated[float, Meta(gt=0)] | None, about("Alpha, for the three descents; null finds a safe one.")
    ] = None
    iterations: Annotated[int, about("The most steps of a method that uses all rows in each.", ge=1)] = 400
    tolerance: Annotated[float, about("Stop once only this share of the cost is left to gain.", ge=0)] = 1e-5
    epochs: Annotated[int, about("sgd and minibatch: passes over the rows.", ge=1)] = 20
    batch_size: Annotated[int, about("minibatch: the rows in each step.", ge=1)] = 32
    decay: Annotated[float, about("After t epochs the rate is alpha / (1 + decay t).", ge=0)] = 0.5
    window: Annotated[int, about("The plotted cost is averaged over this many examples.", ge=1)] = 1000
