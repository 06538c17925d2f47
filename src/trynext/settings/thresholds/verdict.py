"""Thresholds of learning curves, forecasts, remedies and the verdict."""


class CurveLimits:
    """Measuring a learning curve."""

    # Far smaller subsets say little about what happens beyond the full size.
    SMALLEST_SHARE = 1 / 16
    # The smallest subset has this many rows, and this many of the rarer of two classes.
    FEWEST_ROWS, FEWEST_RARE_ROWS = 5, 3
    # Training rows that each fit is scored on. The last point gets more, since the verdict quotes it.
    SCORED_TRAINING_ROWS, SCORED_AT_LAST = 2000, 20_000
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
    # In back-tests on real tables, four times the rows gained about this share of what overfitting costs.
    CURED_AT_4X = 0.5
    # And this share of the median estimate, since a blend already has part of what its proxy would gain.
    REALISED = 0.8


class TimeLimits:
    """Gains and naive forecasts under split.time."""

    # Drift outlasts a span of time, so a gain must hold across this many long periods of the CV rows.
    PERIODS = 10
    # An entity is named by up to this many columns, such as a store and a department, and has this many rows.
    MOST_KEYS, ROWS_OF_AN_ENTITY = 3, 3
    # A column joins them if its means leave at most this share of the squared error.
    USEFUL_KEY = 0.9
    # No finer entity is sought once this share of the rows are alone in their entity and time.
    ONE_AT_A_TIME = 0.95
    # A season needs a value for this share of the rows; a panel, rows for this share of entities and times.
    LEAST_MATCHED = 0.5
    # The newest training rows, on which entities are sought.
    SEARCHED_ROWS = 50_000


class VerdictLimits:
    """Bias, variance, both or neither."""

    # Signal is ruled out only if a ranking this good (as ROC AUC) is.
    WEAK_SIGNAL = 0.66
    # A clear gain under the margin is no fault, but costs only a run, and is advised from this share of it.
    ADVISED = 0.25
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
    # Bias is called slight below this many margins.
    SLIGHT = 2
