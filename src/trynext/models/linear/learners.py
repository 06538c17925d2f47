"""Linear and logistic regression over a grid of degrees and lambdas."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.features import Features, Schema
from trynext.features.design import sparse_names
from trynext.features.polynomial import Polynomial, polynomial_within, product_count
from trynext.models.learner import Learner, Model, Params, Remedy, times
from trynext.models.linear.curvature import HessianShape
from trynext.models.linear.estimated_cost import iteration_cost, normal_equation_cost
from trynext.models.linear.fitting import (
    Lambdas,
    fit_by_iteration,
    fit_by_normal_equation,
    has_normal_equation,
)
from trynext.models.linear.losses import Loss, Sigmoid, Softmax, Squared
from trynext.models.linear.model import LinearModel
from trynext.models.linear.scaling import plausible_targets
from trynext.models.optimisers.stochastic import STOCHASTIC
from trynext.numerics.threads import one_blas_thread
from trynext.settings.selection import LAMBDAS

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


class _Regression(Learner):
    streams = True

    @abstractmethod
    def loss(self, schema: Schema) -> Loss: ...

    def _polynomial(self, schema: Schema, degree: int) -> Polynomial:
        return polynomial_within(schema, degree, self.settings.linear.max_products)

    def _lowest_alike(self, schema: Schema, degree: int) -> int:
        """The lowest degree that has the same terms."""
        while (
            degree > 1
            and self._polynomial(schema, degree - 1).terms == self._polynomial(schema, degree).terms
        ):
            degree -= 1
        return degree

    def _budget(self, train: Features) -> float:
        return (FIXED_BUDGET + ROW_BUDGET * len(train)) * (1 if self.settings.model == "auto" else ALONE)

    def unsupported_reason(self, train: Features) -> str | None:
        if max(self.settings.select.degrees_to_try) > HIGHEST_DEGREE:
            return f"Powers above {HIGHEST_DEGREE} are lost to rounding. Lower select.degrees."
        if self.settings.linear.penalty == "l1" and (method := self.settings.optimizer.method) != "auto":
            return (
                f"optimizer.method={method} needs a smooth cost, and the lasso's is not. "
                "Use optimizer.method=auto or linear.penalty=l2."
            )
        features = self._polynomial(train.schema, 1).width + len(sparse_names(train.schema))
        if (weights := self.loss(train.schema).outputs * features) > MOST_WEIGHTS:
            return (
                f"{len(train.schema.classes):,} classes and {features:,} features make {weights:,} weights, "
                f"and the limit is {MOST_WEIGHTS:,}. Merge rare classes, or leave columns out with data.drop."
            )
        return None

    def grid(self, train: Features) -> list[Params]:
        """Every degree that the user listed; of the default ones, as many as the budget allows."""
        select, grid = self.settings.select, list[Params]()
        for degree in sorted({self._lowest_alike(train.schema, degree) for degree in select.degrees_to_try}):
            larger = grid + [
                {"degree": degree, "lambda": float(each)} for each in sorted(set(select.lambdas))
            ]
            if grid and not select.degrees and self.estimated_cost(train, larger) > self._budget(train):
                break
            grid = larger
        return grid

    def notes(self, train: Features) -> list[str]:
        """What the grid leaves out for these rows, and settings that have no effect."""
        optimizer, notes = self.settings.optimizer, []
        reached = self.grid(train)[-1]["degree"]
        if reached < self._lowest_alike(train.schema, max(self.settings.select.degrees_to_try)):
            notes.append(
                f"Polynomials above degree {reached} would be slow on this table and were not tried. "
                f"Set select.degrees=[{reached + 1}] to try the next."
            )
        if optimizer.learning_rate and optimizer.method not in ("gradient_descent", *STOCHASTIC):
            notes.append(
                f"optimizer.method={optimizer.method} finds its own steps and ignores "
                "optimizer.learning_rate, which is for gradient_descent, sgd and minibatch."
            )
        return notes

    def widen(self, grid: Sequence[Params], best: Params, train: Features) -> list[Params]:
        lambdas, degree, penalty = _by_degree(grid), best["degree"], best["lambda"]
        tried, more = lambdas[degree], []
        if len(tried) > 1 and penalty == tried[0] < HIGHEST_LAMBDA:
            more += [{"degree": degree, "lambda": each} for each in times(penalty, 3, 10, 30, 100)]
        if len(tried) > 1 and penalty == tried[-1] > 0:
            more += [{"degree": degree, "lambda": each} for each in times(penalty, 0.3, 0.1, 0.01)]
        if len(lambdas) > 1 and degree == max(lambdas) and self._can_rise(train.schema, degree):
            higher = [{"degree": degree + 1, "lambda": each} for each in tried]
            more += higher if self.estimated_cost(train, higher) <= self._budget(train) / 2 else []
        return more

    def _can_rise(self, schema: Schema, degree: int) -> bool:
        return degree < HIGHEST_DEGREE and self._lowest_alike(schema, degree + 1) > degree

    def remedies(self, best: Params, train: Features) -> list[Remedy]:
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
        if products := self._more_products(train.schema, degree):
            found.append(Remedy("Add products of columns", products | any_lambda))
        return found + self._other_fits(same | any_lambda)

    def _higher_degrees(self, train: Features, degree: int) -> list[int]:
        """The next degree and, if it is cheap, the one after: a cubic shape gains nothing from squares."""
        higher = [d + 1 for d in (degree, degree + 1) if self._can_rise(train.schema, d)]
        grid = [{"degree": d, "lambda": each} for d in higher for each in LAMBDAS]
        return higher if self.estimated_cost(train, grid) <= self._budget(train) else higher[:1]

    def _more_products(self, schema: Schema, degree: int) -> dict[str, Any]:
        """The keys that allow the products which `linear.max_products` keeps out, unless too many."""
        next_degree = self._polynomial(schema, degree).product_degree + 1
        needed = product_count(schema, next_degree)
        if next_degree > max(degree, 2) or not self.settings.linear.max_products < needed <= MOST_PRODUCTS:
            return {}
        return {"select.degrees": [max(degree, 2)], "linear.max_products": needed}

    def _other_fits(self, keys: dict[str, Any]) -> list[Remedy]:
        if self.settings.optimizer.method != "auto":
            return [Remedy("Minimise the cost exactly", {"optimizer.method": "auto"})]
        if self.settings.linear.penalty == "l1":
            return [Remedy("Use an L2 penalty", keys | {"linear.penalty": "l2"})]
        return [Remedy("Use an L1 penalty, which drops features", keys | {"linear.penalty": "l1"})]

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        schema, total = train.schema, 0.0
        loss, sparse = self.loss(schema), len(sparse_names(schema))
        for degree, lambdas in _by_degree(grid).items():
            polynomial = self._polynomial(schema, degree)
            if has_normal_equation(polynomial, loss, len(train), self.settings):
                total += normal_equation_cost(polynomial.width, len(train), len(lambdas), self.settings)
            else:
                shape = HessianShape.of(loss, polynomial.width)
                total += iteration_cost(
                    shape, polynomial.width, sparse, len(train), len(lambdas), self.settings
                )
        return total

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return self.fit_source(in_memory(train), grid, sizes)

    @one_blas_thread()
    def fit_source(
        self,
        train: Source[Features],
        grid: Sequence[Params],
        sizes: Sequence[int],
        start: Model | None = None,
    ) -> list[list[Model]]:
        lambdas, loss = _by_degree(grid), self.loss(train.schema)
        polynomial = self._polynomial(train.schema, max(lambdas))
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

    def loss(self, schema: Schema) -> Loss:
        return Squared()


class LogisticRegression(_Regression):
    tasks = ("classification",)

    def loss(self, schema: Schema) -> Loss:
        classes = len(schema.classes)
        if classes == 2:
            return Sigmoid(1)
        return Softmax(classes) if self.settings.linear.multiclass == "softmax" else Sigmoid(classes)
