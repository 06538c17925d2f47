"""Simple functions of one input, from which the model of the noise is built."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.persistence.stored import Stored

# The quantiles at which each shape has its knots.
LINE, BEND, CURVE = (0.01, 0.99), (0.02, 0.5, 0.98), (0.005, 0.08, 0.27, 0.5, 0.73, 0.92, 0.995)
WAVE, SURFACE = tuple(np.linspace(0.005, 0.995, 19)), (0.01, 0.2, 0.4, 0.6, 0.8, 0.99)
MOST_LEVELS = 30


def inputs_of(rows: Features, predicted: Array) -> Array:
    """[m, inputs]: the prediction, the numbers, and the categories' codes."""
    return np.column_stack([predicted, rows.numbers, rows.codes])


@dataclass(frozen=True)
class Basis(Stored):
    """A hat function at each knot, level beyond the outer ones, and a last function for everything else.

    With `is_category` the knots are codes, and the functions their indicators.
    """

    input: int
    knots: Array
    is_category: bool = False

    def __call__(self, inputs: Array) -> Array:
        x = inputs[:, self.input]
        if self.is_category:
            values = x[:, None] == self.knots
        else:
            place = np.interp(x, self.knots, np.arange(len(self.knots)))
            values = np.fmax(1 - np.abs(place[:, None] - np.arange(len(self.knots))), 0)
            values[np.isnan(x)] = 0
        return np.column_stack([values, ~values.any(axis=1)]).astype(np.float64)


def number_bases(input: int, inputs: Array, shapes: Sequence[Sequence[float]]) -> Iterator[Basis]:
    present, size = np.sort(inputs[~np.isnan(inputs[:, input]), input]), 0
    for quantiles in shapes if len(present) else ():
        knots = np.unique(present[(np.array(quantiles) * len(present)).astype(int)])
        if len(knots) > size:
            size = len(knots)
            yield Basis(input, knots)


def category_basis(input: int, inputs: Array, levels: int = MOST_LEVELS) -> Basis:
    """Codes count from the commonest level."""
    return Basis(input, np.unique(inputs[:, input])[:levels], is_category=True)


def expanded(term: Sequence[Basis], inputs: Array) -> Array:
    """[m, functions]: every product of one function from each basis."""
    values = term[0](inputs)
    for basis in term[1:]:
        values = (values[:, :, None] * basis(inputs)[:, None]).reshape(len(inputs), -1)
    return values
