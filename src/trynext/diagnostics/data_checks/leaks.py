"""Columns that nearly give away the target, alone or as a small sum or product."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import RowSet
from trynext.data.features import Features
from trynext.diagnostics.data_checks.association import MOST_ROWS, features, predict_from_one, targets
from trynext.features.encoder import columns_of
from trynext.settings.thresholds.data_checks import LeakLimits

MOST_NUMBERS = 300


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    unexplained: float
    formula: str = ""  # such as "a + b"
    certain: bool = True  # if not, it is a leak only where a model without it is far worse


def unexplained(rows: RowSet, predicted: Array) -> float:
    """Squared error as a share of the target's variance."""
    y = targets(rows)
    spread = float(((y - y.mean(axis=0)) ** 2).sum())
    return float(((y - predicted.reshape(y.shape)) ** 2).sum()) / spread if spread else 1.0


def _alone(train: Features, cv: Features) -> dict[str, tuple[float, float]]:
    """What each column leaves unexplained of rows that its predictor did not see, and of CV rows alone."""
    train, cv = train[: train.data.boundary(MOST_ROWS)], cv[:MOST_ROWS]
    pairs = [(train, cv)]
    if len(cv) < LeakLimits.ENOUGH_CV_ROWS:
        older, newer = train.set_aside(0.5)
        pairs += [(older, newer)] if len(older) else []
    wanted, weights = [targets(seen) for seen, _ in pairs], [len(unseen) for _, unseen in pairs]
    left: dict[str, tuple[float, float]] = {}
    for column, ordered, values in features(train):
        shares = [
            unexplained(unseen, predict_from_one(values(seen), y, values(unseen), ordered))
            for (seen, unseen), y in zip(pairs, wanted, strict=True)
        ]
        left[column] = min(
            left.get(column, (np.inf, np.inf)), (float(np.average(shares, None, weights)), shares[0])
        )
    return left


def _formula(names: list[str], weights: Array, product: bool) -> str:
    """The sum or product, if every weight is plus or minus one and not all are minus."""
    if np.abs(np.abs(weights) - 1).max() > LeakLimits.UNIT_WEIGHT or weights.max() < 0:
        return ""
    plus, minus = (" * ", " / ") if product else (" + ", " - ")
    terms = sorted(zip(weights < 0, names, strict=True), key=lambda term: term[0])
    return "".join((minus if negative else plus) + name for negative, name in terms)[3:]


def _tables(train: Features, cv: Features, product: bool) -> tuple[Array, Array, list[int]]:
    """The complete rows of usable numbers with the target last, for training and CV, and which numbers."""
    tables = [np.column_stack([rows.numbers[:2000], rows.y[:2000]]) for rows in (train, cv)]
    if product:
        tables = [np.log(np.where(table > 0, table, np.nan)) for table in tables]
    usable = np.flatnonzero(np.isnan(tables[0][:, :-1]).mean(axis=0) <= LeakLimits.MOST_BLANK)[
        :MOST_NUMBERS
    ].tolist()
    tables = [table[:, [*usable, -1]] for table in tables]
    seen, unseen = (table[~np.isnan(table).any(axis=1)] for table in tables)
    return seen, unseen, usable


def _small_sum(train: Features, cv: Features, product: bool) -> Leak | None:
    seen, unseen, usable = _tables(train, cv, product)
    if not usable or len(seen) < max(2 * len(usable), 20) or len(unseen) < 5 or not unseen[:, -1].std():
        return None
    centre, scale = seen.mean(axis=0), np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), 1)
    seen, unseen = (seen - centre) / scale, (unseen - centre) / scale
    gram = seen.T @ seen / len(seen)

    def fit(members: list[int]) -> tuple[Array, float]:
        ridge = 1e-10 * np.eye(len(members))
        weights = np.linalg.solve(gram[np.ix_(members, members)] + ridge, gram[members, -1])
        return weights, float(
            np.mean((unseen[:, members] @ weights - unseen[:, -1]) ** 2) / unseen[:, -1].var()
        )

    weights, left = fit(list(range(len(usable))))
    heaviest = sorted(np.argsort(-np.abs(weights))[: 2 * LeakLimits.MOST_TERMS].tolist())
    for count in range(1, LeakLimits.MOST_TERMS + 1) if left <= 3 * LeakLimits.PLAIN_SUM else ():
        fits = [(*fit(list(members)), list(members)) for members in combinations(heaviest, count)]
        if not fits:
            break
        weights, left, members = min(fits, key=lambda each: each[1])
        numbers = [train.schema.numbers[usable[member]] for member in members]
        formula = _formula([number.name for number in numbers], weights * scale[-1] / scale[members], product)
        if left <= (LeakLimits.PLAIN_SUM if formula else LeakLimits.ANY_SUM):
            columns = tuple(dict.fromkeys(number.column for number in numbers))
            return Leak(columns, left, formula if count > 1 else "")
    return None


def find_leaks(train: Features, cv: Features, model_unexplained: float) -> Iterator[Leak]:
    """`model_unexplained` is what the chosen model, with every column, leaves of the CV rows."""
    if len(train) + len(cv) < LeakLimits.FEWEST_ROWS or len(columns_of(train.schema)) < 2:
        return
    classes, named = bool(train.schema.classes), set[str]()
    if not classes and (found := _small_sum(train, cv, False) or _small_sum(train, cv, True)):
        named.update(found.columns)
        yield found
    ranked = sorted(_alone(train, cv).items(), key=lambda pair: pair[1])
    for column, (left, _) in ranked:
        if left <= LeakLimits.CERTAIN and column not in named:
            named.add(column)
            yield Leak((column,), left)
    if ranked and not named:
        (column, (left, of_cv)), runner_up = ranked[0], ranked[1][1][0] if len(ranked) > 1 else 1.0
        # What is derived from the target leaves the other columns little to add. A true cause does not.
        redundant = model_unexplained >= LeakLimits.REDUNDANT * of_cv
        if (
            left <= (LeakLimits.SUSPICIOUS_CLASS if classes else LeakLimits.SUSPICIOUS_NUMBER)
            and redundant
            and runner_up >= LeakLimits.STANDS_OUT * left
        ):
            yield Leak((column,), left, certain=False)


def formula_leak(rows: RowSet, formula: str, columns: tuple[str, ...], values: Array) -> Leak | None:
    """Whether a formula's `values` nearly give the target. Each half of the rows predicts the other."""
    y, half = targets(rows), np.arange(len(values)) % 2 == 0
    predicted = np.empty(y.shape)
    for seen in (half, ~half):
        predicted[~seen] = predict_from_one(values[seen], y[seen], values[~seen], ordered=True)
    left = unexplained(rows, predicted)
    if not rows.data.classes and np.isfinite(values).all() and values.std() and y.std():
        left = min(left, 1 - float(np.corrcoef(values, y[:, 0])[0, 1]) ** 2)  # a line follows a long tail
    limit = LeakLimits.FORMULA_OF_CLASS if rows.data.classes else LeakLimits.FORMULA_OF_NUMBER
    return Leak(columns, left, formula) if left <= limit else None


def is_confirmed(leak: Leak, unexplained_without: float) -> bool:
    """Whether the other columns do predict the target, yet far worse than this one alone."""
    return (
        leak.certain
        or LeakLimits.STANDS_OUT * leak.unexplained <= unexplained_without <= LeakLimits.NO_SIGNAL
    )
