"""Thresholds of the search for features."""


class FeatureLimits:
    """Which candidates become advice. Evidence is -2 log p, less 2 log of the number of like candidates."""

    # With fewer rows to search, or to measure on, no gain could be told from luck.
    FEWEST_ROWS = 50
    # With fewer rows to measure on, they are searched too, and what both halves find is measured on all.
    AMPLE_ROWS = 2000
    # Each further column in a formula must add this share to the evidence, so that simple formulas win.
    SIMPLICITY = 0.05
    # A date gap, distance or statistic is taken as it is if it has this share of a longer formula's evidence.
    PLAIN_ENOUGH = 0.6
    # Evidence beyond a linear fit counts too, as this multiple of its square root: it says that a formula
    # describes the target, but not that the model lacks it.
    STRAIGHTENING = 2.0
    # A reader can check this many features in one step.
    MOST_FEATURES, MOST_TERMS = 5, 10
    # A further feature must have this share of the best one's evidence.
    LEAST_BESIDE_BEST = 0.05
    # Beyond this ratio of spreads, the sum of two columns is just the larger.
    ALIKE_SPREADS = 10.0
    # Whole numbers may be codes if a value has this many rows on average.
    ROWS_OF_A_CODE = 3
    # The values of a code differ this many times more than chance would have them, beyond a smooth curve.
    ROUGH, ROUGH_BESIDE_TREND = 1.5, 4.0
    # A code stays a number too if its trend explains this many times more, for each degree of freedom.
    TREND = 4.0
    # A word that is in fewer rows could only be memorised.
    ROWS_OF_A_WORD = 4
    # The best of thousands of useless candidates reaches about this statistic for each degree of freedom.
    CHANCE = 5.0
    # Residuals are clipped at this many typical errors, so that no formula wins by isolating one outlier.
    CLIPPED = 5.0
    # Added to the variance p(1 - p) of a class, so that one confident mistake cannot outweigh the rest.
    LEAST_VARIANCE = 0.02


class StepBudgets:
    """Work allowed for measuring a step by refitting, in the units of `Learner.estimated_cost`."""

    FEATURES, SUSPECTS, EFFORT = 1.2, 0.4, 0.12
    CHALLENGER = 0.15  # for one fold of a family that was not chosen
    # The chosen model itself is refitted, in place of a proxy, if one fold costs at most this many budgets.
    OVERDRAFT = 1.7
