"""Thresholds behind decisions, prediction intervals and explanations."""


class DecisionLimits:
    """How `decision.*` becomes a threshold."""

    # A precision, recall or share must hold by this many standard errors. With the search over thresholds
    # and models, and the refit, that keeps about 95% of promises, where 1.645 kept about 88%.
    PROMISE = 2.0
    # The cheapest threshold on CV rows replaces 1 / (1 + miss_cost) if it gains this many standard errors.
    # It is the best of many, and so always seems to gain a little.
    MISCALIBRATED = 2.0
    # Choices average the score over these shifts of the decision's log odds, since few rows lie at any one
    # threshold.
    NEIGHBOURS = (-1.0, -0.75, -0.5, -0.25, 0.0, 0.25, 0.5, 0.75, 1.0)


class IntervalLimits:
    """The model of the noise behind `predict --interval`."""

    # A term must explain this many times the variance that chance gives it, beyond the price of the search.
    EVIDENCE = 1.5
    MOST_TERMS = 12
    # An error counts as at most this many times the usual one, so that a stray row widens no interval.
    LARGEST_RATIO = 5.0
    # Each weight is shrunk as if this many more rows had the usual error.
    SHRINKAGE = 5.0
    # More rows than this improve the model too little to be worth their time.
    MOST_ROWS = 20_000
    # Fewer cannot show where the noise differs.
    FEWEST_ROWS = 30


class ExplanationLimits:
    """What `predict --explain` compares a row with."""

    REASONS = 3
    TYPICAL_ROWS = 16
    # A row costs a prediction for each typical row and column, so wide tables use fewer typical rows.
    MOST_PREDICTIONS = 640
    # A text that fewer training rows hold may identify them, and is not saved.
    FEWEST_OF_A_LEVEL = 3


class GivenSplitLimits:
    """What is reported of the user's own split."""

    # If more of its held-out rows than this overlap with the training rows, the finding is urgent.
    FEW_SHARED = 0.01
