"""Thresholds of the split."""


class SplitLimits:
    """Which rows stay together, and what the split reports."""

    # Neighbours in time are not independent, so intervals count this many spans of time in place of rows.
    SPANS = 250
    # A single time is cut into spans of one in this many rows, which leaves a CV part enough for an interval.
    PIECES = 100
    # With groups, at most this share of training rows may be later than the middle test row. Chance gives
    # half.
    MOST_OVERLAP = 0.25
    # A test part chosen by hash alone may miss its size by this share of it. Beyond that, groups are moved.
    TEST_SLACK = 1 / 3
    # A row that makes up more of the table than this, with more than one target, is a common case, not a
    # copy.
    NATURAL_SHARE = 0.01
    # So is one of which independent columns would give this many by chance.
    NATURAL_EXPECTATION = 0.2
    # A class that would have fewer rows than this in the sample is drawn more often, so that none is lost.
    FEWEST_OF_A_CLASS = 20
    FEW_DROPPED = 0.01  # a larger share of rows is a finding, not a note
