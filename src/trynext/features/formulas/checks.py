"""What can be known to be wrong with formulas before any cell is read."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence

from trynext.errors import InputError
from trynext.features.formulas.functions import FUNCTIONS, OPERATORS
from trynext.features.formulas.statistics import STATISTICS
from trynext.features.formulas.syntax import Definition, Node, parse_definition, quoted
from trynext.formatting import listed
from trynext.settings.features import FeatureSettings


def _closest(name: str, known: Iterable[str]) -> str | None:
    folded = {each.casefold(): each for each in known}
    return next((folded[each] for each in difflib.get_close_matches(name.casefold(), folded, 1)), None)


def _unknown_column(name: str, columns: Collection[str], barred: Mapping[str, str]) -> str:
    if name in barred:
        return f"{name!r} {barred[name]}"
    close = _closest(name, columns) or next((each for each in columns if each.startswith(name)), None)
    remedy = f"Did you mean {quoted(close)}?" if close else f"The columns are {listed(list(columns))}."
    return f"there is no column called {name!r}. {remedy}"


def _fits(letter: str, node: Node) -> bool:
    if letter == "k":
        node = node.arguments[0] if (node.kind, node.value) == ("call", "negative") else node
        return node.kind == "number" and node.value.isdigit() and len(node.value) < 10
    return node.kind == "text" if letter == "s" else letter != "t" or node.kind != "text"


def _check_call(node: Node, formula: Definition, by_time: bool) -> None:
    name, count = node.value, len(node.arguments)
    function = OPERATORS.get(name) or FUNCTIONS.get(name)
    usages = [function.usage] if function else []
    if name in STATISTICS:
        usages.append("count(by group)" if name == "count" else f"{name}(x by group)")
    if not usages:
        close = _closest(name, [*FUNCTIONS, *STATISTICS])
        remedy = f"Did you mean {close}?" if close else f"There are: {', '.join(FUNCTIONS | STATISTICS)}."
        raise formula.refusal(node, f"there is no function called {name!r}. {remedy}")
    if node.keys:
        fits = name in STATISTICS and (count == 1 or (name, count) == ("count", 0))
        fits = fits and all(_fits("t", key) for key in node.keys)
    else:
        letters = function.letters(count) if function else None
        fits = letters is not None and len(letters) == count and all(map(_fits, letters, node.arguments))
    if not fits:
        raise formula.refusal(node, f"write this as {' or '.join(usages)}, with no quotes around a column.")
    if name == "last" and not by_time:
        raise formula.refusal(node, "last needs an order. Set split.time, or use mean.")


def _holds_target(node: Node, formula: Definition, target: str | None, held: Collection[str]) -> bool:
    """Whether it holds a statistic of the target, as the formulas in `held` do. Any other use is refused."""
    if node.kind == "name" and node.value == target:
        raise formula.refusal(
            node,
            f"{target!r} is the target, which new rows lack. It may only stand before `by`, as in"
            f" mean({quoted(node.value)} by group), which is computed from other rows.",
        )
    if not node.keys:
        found = [_holds_target(each, formula, target, held) for each in node.arguments]
        return any(found) or (node.kind == "name" and node.value in held)
    # A statistic of such values would hand each row its own target back, through the other rows.
    nested = [
        each for argument in node.arguments for each in argument.walk() if each.keys or each.kind == "name"
    ]
    for each in (*node.keys, *(each for each in nested if each.keys or each.value != target)):
        if _holds_target(each, formula, target, held):
            problem = "a statistic of the target cannot be used inside another statistic: it would leak."
            raise formula.refusal(each, problem)
    return any(name.value == target for name in node.names)


def checked_formulas(
    items: Sequence[str],
    columns: Collection[str],
    target: str | None,
    by_time: bool,
    barred: Mapping[str, str],
) -> dict[str, Definition]:
    """By name. `barred` says, of each other column of the table, why it cannot be used."""
    formulas: dict[str, Definition] = {}
    held: set[str] = set()
    for formula in map(parse_definition, items):
        if formula.name in (*columns, *barred, *formulas, target):
            raise InputError(
                f"features.add: the name {formula.name!r} is taken by a column or an earlier formula."
                f" Choose another, as in: new_name = {formula.formula}"
            )
        for node in formula.tree.walk():
            if node.kind == "call":
                _check_call(node, formula, by_time)
            elif node.kind == "name" and not (
                node.value in columns or node.value in formulas or node.value == target
            ):
                raise formula.refusal(node, _unknown_column(node.value, [*columns, *formulas], barred))
        if _holds_target(formula.tree, formula, target, held):
            held.add(formula.name)
        if not any(name.value != target for name in formula.tree.names):
            problem = "this uses no column. Quotes make text; a column's name goes in brackets: [unit price]."
            raise formula.refusal(formula.tree, problem)
        formulas[formula.name] = formula
    return formulas


def check_features(
    features: FeatureSettings,
    columns: Collection[str],
    target: str | None,
    by_time: bool,
    barred: Mapping[str, str],
) -> dict[str, Definition]:
    """`checked_formulas`, and the same check of the columns that the other keys name."""
    formulas = checked_formulas(features.add, columns, target, by_time, barred)
    known = [*columns, *formulas]
    barred = {**barred, str(target): "is the target. To predict it as classes, set task=classification."}
    for key, names in (("categories", features.categories), ("words", features.words)):
        for name in names:
            if name not in known:
                raise InputError(f"features.{key}: {_unknown_column(name, known, barred)}")
    return formulas
