"""Choosing among families whose scores the CV rows can hardly tell apart."""

from collections.abc import Sequence

from trynext.numerics.intervals import standard_error
from trynext.tasks.supervised.selection.entrants import Contender
from trynext.tasks.supervised.selection.judge import Judge

# To displace a simpler family, one must lead it by sqrt(this / CV units) standard errors: 2 on nine rows,
# where the best of many candidates is mostly the luckiest, and 0.2 on 900, where a lead is mostly real.
CAUTION = 36


def preferred(judge: Judge, simplest_first: Sequence[Contender]) -> Contender:
    """The simplest contender that is as good as the best."""
    best = min(simplest_first, key=lambda contender: contender.risk)
    ahead = judge.wary_score(best.finalist)

    def as_good(contender: Contender) -> bool:
        paired = judge.wary_score(contender.finalist).influence - ahead.influence
        error, units = standard_error(paired, judge.cv.unit)
        return bool(contender.risk - best.risk <= (CAUTION / units) ** 0.5 * error)

    return next(filter(as_good, simplest_first), best)
