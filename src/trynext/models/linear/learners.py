"""Linear and logistic regression over a grid of degrees and lambdas."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from trynext.contracts.learner import Model, Params, Remedy
from trynext.contracts.rows import Layout, Rows
from trynext.contracts.settings import Settings
from trynext.contracts.settings.selection import LAMBDAS, Select
from trynext.contracts.source import Source
from trynext.features.design import sparse_names
from trynext.features.polynomial import Polynomial, polynomial_within, product_count
from trynext.models.linear.curvature import Shape
from trynext.models.linear.fitting import (
    Lambdas,
    fit_by_iteration,
    fit_by_normal_equation,
    has_normal_equation,
)
from trynext.models.linear.losses import Loss, Sigmoid, Softmax, Squared
from trynext.models.linear.model import LinearModel
from trynext.models.linear.scaling import plausible_targets
from trynext.models.linear.work import iteration_work, normal_equation_work
from trynext.models.search import times
from trynext.models.summing import SummingLearner
from trynext.numerics.blas import one_blas_thread
from trynext.numerics.stochastic import STOCHASTIC

HIGHEST_DEGREE = 20
HIGHEST_LAMBDA = 1e7
MOST_WEIGHTS = 3_000_000  # the solver and a grid hold about 50 copies
MOST_PRODUCTS = 1100  # that a remedy will ask for
# The work that the default degrees may take beside other families: a fixed part, and a part for each row.
FIXED_BUDGET, ROW_BUDGET = 0.2, 2.5e-5
# A family that was asked for by name has this many times as much.
ALONE = 20


def _by_degree(grid: Sequence[Params]) -> Lambdas:
    degrees = sorted({params["degree"] for params in grid})
    return {d: sorted({p["lambda"] for p in grid if p["degree"] == d}, reverse=True) for d in degrees}


class _Regression(SummingLearner):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def loss(self, layout: Layout) -> Loss: ...

    def _polynomial(self, layout: Layout, degree: int) -> Polynomial:
        return polynomial_within(layout, degree, self.settings.linear.max_products)

    def _lowest_alike(self, layout: Layout, degree: int) -> int:
        """The lowest degree that has the same terms."""
        while (
            degree > 1
            and self._polynomial(layout, degree - 1).terms == self._polynomial(layout, degree).terms
        ):
            degree -= 1
        return degree

    def _budget(self, train: Rows) -> float:
        return (FIXED_BUDGET + ROW_BUDGET * len(train)) * (1 if self.settings.model == "auto" else ALONE)

    def objection(self, train: Rows) -> str | None:
        if max(self.settings.select.degrees) > HIGHEST_DEGREE:
            return f"Powers above {HIGHEST_DEGREE} are lost to rounding. Lower select.degrees."
        if self.settings.linear.penalty == "l1" and (method := self.settings.optimizer.method) != "auto":
            return (
                f"optimizer.method={method} needs a smooth cost, and the lasso's is not. "
                "Use optimizer.method=auto or linear.penalty=l2."
            )
        features = self._polynomial(train.layout, 1).width + len(sparse_names(train.layout))
        if (weights := self.loss(train.layout).outputs * features) > MOST_WEIGHTS:
            return (
                f"{len(train.layout.classes):,} classes and {features:,} features make {weights:,} weights, "
                f"and the limit is {MOST_WEIGHTS:,}. Merge rare classes, or leave columns out with data.drop."
            )
        return None

    def grid(self, train: Rows) -> list[Params]:
        """Every degree that the user listed; of the default ones, as many as the budget allows."""
        select, grid = self.settings.select, list[Params]()
        for degree in sorted({self._lowest_alike(train.layout, degree) for degree in select.degrees}):
            larger = grid + [
                {"degree": degree, "lambda": float(each)} for each in sorted(set(select.lambdas))
            ]
            if grid and select.degrees == Select().degrees and self.work(train, larger) > self._budget(train):
                break
            grid = larger
        return grid

    def remarks(self, train: Rows) -> list[str]:
        """What the grid leaves out for these rows, and settings that have no effect."""
        optimizer, remarks = self.settings.optimizer, []
        reached = self.grid(train)[-1]["degree"]
        if reached < self._lowest_alike(train.layout, max(self.settings.select.degrees)):
            remarks.append(
                f"Polynomials above degree {reached} would be slow on this table and were not tried. "
                f"Set select.degrees=[{reached + 1}] to try the next."
            )
        if optimizer.learning_rate and optimizer.method not in ("gradient_descent", *STOCHASTIC):
            remarks.append(
                f"optimizer.method={optimizer.method} finds its own steps and ignores "
                "optimizer.learning_rate, which is for gradient_descent, sgd and minibatch."
            )
        return remarks

    def widen(self, grid: Sequence[Params], best: Params, train: Rows) -> list[Params]:
        lambdas, degree, penalty = _by_degree(grid), best["degree"], best["lambda"]
        tried, more = lambdas[degree], []
        if len(tried) > 1 and penalty == tried[0] < HIGHEST_LAMBDA:
            more += [{"degree": degree, "lambda": each} for each in times(penalty, 3, 10, 30, 100)]
        if len(tried) > 1 and penalty == tried[-1] > 0:
            more += [{"degree": degree, "lambda": each} for each in times(penalty, 0.3, 0.1, 0.01)]
        if len(lambdas) > 1 and degree == max(lambdas) and self._can_rise(train.layout, degree):
            higher = [{"degree": degree + 1, "lambda": each} for each in tried]
            more += higher if self.work(train, higher) <= self._budget(train) / 2 else []
        return more

    def _can_rise(self, layout: Layout, degree: int) -> bool:
        return degree < HIGHEST_DEGREE and self._lowest_alike(layout, degree + 1) > degree

    def remedies(self, best: Params, train: Rows) -> list[Remedy]:
        """Only what the grid left out."""
        degree, penalty = best["degree"], best["lambda"]
        tried, asked = _by_degree(self.grid(train)), self.settings.select.lambdas
        weakest, strongest = min(*asked, penalty), max(*asked, penalty)
        # Other features or another penalty want their own lambda, so a short list is filled out.
        any_lambda = {} if len(asked) >= 6 else {"select.lambdas": sorted({*asked, *LAMBDAS[1::2]})}
        same, found = {"select.degrees": [degree]}, []
        if penalty == strongest < HIGHEST_LAMBDA:
            more = [each for each in LAMBDAS if each > penalty] or times(penalty, 3, 10, 100)
            found.append(Remedy("Regularise more", same | {"select.lambdas": more}))
        if penalty == weakest > 0:
            less = [each for each in LAMBDAS if each < penalty]
            found.append(Remedy("Regularise less", same | {"select.lambdas": less}))
        if degree >= max(tried) and (higher := self._higher_degrees(train, degree)):
            found.append(Remedy("Add polynomial features", {"select.degrees": higher} | any_lambda))
        if 1 < degree <= min(tried):
            lower = sorted({1, min(2, degree - 1), degree // 2, degree - 1})
            found.append(Remedy("Lower the polynomial degree", {"select.degrees": lower} | any_lambda))
        if products := self._more_products(train.layout, degree):
            found.append(Remedy("Add products of columns", products | any_lambda))
        return found + self._other_fits(same | any_lambda)

    def _higher_degrees(self, train: Rows, degree: int) -> list[int]:
        """The next degree and, if it is cheap, the one after: a cubic shape gains nothing from squares."""
        higher = [d + 1 for d in (degree, degree + 1) if self._can_rise(train.layout, d)]
        grid = [{"degree": d, "lambda": each} for d in higher for each in LAMBDAS]
        return higher if self.work(train, grid) <= self._budget(train) else higher[:1]

    def _more_products(self, layout: Layout, degree: int) -> dict[str, Any]:
        """The keys that allow the products which `linear.max_products` keeps out, unless too many."""
        next_degree = self._polynomial(layout, degree).product_degree + 1
        needed = product_count(layout, next_degree)
        if next_degree > max(degree, 2) or not self.settings.linear.max_products < needed <= MOST_PRODUCTS:
            return {}
        return {"select.degrees": [max(degree, 2)], "linear.max_products": needed}

    def _other_fits(self, keys: dict[str, Any]) -> list[Remedy]:
        if self.settings.optimizer.method != "auto":
            return [Remedy("Minimise the cost exactly", {"optimizer.method": "auto"})]
        if self.settings.linear.penalty == "l1":
            return [Remedy("Use an L2 penalty", keys | {"linear.penalty": "l2"})]
        return [Remedy("Use an L1 penalty, which drops features", keys | {"linear.penalty": "l1"})]

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        layout, total = train.layout, 0.0
        loss, sparse = self.loss(layout), len(sparse_names(layout))
        for degree, lambdas in _by_degree(grid).items():
            polynomial = self._polynomial(layout, degree)
            if has_normal_equation(polynomial, loss, len(train), self.settings):
                total += normal_equation_work(polynomial.width, len(train), len(lambdas), self.settings)
            else:
                shape = Shape.of(loss, polynomial.width)
                total += iteration_work(
                    shape, polynomial.width, sparse, len(train), len(lambdas), self.settings
                )
        return total

    @one_blas_thread()
    def fit_source(
        self, train: Source[Rows], grid: Sequence[Params], sizes: Sequence[int], start: Model | None = None
    ) -> list[list[Model]]:
        lambdas, loss = _by_degree(grid), self.loss(train.layout)
        polynomial = self._polynomial(train.layout, max(lambdas))
        if has_normal_equation(polynomial, loss, len(train), self.settings):
            fits = fit_by_normal_equation(train, polynomial, lambdas, sizes, self.settings)
        else:
            known = start if isinstance(start, LinearModel) else None
            fits = fit_by_iteration(train, polynomial, loss, lambdas, sizes, self.settings, known)
        if isinstance(loss, Squared) and polynomial.degree > 1:
            bounds = plausible_targets(train)
            fits |= {
                key: replace(fit, bounds=bounds) for key, fit in fits.items() if fit.polynomial.degree > 1
            }
        return [[fits[m, params["degree"], params["lambda"]] for params in grid] for m in sizes]


class LinearRegression(_Regression):
    tasks = ("regression",)

    def loss(self, layout: Layout) -> Loss:
        return Squared()


class LogisticRegression(_Regression):
    tasks = ("classification",)

    def loss(self, layout: Layout) -> Loss:
        classes = len(layout.classes)
        if classes == 2:
            return Sigmoid(1)
        return Softmax(classes) if self.settings.linear.multiclass == "softmax" else Sigmoid(classes)
