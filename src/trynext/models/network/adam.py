"""Adam with early stopping, for a stack of networks that differ only in lambda.

They start from the same weights and see the same batches, so each is exactly what it would be alone.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.models.network.cost import Examples
from trynext.models.network.layers import Architecture

MOMENTUM, MEMORY, EPSILON = 0.9, 0.99, 1e-8
# Every so many steps the weights join a running average, which is less noisy and is the model.
AVERAGE_EVERY = 4
# Held-out rows are scored twice in a pass, within these numbers of steps.
FEWEST_STEPS, MOST_STEPS = 12, 128
# A network stops when its held-out loss has not fallen by the share PROGRESS for PATIENCE checks in a row,
# nor for the last share LINGER of all checks: a long descent has long plateaus.
PROGRESS, PATIENCE, LINGER = 0.003, 3, 0.2


def batch_size(rows: int) -> int:
    return int(np.clip(rows // 16, 32, 256))


def adam_move(gradient: Array, momentum: Array, memory: Array, step: int, rate: float, out: Array) -> Array:
    """What to subtract from the weights. Both moments are updated in place, as decaying sums."""
    momentum *= MOMENTUM
    momentum += gradient
    memory *= MEMORY
    memory += np.square(gradient, out=out)
    np.sqrt(memory, out=out)
    out += EPSILON
    np.divide(momentum, out, out=out)
    out *= rate * (1 - MOMENTUM) / (1 - MOMENTUM**step) * ((1 - MEMORY**step) / (1 - MEMORY)) ** 0.5
    return out


def join_average(average: Array, theta: Array, step: int, scratch: Array) -> None:
    """The average is over about the last fifth of the steps."""
    np.subtract(theta, average, out=scratch)
    scratch *= 5 / (4 + step / AVERAGE_EVERY)
    average += scratch


def flush_subnormals(state: Array) -> None:
    """Unused weights and moments decay toward subnormal numbers, on which processors crawl."""
    state *= np.abs(state) > 1e-18


def diverged(rate: float) -> InputError:
    return InputError(
        f"The network diverged: at network.rate={rate:g} it ended worse than it began. "
        f"Try network.rate={min(rate / 10, 0.01):g}."
    )


@dataclass(frozen=True)
class Descent:
    theta: Array
    passes: Array  # made by the time of each check
    losses: Array  # held out, at each check


class _Stack:
    """The networks that are still learning. Each row of `state` holds one vector for each of them."""

    def __init__(self, network: Architecture, state: Array) -> None:
        self.network, self.state = network, state
        self.theta, self.average, self.momentum, self.memory, self.shrinkage = state
        self.gradient, self.scratch = np.empty_like(self.theta), np.empty_like(self.theta)
        self.thetas, self.slopes = network.thetas(self.theta), network.thetas(self.gradient)

    def step(self, batch: Examples, number: int, rate: float) -> None:
        given, z = self.network.forward(self.thetas, batch.x)
        delta = batch.errors(self.network.hypothesis(z))
        delta /= len(batch)
        self.network.backward(self.thetas, given, delta, self.slopes)
        gradient, scratch = self.gradient, self.scratch
        gradient += np.multiply(self.shrinkage, self.theta, out=scratch)
        self.theta -= adam_move(gradient, self.momentum, self.memory, number, rate, out=scratch)
        if number % AVERAGE_EVERY == 0:
            join_average(self.average, self.theta, number, scratch)

    def check(self, held_out: Examples) -> Array:
        flush_subnormals(self.state[:4])
        _, z = self.network.forward(self.network.thetas(self.average), held_out.x)
        return self.network.loss(z, held_out.y, held_out.weight) / len(held_out)


def _batches(examples: Examples, passes: int, random: np.random.Generator) -> Iterator[Examples]:
    for _ in range(passes):
        order = random.permutation(len(examples))
        size = batch_size(len(examples))
        for start in range(0, max(len(order) - size, 0) + 1, size):
            yield examples[order[start : start + size]]


def descend(
    network: Architecture,
    start: Array,
    examples: Examples,
    held_out: Examples,
    penalties: Sequence[float],
    *,
    passes: int,
    rate: float,
    random: np.random.Generator,
) -> list[Descent]:
    """For each lambda, the averaged weights that had the least loss on `held_out`."""
    state = np.zeros((5, len(penalties), network.parameters), np.float32)
    state[:2] = start
    state[4] = np.outer(penalties, network.penalised()) / len(examples)
    stack, learning = _Stack(network, state), np.arange(len(penalties))
    best, least, idle = state[0].copy(), np.full(len(penalties), np.inf), np.zeros(len(penalties), int)
    histories: list[list[tuple[float, float]]] = [[] for _ in penalties]
    steps_in_a_pass = max(len(examples) // batch_size(len(examples)), 1)
    between = min(max(steps_in_a_pass // 2, FEWEST_STEPS), MOST_STEPS) // AVERAGE_EVERY * AVERAGE_EVERY
    with np.errstate(over="ignore", invalid="ignore"):
        for number, batch in enumerate(_batches(examples, passes, random), 1):
            stack.step(batch, number, rate)
            if number % between and number < passes * steps_in_a_pass:
                continue
            losses = stack.check(held_out)
            idle[learning] = np.where(losses < (1 - PROGRESS) * least[learning], 0, idle[learning] + 1)
            for j, loss, average in zip(learning, losses, stack.average, strict=True):
                histories[j].append((number / steps_in_a_pass, loss))
                if loss < least[j]:
                    least[j], best[j] = loss, average
            if not (going := idle[learning] < max(PATIENCE, LINGER * number / between)).all():
                stack, learning = (
                    _Stack(network, np.ascontiguousarray(stack.state[:, going])),
                    learning[going],
                )
            if not len(learning):
                break
    _refuse_divergence(network, start, held_out, least.max(), rate)
    return [Descent(theta, *np.array(history).T) for theta, history in zip(best, histories, strict=True)]


def _refuse_divergence(
    network: Architecture, start: Array, held_out: Examples, loss: float, rate: float
) -> None:
    _, z = network.forward(network.thetas(start.astype(np.float32)), held_out.x)
    at_first = network.loss(z, held_out.y, held_out.weight) / len(held_out)
    if not math.isfinite(loss) or (rate > 0.1 and loss > at_first):
        raise diverged(rate)
