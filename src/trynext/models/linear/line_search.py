"""How far to go along a direction in which a convex cost falls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Place = TypeVar("Place")

# Wolfe's rules: a step realises this share of the slope, and a shortened one leaves at most that share of it.
SUFFICIENT, FLATTER = 1e-4, 0.7
MOST_TRIES = 10


@dataclass(frozen=True)
class Probe(Generic[Place]):
    step: float
    cost: float
    slope: float
    place: Place


def _between(low: Probe[Place], high: Probe[Place], is_first: bool) -> float:
    """The likeliest minimum, as a share of the way from `low` to `high`.

    A row with extreme features costs nothing until the boundary nears it, and then raises a wall that no
    parabola describes. The tangents meet at its foot; on a parabola they would meet halfway.
    """
    if not high.slope > low.slope:
        return 0.5
    mean_slope = (high.cost - low.cost) / (high.step - low.step)
    meeting = (high.slope - mean_slope) / (high.slope - low.slope)
    if is_first and abs(meeting - 0.5) < 0.2:
        meeting = low.slope / (low.slope - high.slope)
    return min(max(meeting, 1e-3), 0.95) if meeting > 0 else 0.1


def line_search(probe: Callable[[float], Probe[Place]], start: Probe[Place]) -> tuple[Place | None, int]:
    """A place that is lower than `start`, a whole step away if that will do, and the probes that it took."""
    low, high, step = start, None, 1.0
    for tries in range(1, MOST_TRIES + 1):
        trial = probe(step)
        if not trial.cost <= start.cost + SUFFICIENT * step * start.slope:
            high = trial
        elif high is None or trial.slope >= FLATTER * start.slope:
            return trial.place, tries
        else:
            low = trial
        share = _between(low, high, tries == 1)
        # Slopes mislead at the lasso's kinks, so the step must shrink whatever they say.
        step = low.step + (high.step - low.step) * (min(share, 0.25) if tries > 2 and low is start else share)
    return None if low is start else low.place, MOST_TRIES
