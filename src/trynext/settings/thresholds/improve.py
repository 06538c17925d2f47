"""Thresholds of `trynext improve`."""


class ImproveLimits:
    # Each step consults the same CV rows, so a long path ends by fitting their noise.
    MOST_STEPS = 8
    # Advice whose own full runs gain nothing this many times in a row is unlikely to be followed by better.
    MOST_FAILURES = 3
