"""What the recommender's stages hand to each other."""

from dataclasses import dataclass

from trynext.data.table import ColumnFormat, Table
from trynext.diagnostics.by_refitting.curve import Curve
from trynext.models.recommender.ranking import Ranker
from trynext.models.recommender.ratings import Ratings
from trynext.persistence.stored import Stored
from trynext.tasks.outcomes import Outcome, Selection, Split
from trynext.tasks.tabular.membership import Membership

# Choices and intervals that need no more are made on this many ratings of a part.
SCORED_RATINGS = 300_000


def thinned(ratings: Ratings) -> Ratings:
    return ratings[:: -(-len(ratings) // SCORED_RATINGS)]


@dataclass(frozen=True)
class Names(Stored):
    """The user's own words: two columns, and the ids and titles that indices stand for."""

    formats: tuple[ColumnFormat, ColumnFormat]  # of the columns of users and of items
    users: tuple[str, ...]
    items: tuple[str, ...]
    titles: tuple[str, ...] = ()  # one for each item, or none


@dataclass(frozen=True, kw_only=True)
class RatingsSplit(Split):
    names: Names
    table: Table  # the first few pairs of user and item, as an example of the model's input
    train: Ratings
    cv: Ratings
    test: Ratings  # for the train stage alone

    membership: Membership | None = None


@dataclass(frozen=True, kw_only=True)
class RatingsSelection(Selection):
    ranker: Ranker
    liked: float  # the least rating that counts as liked
    unsupported: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class RatingsCurves(Outcome):
    curve: Curve
