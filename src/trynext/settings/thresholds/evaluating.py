"""Thresholds of scores by group, and of the corrections that `evaluate` measures."""


class GroupLimits:
    """The groups of `errors.by`."""

    # Enough for the states of a country. Rarer values are scored together.
    MOST = 60
    # A quantity of many values is cut into fifths.
    RANGES = 5
    # With fewer rows, a normal interval for a difference from the other rows would be too narrow.
    FEWEST_ROWS = 10
    # More rows would only prove differences that are too small to matter.
    COMPARED_ROWS = 100_000


class CorrectionLimits:
    """Corrections of predictions that exist."""

    # More rows would narrow intervals that are already narrow. Words cost more to read.
    ROWS, TEXT_ROWS = 100_000, 30_000
    # With fewer rows no fold can fit a correction.
    FEWEST_ROWS = 40
    # Folds that each correction is fitted and scored in; fewer from AMPLE_ROWS on.
    FOLDS, FEW_FOLDS, AMPLE_ROWS = 4, 2, 10_000
    # Rows times outputs that the trees on the residuals are fitted to.
    BOOSTED_CELLS = 60_000
    # A gain below this share of the remaining loss is not worth a second model.
    LEAST_GAIN = 0.01
