"""Thresholds of the checks for shift."""


class ShiftLimits:
    """Columns that moved between a reference and new rows."""

    # The chance of naming any column where none moved.
    LEVEL = 0.025
    # Large tables show any difference. One counts if this share of the rows would have to change.
    LEAST_GAP = 0.03
    # Beyond this many rows, the error of a share is far below LEAST_GAP.
    ROWS, TEXT_ROWS = 50_000, 10_000
    # A run's summary is made in every run, so it takes fewer.
    SUMMARISED_ROWS = 20_000
    # A saved summary holds no bin, level or word that rests on fewer rows.
    FEWEST_ROWS = 5
    # A range is unfamiliar if at most this share of the reference lay in it, and this many times more do now.
    RARE, SURGE = 0.02, 5.0
    # A column matters if its move changes the predictions by this share of their own spread.
    LEAST_EFFECT = 0.05
    # With this share of unfamiliar rows, a score cannot be estimated from the reference.
    MOST_UNFAMILIAR = 0.2
    # The errors may depend on this many columns, each with a chi-square this many deviations high.
    ERROR_COLUMNS, ERROR_DEVIATIONS = 6, 3.0
    # A smaller fall, as a share of the reference's loss, is not news however many rows prove it.
    LEAST_FALL = 0.02
    # A reference with fewer labelled rows gives no score worth comparing.
    FEWEST_SCORED = 20


class GrossShiftLimits:
    """What `predict` warns of. Users often ask about a subset of their rows, which must not set it off."""

    # Half of the training values lie on each side of the typical size, so MOST on one side is no accident.
    MOST, FEWEST_ROWS = 0.8, 10
    # The least slip of a unit or a decimal mark.
    FACTOR = 8.0
    # At most a seventh of any column lies this many deviations above its mean (Cantelli's inequality).
    DEVIATIONS = 2.5
