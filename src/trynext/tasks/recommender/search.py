"""The search for rank and lambda. CV error has one valley in each, so a large grid is walked downhill."""

import math
from collections.abc import Callable, Sequence
from functools import cache

# A grid of up to this many points is tried in full.
SMALL_GRID = 16
FIRST_RANK, FIRST_LAMBDA = 8, 10.0
# A larger rank must lower the CV error by this share: it costs time in every later fit.
WORTH_A_RANK = 5e-4
REFINEMENTS = 2


def _walk(values: Sequence[float], start: float, loss: Callable[[float], float], slack: float) -> float:
    """The lowest point that is reached by stepping from `start` while each step gains more than `slack`."""
    first = min(range(len(values)), key=lambda j: abs(math.log((values[j] + 1e-3) / (start + 1e-3))))
    reached = [values[first]]
    for side in (values[first + 1 :], values[:first][::-1]):
        last = values[first]
        for value in side:
            reached.append(value)
            if loss(value) > loss(last) * (1 - slack):
                break
            last = value
        if loss(last) < loss(values[first]) * (1 - abs(slack)):
            break
    return min(reached, key=loss)


def explore(
    ranks: Sequence[int], lambdas: Sequence[float], trial: Callable[[int, float], float], refine: bool
) -> None:
    """Call `trial(rank, lambda)`, which gives a CV error, once for each point that is worth fitting.

    With `refine`, values between the best lambda and its neighbours are tried too.
    """
    loss, lambdas = cache(trial), sorted(set(lambdas))
    if len(ranks) * len(lambdas) <= SMALL_GRID and not refine:
        for rank in ranks:
            for penalty in lambdas:
                loss(rank, penalty)
        return

    def best_lambda(rank: int, start: float, rounds: int) -> float:
        # Under a large lambda every feature is 0 and the error is level, so ties are walked through.
        best = _walk(lambdas, start, lambda penalty: loss(rank, penalty), -1e-5)
        for _ in range(rounds if refine else 0):
            at = lambdas.index(best)
            beside = [other for other in lambdas[max(at - 1, 0) : at + 2] if other != best]
            between = {float(f"{math.sqrt(best * other):.2g}") for other in beside}
            lambdas[:] = sorted({*lambdas, *between})
            best = min([best, *sorted(between)], key=lambda penalty: loss(rank, penalty))
        return best

    first = min(ranks, key=lambda rank: abs(math.log(rank / FIRST_RANK)))
    penalty = best_lambda(first, FIRST_LAMBDA, REFINEMENTS)
    rank = int(_walk(ranks, first, lambda rank: loss(int(rank), penalty), WORTH_A_RANK))
    if rank != first:
        best_lambda(rank, penalty, 0)
