"""Budgets of work, and the thresholds of model selection."""


class Budgets:
    """Work allowed, in the units of `Learner.estimated_cost`: a fixed part, and a part for each row."""

    # model=auto, for a table of up to SEARCH_WIDTH columns and two classes.
    SEARCH, SEARCH_PER_ROW, SEARCH_WIDTH = 1.2, 1e-4, 100
    # The subsample of successive halving may take this share of what is left.
    SUBSAMPLE_SHARE = 0.15
    # A trial on the smallest subsample is allowed this much, whatever is left.
    SMALLEST_TRIAL = 1.0
    # The family that leads on the subsample may overdraw the budget by this factor.
    OVERDRAFT = 2
    # The folds after the first: for the best of each family that contends, and then for other candidates.
    # Both are multiples of the search's budget. A named family saved that budget, and has FOLDS for both.
    FOLDS, FOLDS_SPARE = 2.0, 0.15
    # A family's second best seldom changes the result, so runners-up get this much of the spare again.
    RUNNERS_UP = 0.3
    # The fits behind a learning curve.
    CURVE, CURVE_PER_ROW = 0.6, 3e-5
    # Predicting a row costs about this share of fitting one.
    PREDICTING = 0.4
    # Remedies within the chosen family. A named family saved the search its budget, and adds this share of
    # it.
    REMEDIES, REMEDIES_PER_ROW, UNSPENT_SEARCH = 0.5, 1.5e-5, 2 / 3
    # A runner-up that may be ahead is searched alone, for up to this many times the search's budget.
    RUNNER_UP = 2
    # Permutation importance, and what shuffling costs for each cell and row beside the prediction.
    IMPORTANCE, IMPORTANCE_PER_ROW, SHUFFLING_CELL, SHUFFLING_ROW = 0.12, 5e-6, 3e-8, 1e-7
    # The fewest and the most that it uses, whatever the budget.
    SHUFFLED_ROWS, SHUFFLED_COLUMNS = (600, 2000), (25, 100)


class SelectionLimits:
    """Choosing a supervised model."""

    # Two classes are skewed if the rarer has less than this share of the training rows.
    SKEWED_SHARE = 0.2
    # Without a mistake among the CV rows log loss rewards any certainty, so this much of one is added.
    PSEUDO_ERRORS = 0.5
    # To displace a simpler family, one must lead it by sqrt(this / CV groups) standard errors: 2 on nine
    # rows, where the best of many candidates is mostly the luckiest, and 0.2 on 900, where a lead is mostly
    # real.
    CAUTION = 36
    # A smaller subsample favours simple families too much. More CV rows than this add little to its ranking.
    FEWEST_SUBSAMPLE_ROWS, SUBSAMPLE_CV_ROWS = 400, 3000
    # A CV part much smaller than a fifth would take more folds than they are worth.
    MOST_FOLDS = 10
    # Where the further folds cannot afford a family's whole grid, they take this many of its best.
    PROMOTED = (12, 6, 3, 2)
    # A family is worth more work while its loss is within this factor of the leader's.
    CONTENDING = 1.03
    # Within a budget, a costly grid is not widened where its two best losses are within this factor.
    FLAT = 1.03
    # Each widening multiplies a setting by 3 or more, so a few reach any useful value.
    MOST_WIDENINGS = 3
    # Classes are nearly separable if a model leaves less than this share of their entropy.
    SEPARABLE = 0.2
    # More of a large table gains nothing if it surely adds less than this share of the gain over the
    # baseline.
    NEGLIGIBLE_GAIN = 0.005


class BlendLimits:
    """Blending the best of each family."""

    SHARES = 10  # weights are tenths
    # A blend is harder to explain and slower than one model, so it must lower the loss by this share.
    WORTHWHILE = 0.002
    # Fewer independent CV rows than this cannot choose weights.
    FEWEST_GROUPS = 30
    # A model that stops early on fewer CV rows than this flatters itself, and would be given weight for it.
    FEWEST_FOLD_ROWS = 30
    # With folds, this many of a costly family's best may enter, as trees of two sizes err differently.
    OF_A_FAMILY = 2
