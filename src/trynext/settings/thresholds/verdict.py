"""Thresholds of learning curves, forecasts, remedies and the verdict."""


class CurveLimits:
    """Measuring a learning curve."""

    # Far smaller subsets say little about what happens beyond the full size.
    SMALLEST_SHARE = 1 / 16
    # The smallest subset has this many rows, and this many of the rarer of two classes.
    FEWEST_ROWS, FEWEST_RARE_ROWS = 5, 3
    # Training rows that each fit is scored on. The last point gets more, since the verdict quotes it.
    SCORED_TRAINING_ROWS, SCORED_AT_LAST = 2000, 20_000
    # With fewer CV rows than this, the folds' held-out rows help to find the slope.
    FEW_CV_ROWS = 2000
    # To save work, smaller sizes may be scored on only this many CV rows.
    FEWEST_SCORED_CV_ROWS = 3000


class ForecastLimits:
    """Extrapolating it."""

    # The form has three parameters, so fewer points always fit it.
    FEWEST_POINTS = 4
    # With fewer independent CV rows the covariance of the points is itself noise.
    FEWEST_GROUPS = 15
    FARTHEST = 64  # times the present rows; no claim is made beyond
    TYPICAL_EXPONENT, EXPONENT_SPREAD = 0.7, 0.8  # of a log-normal prior
    # More rows cure overfitting and little else. A room beyond this many times its size is taken as unlikely,
    # with this spread in its logarithm.
    OVERFITS, OVERFIT_SPREAD = 1.3, 0.5
    # No real curve follows a formula: each point may miss by this share of its height above the last.
    MISFIT = 0.2
    # The spread of log(true gain / forecast gain) at 4x that the fit itself cannot see.
    SURPRISE = 0.3
    # A measured gain at 4x is this many times as noisy as that of the last doubling. Rare hard rows, which
    # the CV rows may lack, add this share of the CV score's own standard error.
    NOISE, RARE_ROWS = 1.5, 0.2
    # A forecast says nothing if noise alone moves it by more than this share of the loss.
    WIDEST_MARGIN = 0.7
    # The last point may miss the forecast from the earlier ones by this many times their joint margin.
    WORST_MISS = 2.0
    # A point this many times the first is the peak of a double descent, and the fit starts there.
    PEAK = 1.15
    # A rise or a miss of this share of the loss is no reason to withhold a forecast.
    NEGLIGIBLE = 0.01


class RemedyLimits:
    """Measuring remedies."""

    # A remedy is tuned on the CV rows, and fewer than this may also lack the rare rows on which it fails
    # badly.
    FEW_CV_ROWS = 200
    # The folds on which its gain is then measured again.
    FOLDS = 3


class VerdictLimits:
    """Bias, variance, both or neither."""

    # Signal is ruled out only if a ranking this good (as ROC AUC) is.
    WEAK_SIGNAL = 0.66
    # Where the gain over the baseline is slight, the tolerance applies to this share of the baseline's loss.
    LEAST_SPAN = 0.1
    # A gain under the tolerance is no fault, but is still advised if it removes this share of the error left.
    NOTABLE_CUT = 0.1
    # Beside bias, variance is named only if it costs at least this share as much.
    LESSER_FAULT = 0.15
    # Overfitting of this many margins is a fault as soon as a remedy for it is likely, though not proven.
    GROSS_OVERFIT = 3.0
    # The test loss is clearly worse from this many times the CV loss, if their intervals are apart.
    MUCH_WORSE = 1.1
    # A verdict needs this many independent groups of CV rows; fewer will do where they hold many rows.
    FEWEST_CV_GROUPS, FEWEST_LARGE_GROUPS, ROWS_OF_LARGE_GROUPS = 12, 5, 100
    # And two classes with this many CV rows each.
    FEWEST_CV_ROWS_OF_A_CLASS = 3
    # The winner is the luckiest of many candidates, so its lead over chance is held to this many tries.
    CANDIDATES = 10
    # A loss below this share of the baseline's is the rounding of an exact fit.
    EXACT = 1e-6
    # A gain of this many times what overfitting costs cannot be a cure of variance.
    BEYOND_VARIANCE = 2
    # A forecast of this many margins, though unsure, rules out "good fit".
    OPEN_CURVE = 2
    # Bias is called slight below this many margins.
    SLIGHT = 2
