"""Thresholds of error analysis."""


class SliceLimits:
    """Error slices."""

    # More than a reader would act on.
    MOST_SLICES = 5
    FEWEST_ROWS = 10  # among the confirming rows
    # Beyond this share of the rows, the exception is the rest.
    LARGEST_SHARE = 0.6
    LEAST_RATIO = 1.25  # of the error inside to the error outside
    # On the searched rows, for a slice to be worth one of the tests on the confirming ones.
    LEAST_Z = 3.5
    # A second condition is harder to read and has more ways to fit noise. It must multiply z by this much,
    # and add as much to its square as a clear finding would.
    SECOND_SHARE, SECOND_Z = 1.05, 4.0
    # Or it must part errors that are too high from those too low, and so explain this share of their
    # variance.
    SIGNED_SHARE = 0.25
    # More rows find no more slices that the CV rows could confirm.
    SEARCHED_ROWS = 12_000
    # The one-sided level of the corrected p. Among classes there are two searches, with a level each.
    LEVEL, CLASS_LEVEL = 0.025, 0.02
    # Errors are capped at this quantile in the search.
    WINSORISED = 0.998
    # A slice of classes is a named segment with HARDER times the others' error, or has SURPRISE times the
    # error that a flat boundary explains. The second kind also needs SURPRISE times the error that the model
    # expects, or FAR_HARDER times the others', or GUESSING times a constant's.
    HARDER, FAR_HARDER, SURPRISE, GUESSING = 2.0, 3.0, 1.2, 0.92
    # A slice is fixable if a remedy, or a shift of its predictions, removes this share of its excess error.
    FIXABLE_SHARE = 0.25
    # Probabilities are off to one side if they surely miss the positive share by this much.
    LEAST_SHIFT = 0.05
    # A slice is short of rows if the last doubling of them removed this share of its error.
    FALLING_SHARE = 0.15


class CalibrationLimits:
    """Calibration and residuals, by ranges of the predictions."""

    # Tenths of the range, as reliability diagrams usually have.
    BINS = 10
    LEAST_ROWS = 20  # in a bin
    NEGLIGIBLE = 0.02  # a gap between the promised and the observed share
    # A bin is off only beyond this many of the deviations that the model itself promises.
    DEVIATIONS = 3
    # A range of predictions is biased if its mean residual is surely this share of the residuals' deviation.
    LEAST_BIAS = 0.05
    # Errors grow with the prediction if the top third's are this many times the bottom third's.
    GROWTH = 2


class LabelLimits:
    """Suspect labels."""

    # A class is suspect if another is this many times as likely; a value, this many typical errors away.
    ODDS = 3.0
    # A value is suspect this many typical errors away: 1 in 16,000 under a Gaussian.
    DEVIATIONS = 4.0
    # No usual heavy tail reaches this many typical errors.
    OUTLYING_DEVIATIONS = 10.0
    # Noise is reported between these shares of wrong labels among the surest rows.
    LEAST_NOISE, MOST_NOISE = 0.015, 0.2
    # Those are this share of the rows that are given each class. A shorter floor is common by chance alone.
    SURE = 0.7
    # A range's typical error is at least this share of the overall one, or exact rows would make all else
    # suspect.
    LEAST_TYPICAL = 0.3
    # Chance leaves their surer half at most this share of the other half's mistakes, to this z.
    OVERLAP, NOISE_Z = 0.4, 1.65
    # The surer rows of the commonest class, and of the others, must err more than this share as often as
    # the floor, at this level.
    RARE, SURELY = 0.3, 0.1
    # Neither may err under this share as often as the floor, or the floor as them, at this level.
    FEWER, UNLIKE = 0.85, 0.05
    # Outlying targets are at most this share of the rows, and make at least this share of the squared error.
    MOST_OUTLYING, OUTLYING_ERROR = 0.1, 0.5
    # Beside a majority class, one with under this share of its rows makes accuracy misleading.
    RARE_CLASS = 0.1
