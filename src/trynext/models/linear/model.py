"""A fitted linear or logistic hypothesis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.design import sparse
from trynext.features.polynomial import Polynomial
from trynext.models.learner import Model
from trynext.models.linear.losses import Loss
from trynext.models.optimisers.batch import Trace
from trynext.numerics.threads import one_blas_thread

# The most numbers held at once in a block of the design, and in the scores of several models.
BLOCK_VALUES = 2**20
SCORE_VALUES = 2**23


def blocks_of(rows: Features, polynomial: Polynomial) -> Iterator[slice]:
    """Slices of rows whose expansion stays in the processor's cache."""
    step = max(1024, BLOCK_VALUES // polynomial.width)
    return (slice(first, first + step) for first in range(0, len(rows), step))


@dataclass(frozen=True)
class LinearModel(Model):
    """z = theta x, where x is `polynomial.expand(rows)` followed by `features.design.sparse(rows)`."""

    polynomial: Polynomial
    loss: Loss
    theta: Array  # [outputs, 1 + features]; column 0 is the intercept
    trace: Trace | None = None  # kept by the course's optimisers
    bounds: tuple[float, float] | None = None  # of a polynomial regression's predictions

    def theta_for(self, polynomial: Polynomial) -> Array:
        """The weights of the same hypothesis on terms that are scaled otherwise, or of a higher degree."""
        own = self.polynomial
        terms = slice(own.width - own.terms, own.width)
        theta = np.zeros((len(self.theta), self.theta.shape[1] + polynomial.width - own.width))
        theta[:, : own.width] = self.theta[:, : own.width]
        theta[:, polynomial.width :] = self.theta[:, own.width :]
        if own.centre is not None and own.scale is not None:
            theta[:, terms] /= own.scale
            theta[:, 0] -= theta[:, terms] @ own.centre
        if polynomial.centre is not None and polynomial.scale is not None:
            theta[:, 0] += theta[:, terms] @ polynomial.centre[: own.terms]
            theta[:, terms] *= polynomial.scale[: own.terms]
        return theta

    def predict(self, rows: Features) -> Array:
        return next(self.predict_each([self], rows))

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: Features) -> Iterator[Array]:
        step = max(1, SCORE_VALUES // max(1, len(rows) * models[0].loss.outputs)) if models else 1
        for first in range(0, len(models), step):
            batch = models[first : first + step]
            # Beyond the training range polynomials level off and lines go on, so their designs differ.
            straight = iter(_scores([model for model in batch if model.polynomial.degree == 1], rows))
            curved = iter(_scores([model for model in batch if model.polynomial.degree > 1], rows))
            for model in batch:
                z = next(straight if model.polynomial.degree == 1 else curved)
                yield model.loss.predictions(z if model.bounds is None else z.clip(*model.bounds, out=z))


@one_blas_thread()
def _scores(models: Sequence[LinearModel], rows: Features) -> Sequence[Array]:
    """Each model's z, from one expansion of the rows."""
    if not models:
        return []
    polynomial = max((model.polynomial for model in models), key=lambda each: each.degree).unscaled()
    alike = (list(group) for _, group in groupby(models, key=lambda model: id(model.polynomial)))
    stacked = (replace(group[0], theta=np.concatenate([each.theta for each in group])) for group in alike)
    theta = np.concatenate([model.theta_for(polynomial) for model in stacked])
    on_dense, on_sparse = theta[:, : polynomial.width], theta[:, polynomial.width :]
    z = np.empty((len(theta), len(rows)))
    for block in blocks_of(rows, polynomial):
        np.matmul(on_dense, polynomial.expand(rows[block]), out=z[:, block])
    if on_sparse.size:
        z += (sparse(rows) @ on_sparse.T).T
    return list(z.reshape(len(models), models[0].loss.outputs, len(rows)))
