"""The language of `when`: text into a tree of comparisons. A rule is never run as code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from stes.model.errors import InputError


@dataclass(frozen=True)
class Variable:
    """A variable of the series. Its name is None where the rule leaves it out."""

    name: str | None


@dataclass(frozen=True)
class Percentile:
    """Each site's own percentile of the variable that it is compared with."""

    rank: float


Operand: TypeAlias = Variable | Percentile | float | str


@dataclass(frozen=True)
class Comparison:
    """A variable against a number, a label, a percentile or another variable."""

    variable: Variable
    operator: str
    other: Operand


@dataclass(frozen=True)
class Logic:
    """`and` or `or` of several parts, or `not` of one."""

    operator: str
    parts: tuple["Rule", ...]


Rule: TypeAlias = Comparison | Logic

MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}

_SPELLINGS = {
    **{"=": "==", "≥": ">=", "≤": "<=", "≠": "!=", "<>": "!=", "=>": ">=", "=<": "<="},
    **{"&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not", "[": "(", "]": ")"},
}
_KEYWORDS = ("and", "or", "not", "in")
_MAX_DEPTH = 50
_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>[-+−]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<percentile>[pP]\d+(?:\.\d+)?(?!\w))
      | (?P<name>[^\W\d][\w.]*|`[^`]+`)
      | (?P<label>'[^']*'|"[^"]*"|[\u2018\u201c][^\u2019\u201d]*[\u2019\u201d])
      | (?P<sign>[<>=!]=|=[<>]|<>|&&|\|\||\S)
    )""",
    re.VERBOSE,
)


def parse(text: str) -> Rule:
    """The tree of a rule.

    >>> parse("2 < depth")
    Comparison(variable=Variable(name='depth'), operator='>', other=2.0)
    """
    return _Parser(text).whole()


def comparisons(rule: Rule) -> Iterator[Comparison]:
    """The leaves of a rule, from left to right."""
    if isinstance(rule, Comparison):
        yield rule
    else:
        for part in rule.parts:
            yield from comparisons(part)


@dataclass(frozen=True)
class _Token:
    kind: str
    """ "number", "percentile", "name", "label" or "end", or else the sign or keyword itself."""
    text: str


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0].strip()
        if kind == "sign" or word.lower() in _KEYWORDS:
            kind = _SPELLINGS.get(word, word.lower())
        yield _Token(kind, word)
    yield _Token("end", "")


class _Parser:
    """Recursive descent. `or` binds most loosely, then `and`, then `not`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.waiting = list(_tokens(text))[::-1]
        self.subject = Variable(None)
        """The variable named last, which a comparison that names none is about."""

    def whole(self) -> Rule:
        rule = self.joined("or", 0)
        if not self.take("end"):
            self.fail("and, or or the end (numbers take a decimal point and no unit)")
        return rule

    def joined(self, operator: str, depth: int) -> Rule:
        parts: list[Rule] = []
        while not parts or self.take(operator):
            parts.append(self.joined("and", depth) if operator == "or" else self.single(depth))
        return _joined(operator, parts)

    def single(self, depth: int) -> Rule:
        if depth > _MAX_DEPTH:
            raise InputError(f"The rule nests more than {_MAX_DEPTH} levels deep.")
        if self.take("not"):
            return Logic("not", (self.single(depth + 1),))
        if self.take("("):
            rule = self.joined("or", depth + 1)
            self.expect(")")
            return rule
        left = self.subject if self.waiting[-1].kind in (*MIRRORED, "in") else self.operand()
        if self.take("not"):
            return Logic("not", (self.membership(left),))
        return self.membership(left) if self.waiting[-1].kind == "in" else self.chain(left)

    def chain(self, left: Operand) -> Rule:
        """One comparison, or several in a row, as in `1 <= depth < 5`."""
        parts: list[Rule] = []
        while operator := self.take(*MIRRORED):
            right = self.operand()
            parts.append(self.comparison(left, operator.kind, right))
            left = right
        if not parts:
            self.fail("one of >=, >, <=, <, == or != (a name with spaces goes in backticks)")
        return _joined("and", parts)

    def membership(self, left: Operand) -> Rule:
        self.expect("in")
        self.expect("(")
        parts: list[Rule] = []
        while not parts or self.take(","):
            parts.append(self.comparison(left, "==", self.operand()))
        self.expect(")")
        return _joined("or", parts)

    def comparison(self, left: Operand, operator: str, right: Operand) -> Comparison:
        if not isinstance(left, Variable):
            left, operator, right = right, MIRRORED[operator], left
        if not isinstance(left, Variable):
            raise InputError(
                f'The rule "{self.text}" compares two constants. Put a variable on one side, in '
                "backticks if its name looks like a number or a percentile."
            )
        self.subject = left
        return Comparison(left, operator, right)

    def operand(self) -> Operand:
        token = self.take("number", "percentile", "name", "label")
        if token is None:
            self.fail("a number, a percentile such as p90, a 'label' or a variable")
        if token.kind == "number":
            return float(token.text.replace("−", "-"))
        if token.kind == "percentile":
            if float(token.text[1:]) > 100:
                raise InputError(f"Percentiles run from p0 to p100, so {token.text} is none.")
            return Percentile(float(token.text[1:]))
        return token.text[1:-1] if token.kind == "label" else Variable(token.text.strip("`"))

    def take(self, *kinds: str) -> _Token | None:
        return self.waiting.pop() if self.waiting[-1].kind in kinds else None

    def expect(self, kind: str) -> None:
        if not self.take(kind):
            self.fail(f'"{kind}"')

    def fail(self, expected: str) -> NoReturn:
        found = f'has "{self.waiting[-1].text}"' if self.waiting[-1].text else "ends"
        raise InputError(
            f'The rule "{self.text}" {found} where it needs {expected}. Rules look like '
            """">= 25.4", "< p10", "== 'fog'" or "prcp >= 1 and not tmax > p90"."""
        )


def _joined(operator: str, parts: list[Rule]) -> Rule:
    return parts[0] if len(parts) == 1 else Logic(operator, tuple(parts))
