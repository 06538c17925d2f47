"""Coordinate descent over rank and lambda, in each of which CV error has one minimum."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from trynext.settings.selection import LAMBDAS
from trynext.settings.thresholds.unsupervised import RecommenderLimits


def _walk(values: Sequence[float], start: float, loss: Callable[[float], float], slack: float) -> float:
    """The lowest point that is reached by stepping from `start` while each step gains more than `slack`."""
    first = min(range(len(values)), key=lambda j: abs(math.log((values[j] + 1e-12) / (start + 1e-12))))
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
    least = min(map(loss, reached))
    return min(value for value in reached if loss(value) <= least * (1 + RecommenderLimits.LEVEL))


def coordinate_search(
    ranks: Sequence[int], asked: Sequence[float], spread: float, trial: Callable[[int, float], float]
) -> None:
    """Call `trial(rank, lambda)`, which gives a CV error, once for each point that is worth fitting.

    A factorisation's best lambda grows with the ratings' `spread`, so the default lambdas are stretched to
    it, and values between the best and its neighbours are tried too. Others are taken as `asked`.
    """
    refine = tuple(asked) == LAMBDAS
    stretch = 10.0 ** round(math.log10(spread or 1)) if refine else 1.0
    loss, lambdas = cache(trial), sorted({*asked, *(float(f"{stretch * each:.12g}") for each in asked)})
    if len(ranks) * len(lambdas) <= RecommenderLimits.SMALL_GRID and not refine:
        for rank in ranks:
            for penalty in lambdas:
                loss(rank, penalty)
        return

    def best_lambda(rank: int, start: float, rounds: int) -> float:
        # Under a large lambda every feature is 0 and the error is level, so ties are walked through.
        best = _walk(lambdas, start, lambda penalty: loss(rank, penalty), -RecommenderLimits.LEVEL)
        for _ in range(rounds if refine else 0):
            at = lambdas.index(best)
            beside = [other for other in lambdas[max(at - 1, 0) : at + 2] if other != best]
            between = {float(f"{math.sqrt(best * other):.2g}") for other in beside}
            lambdas[:] = sorted({*lambdas, *between})
            best = min([best, *sorted(between)], key=lambda penalty: loss(rank, penalty))
        return best

    first = min(ranks, key=lambda rank: abs(math.log(rank / RecommenderLimits.FIRST_RANK)))
    penalty = best_lambda(first, RecommenderLimits.FIRST_LAMBDA * spread, RecommenderLimits.REFINEMENTS)
    rank = int(_walk(ranks, first, lambda rank: loss(int(rank), penalty), RecommenderLimits.WORTH_A_RANK))
    if rank != first:
        best_lambda(rank, penalty, 0)
