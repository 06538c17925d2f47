"""The text of a formula, and its tree. Formulas are parsed here and never reach Python's `eval`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from trynext.errors import InputError
from trynext.formatting import escaped

# Well inside Python's recursion limit.
MOST_DEPTH = 100
_WORD = r"[^\W\d][\w.]*"
_QUOTED = r"\[(?:[^\]]|\]\])*\]|`(?:[^`]|``)*`"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))|(?P<word>{_WORD})
    |(?P<name>{_QUOTED})|(?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*")|(?P<symbol>\*\*|[<>=!]=|[-+*/%^(),<>])""",
    re.VERBOSE,
)
_NAMED = re.compile(rf"""\s*(?:({_QUOTED})\s*|([^=<>!\[`'"(]+))=(?!=)\s*""")
_KEYWORDS = ("by", "and", "or", "not")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# How tightly each operator binds.
_POWERS = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(_COMPARISONS, 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "%": 6,
    "^": 8,
}
_PREFIXES = {"not": ("not", 3), "-": ("negative", 7), "+": ("positive", 7)}
_BRACKETS = "A column's name with spaces or signs goes in brackets: [unit price]."


@dataclass(frozen=True)
class Node:
    """A constant, a name, or a function or operator of `arguments`. `keys` are what follows `by`."""

    kind: Literal["number", "text", "name", "call"]
    value: str
    start: int
    end: int
    arguments: tuple["Node", ...] = ()
    keys: tuple["Node", ...] = ()
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in (*self.arguments, *self.keys):
            yield from child.walk()

    @property
    def names(self) -> list["Node"]:
        return [node for node in self.walk() if node.kind == "name"]


class _Token(NamedTuple):
    kind: str
    value: str
    start: int
    end: int


def refusal(text: str, start: int, end: int, problem: str) -> InputError:
    """The problem, over the formula with the part at fault underlined."""
    before, part, after = (
        escaped(re.sub(r"\s", " ", s)) for s in (text[:start], text[start:end], text[end:])
    )
    marks = " " * len(before) + "^" * max(len(part), 1)
    return InputError(f"features.add: {problem}\n    {before}{part}{after}\n    {marks}")


@dataclass(frozen=True)
class Definition:
    """An item of features.add. Positions in `tree` count in `text`."""

    text: str
    name: str
    formula: str
    tree: Node

    def refusal(self, node: Node, problem: str) -> InputError:
        return refusal(self.text, node.start, node.end, problem)


def _unquoted(text: str) -> str:
    return text[1:-1].replace(2 * text[-1], text[-1])


def _tokens(text: str, at: int) -> Iterator[_Token]:
    while (at := len(text) - len(text[at:].lstrip())) < len(text):
        found = _TOKEN.match(text, at)
        if found is None:
            sign = text[at]
            if sign in "[`'\"":
                raise refusal(text, at, len(text), f"this {sign} is never closed.")
            remedy = "To compare, write ==." if sign == "=" else _BRACKETS
            raise refusal(text, at, at + 1, f"{sign!r} has no meaning here. {remedy}")
        kind, value = str(found.lastgroup), found[0]
        if kind in ("name", "text"):
            value = _unquoted(value)
        elif value in _KEYWORDS or value == "**":
            kind, value = "symbol", value.replace("**", "^")
        yield _Token(kind, value, at, at := found.end())
    yield _Token("end", "", len(text), len(text))


class _Parser:
    """Precedence climbing."""

    def __init__(self, text: str, start: int) -> None:
        self.text, self.tokens, self.nesting = text, list(_tokens(text, start))[::-1], 0

    @property
    def symbol(self) -> str:
        """The next token, if it is an operator, a bracket or a keyword."""
        return self.tokens[-1].value if self.tokens[-1].kind == "symbol" else ""

    def accept(self, symbol: str) -> bool:
        return self.symbol == symbol and bool(self.tokens.pop())

    def unexpected(self, wanted: str) -> InputError:
        token = self.tokens[-1]
        hint = f" {_BRACKETS}" if token.kind in ("word", "number") or token.value in _KEYWORDS else ""
        return refusal(self.text, token.start, token.end, f"expected {wanted} here.{hint}")

    def closing(self) -> int:
        if self.symbol != ")":
            raise self.unexpected("an operator or )")
        return self.tokens.pop().end

    def check_depth(self, depth: int) -> None:
        if depth > MOST_DEPTH:
            problem = f"more than {MOST_DEPTH} steps are nested. Use sum(a, b, ...), or name a part first."
            raise refusal(self.text, self.tokens[-1].start, self.tokens[-1].end, problem)

    def call(self, name: str, span: tuple[int, int], arguments: list[Node], keys: list[Node]) -> Node:
        depth = 1 + max((node.depth for node in arguments + keys), default=0)
        self.check_depth(depth)
        return Node("call", name, *span, tuple(arguments), tuple(keys), depth)

    def expression(self, power: int = 0) -> Node:
        self.nesting += 1
        self.check_depth(self.nesting)
        start, left, compared = self.tokens[-1].start, self.operand(), False
        while _POWERS.get(operator := self.symbol, 0) > power:
            if compared and operator in _COMPARISONS:
                raise self.unexpected("`and` between two comparisons")
            compared = operator in _COMPARISONS
            self.tokens.pop()
            right = self.expression(_POWERS[operator] - (operator == "^"))  # powers group to the right
            left = self.call(operator, (start, right.end), [left, right], [])
        self.nesting -= 1
        return left

    def listed(self) -> list[Node]:
        nodes = [self.expression()]
        while self.accept(","):
            nodes.append(self.expression())
        return nodes

    def operand(self) -> Node:
        if self.symbol in _PREFIXES:
            token = self.tokens.pop()
            name, power = _PREFIXES[token.value]
            inner = self.expression(power)
            return self.call(name, (token.start, inner.end), [inner], [])
        if self.accept("("):
            inner = self.expression()
            self.closing()
            return inner
        if self.tokens[-1].kind in ("symbol", "end"):
            raise self.unexpected("a column, a number or (")
        kind, value, start, end = self.tokens.pop()
        if kind == "word" and self.accept("("):
            arguments = [] if self.symbol in ("by", ")") else self.listed()
            keys = self.listed() if self.accept("by") else []
            return self.call(value.lower(), (start, self.closing()), arguments, keys)
        return Node("number" if kind == "number" else "text" if kind == "text" else "name", value, start, end)


@lru_cache(maxsize=4096)  # each fold, and each chunk of a streamed file, reads the same formulas
def parse_definition(text: str) -> Definition:
    """ "name = formula", or a formula alone, which is then its own name."""
    named = _NAMED.match(text)
    start = named.end() if named else 0
    parser, formula = _Parser(text, start), text[start:].strip()
    tree = parser.expression()
    if parser.tokens[-1].kind != "end":
        raise parser.unexpected("an operator")
    name = formula if named is None else _unquoted(named[1]) if named[1] else named[2].strip()
    if not name:
        raise refusal(text, 0, start, "the name is empty. Write name = formula.")
    return Definition(text, name, formula, tree)


def quoted(name: str) -> str:
    """A column's name as a formula spells it."""
    is_word = re.fullmatch(_WORD, name) and name not in _KEYWORDS
    return name if is_word else f"[{name.replace(']', ']]')}]"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def definition(name: str, formula: str) -> str:
    """An item of features.add."""
    return f"{quoted(name)} = {formula}"
