"""Thresholds of the checks on the data."""


class LeakLimits:
    """Columns that give away the target, and columns that say nothing of it."""

    # Among fewer rows, some column fits the target by chance.
    FEWEST_ROWS = 40
    ENOUGH_CV_ROWS = 500  # with fewer, half of the training rows are predicted too
    # Shares of the target's variance (for classes, of the Brier score) that a giveaway leaves unexplained.
    CERTAIN = 0.02
    # A column that leaves less than these is a leak only if the other columns do far worse.
    SUSPICIOUS_NUMBER, SUSPICIOUS_CLASS = 0.06, 0.3
    PLAIN_SUM = 0.005  # with weights of plus or minus one
    # A formula that the search finds, with any curve through it. Classes lose some at their border.
    FORMULA_OF_NUMBER, FORMULA_OF_CLASS = 0.01, 0.04
    # With free weights a good fit is ordinary, so it must be all but exact.
    ANY_SUM = 1e-4
    # A longer formula is a model, and no slip in the data.
    MOST_TERMS = 4
    # A merely suspicious column must leave this many times less unexplained than all else can.
    STANDS_OUT = 2.5
    # A column's link to the target is clear beyond this z, which allows for many columns.
    CLEAR_Z = 3.5
    # A weight within this of plus or minus one is a term of a plain formula.
    UNIT_WEIGHT = 0.02
    # A column with more blanks than this would cost a formula too many rows.
    MOST_BLANK = 0.05
    # The other columns add little if the whole model leaves this share of what one column alone does.
    REDUNDANT = 0.5
    # Where the others leave more than this unexplained, the column is the only signal, and no leak.
    NO_SIGNAL = 0.95


class DependenceLimits:
    """Rows that are not independent."""

    # Correlations between neighbours that are worth a warning, if they are also this many errors from zero.
    ALIKE_TARGETS, ALIKE_ERRORS, CLEAR_Z = 0.3, 0.15, 4.0
    # A column with fewer values is a category, whose levels new rows will share.
    FEWEST_GROUPS = 30
    # Fewer rows give no correlation that is clear of chance.
    FEWEST_ROWS = 50
    # The first rows of the file that are compared with their neighbours.
    MOST_ROWS = 20_000
    # Groups have about two rows or more each, and no group of a numeric column has over this share of the
    # rows.
    MOST_GROUPS, LARGEST_GROUP = 0.55, 0.1
    # A column is in order if its rises outnumber its falls, or the reverse, by this share of both.
    SORTED = 0.9


class MissingCodeLimits:
    """Numbers that stand for a blank."""

    # A code recurs, and is further from the other values than this many of them are from each other.
    FEWEST_ROWS, NEIGHBOURS = 3, 10
