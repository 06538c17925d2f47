"""The parts of a date that a model can use."""

from collections.abc import Callable

import numpy as np

from trynext.arrays import Array

DAY = 86_400


def _moments(seconds: Array, unit: str) -> Array:
    return np.nan_to_num(seconds).astype(np.int64).astype("datetime64[s]").astype(f"datetime64[{unit}]")


def _since_start_of(period: str, unit: str) -> Callable[[Array], Array]:
    def count(seconds: Array) -> Array:
        elapsed = _moments(seconds, unit) - _moments(seconds, period)
        return np.where(np.isnan(seconds), np.nan, elapsed.astype(np.int64) + 1.0)

    return count


PARTS: dict[str, Callable[[Array], Array]] = {
    "hour": lambda seconds: seconds % DAY // 3600,
    "weekday": lambda seconds: (seconds // DAY + 3) % 7 + 1,  # Monday is 1; 1970 began on a Thursday
    "day": _since_start_of("M", "D"),
    "month": _since_start_of("Y", "M"),
}
# These are made only where a formula asks for them.
OTHER_PARTS: dict[str, Callable[[Array], Array]] = {
    "year": lambda seconds: np.where(
        np.isnan(seconds), np.nan, _moments(seconds, "Y").astype(np.int64) + 1970
    ),
    "dayofyear": _since_start_of("Y", "D"),
}
# These are also categories, since their effect is seldom a straight line.
CYCLES = ("hour", "weekday", "month")
# With this many rows, the 47 features of a date do a model no harm even if they are noise.
AMPLE_ROWS = 2000


def unexplained(y: Array, numbers: list[Array]) -> Array:
    """[m, k]: what a linear fit leaves of the targets `y`. It uses at most one number for five rows."""
    x = np.column_stack([np.ones(len(y)), *numbers[: len(y) // 5]])
    return y - x @ np.linalg.lstsq(x, y)[0]


def explains(part: Array, residuals: Array) -> bool:
    """Whether the residuals' means differ between the part's values: an F test at the 2% level."""
    from scipy.special import fdtrc

    _, group, sizes = np.unique(part, return_inverse=True, return_counts=True)
    between = sum((np.bincount(group, column) ** 2 / sizes).sum() for column in residuals.T)
    within = (residuals**2).sum() - between
    # Residuals of classes add up to 0 in each row, so one column is not free.
    free = max(residuals.shape[1] - 1, 1)
    above, below = free * (len(sizes) - 1), free * (len(part) - len(sizes))
    return below > 0 and (within <= 0 or fdtrc(above, below, between / above / (within / below)) < 0.02)
