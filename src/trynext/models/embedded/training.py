"""AdamW at a constant rate with averaged weights, so that training may stop at any step."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.models.embedded.layers import Architecture
from trynext.models.network.adam import AVERAGE_EVERY, adam_move, flush_subnormals, join_average
from trynext.models.network.cost import Examples

WARM_UP = 20  # steps
# The scales learn this many times as fast as the rest, so that a useless column is muted early.
SCALES_RATE = 10
# Training stops when the watched loss has not fallen by the share PROGRESS for PATIENCE checks, nor for the
# last share LINGER of all steps; or sooner, once it is OVERFITTED times its least.
PROGRESS, PATIENCE, LINGER, OVERFITTED = 0.001, 6, 0.3, 1.02


@dataclass(frozen=True)
class Schedule:
    batch: int  # a multiple of the heads
    rate: float
    decay: float
    absolute: bool  # whether a regression minimises the absolute error


def _batches(count: int, size: int, random: np.random.Generator) -> Iterator[Array]:
    while True:
        order = np.resize(random.permutation(count), max(count, size))
        yield from order[: len(order) // size * size].reshape(-1, size)


def _errors(network: Architecture, z: Array, batch: Examples, absolute: bool) -> Array:
    """The gradient of the batch's mean loss by z."""
    errors = network.body.hypothesis(z) - batch.y.reshape(-1, network.heads, z.shape[2]).swapaxes(0, 1)
    if absolute:
        errors = np.sign(errors)
    if batch.weight is not None:
        errors *= batch.weight.reshape(network.heads, 1, -1)
    return errors / len(batch)


def averages(
    network: Architecture, theta: Array, examples: Examples, schedule: Schedule, random: np.random.Generator
) -> Iterator[tuple[int, Array]]:
    """The steps taken and the averaged weights, every few steps and without end. Both arrays are reused."""
    gradient, momentum, memory, move, rates, decays = state = np.zeros((6, len(theta)), np.float32)
    average, parts, slopes = theta.copy(), network.parts(theta), network.parts(gradient)
    rates[:] = schedule.rate
    network.parts(rates).scales[:] *= SCALES_RATE
    decaying = network.parts(decays)
    for weights in (decaying.scales, decaying.embeddings, *(matrix[:, 1:] for matrix in decaying.body)):
        weights[:] = schedule.decay
    kept = np.exp(-AVERAGE_EVERY * rates * decays)
    for step, index in enumerate(_batches(len(examples), schedule.batch, random), 1):
        batch = examples[index]
        seen = network.forward(parts, np.ascontiguousarray(batch.x[1:]))
        network.backward(parts, seen, _errors(network, seen.z, batch, schedule.absolute), slopes)
        adam_move(gradient, momentum, memory, step, min(step / WARM_UP, 1), out=move)
        theta -= np.multiply(move, rates, out=move)
        if step % 64 == 0:
            flush_subnormals(state[1:3])
        if step % AVERAGE_EVERY == 0:
            theta *= kept
            join_average(average, theta, step, scratch=move)
            yield step, average


def stopped_early(
    descent: Iterator[tuple[int, Array]], loss: Callable[[Array], float], every: int, most: int
) -> tuple[int, Array]:
    """The step of `descent` whose weights have the least `loss`, which is checked `every` so many steps."""
    least, mark, progressed = math.inf, math.inf, 0
    best: tuple[int, Array] | None = None
    for step, theta in descent:
        if step % every >= AVERAGE_EVERY and step < most:
            continue
        value = loss(theta)
        if best is None or value < least:
            least, best = value, (step, theta.copy())
        if value < (1 - PROGRESS) * mark:
            mark, progressed = value, step
        idle = step - progressed
        overfitted = value > OVERFITTED * least and idle > max(2 * every, progressed / 2)
        if step >= most or overfitted or idle > max(PATIENCE * every, LINGER * step):
            break
    assert best is not None
    return best
