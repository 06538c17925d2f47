"""The parts of a date that a model can use."""

from collections.abc import Callable

import numpy as np

from trynext.contracts.arrays import Array

DAY = 86_400


def _since_start_of(period: str, unit: str) -> Callable[[Array], Array]:
    def count(seconds: Array) -> Array:
        moments = np.nan_to_num(seconds).astype(np.int64).astype("datetime64[s]")
        elapsed = moments.astype(f"datetime64[{unit}]") - moments.astype(f"datetime64[{period}]")
        return np.where(np.isnan(seconds), np.nan, elapsed.astype(np.int64) + 1.0)

    return count


PARTS: dict[str, Callable[[Array], Array]] = {
    "hour": lambda seconds: seconds % DAY // 3600,
    "weekday": lambda seconds: (seconds // DAY + 3) % 7 + 1,  # Monday is 1; 1970 began on a Thursday
    "day": _since_start_of("M", "D"),
    "month": _since_start_of("Y", "M"),
}
# These are also categories, since their effect is seldom a straight line.
CYCLES = ("hour", "weekday", "month")
