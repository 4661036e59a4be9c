"""The tokenizer and parser that rules, complex events, shapes and detector names share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

from stes.runtime import InputError

Node = TypeVar("Node")

_OPERATORS = {"=": "==", "≥": ">=", "≤": "<=", "≠": "!=", "<>": "!=", "=>": ">=", "=<": "<="}
_CONNECTIVES = {"&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not"}
_SPELLINGS = {**_OPERATORS, **_CONNECTIVES, "[": "(", "]": ")"}
_KEYWORDS = ("and", "or", "not", "in", "then", "within")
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


@dataclass(frozen=True)
class Token:
    """One lexical unit of a rule, such as a number, a name or an operator."""

    kind: str
    """The token's class (number, percentile, name, label or end), or else its operator or keyword.
    """
    text: str
    start: int
    """The position of the token's first character in the rule."""


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0].strip()
        if kind == "sign" or word.lower() in _KEYWORDS:
            kind = _SPELLINGS.get(word, word.lower())
        yield Token(kind, word, match.end() - len(word))
    yield Token("end", "", len(text))


def name_and_options(text: str) -> tuple[str, str, dict[str, str]]:
    """Split text of the form "NAME in VARIABLES key=value ..." into its three parts.

    >>> name_and_options("peak in flow min-length=3")
    ('peak', 'flow', {'min_length': '3'})
    """
    head, *pairs = re.split(r"\s+(\w[\w-]*)\s*=\s*", text.strip())
    name, _, variables = head.partition(" in ")
    keys = (key.replace("-", "_") for key in pairs[::2])
    return name.strip(), variables.strip(" `"), dict(zip(keys, pairs[1::2], strict=True))


def check_options(name: str, options: Iterable[str], allowed: Collection[str]) -> None:
    """Raise `InputError` if the shape or detector `name` is given an option that it lacks."""
    for key in options:
        if key not in allowed:
            raise InputError(f"The options of {name} are {', '.join(allowed)}, not {key}.")


class Parser(Generic[Node], ABC):
    """A recursive-descent parser of Boolean expressions, whose operands a subclass defines.

    `not` has the highest precedence, then `and`, then `or`. Brackets group.
    """

    EXAMPLES: str

    def __init__(self, text: str) -> None:
        self.text = text
        self.waiting = list(_tokens(text))[::-1]

    @abstractmethod
    def leaf(self) -> Node:
        """Parse one operand of the logical operators, such as a comparison."""

    @abstractmethod
    def connect(self, operator: str, parts: list[Node]) -> Node:
        """Combine parsed operands with the operator "and", "or" or "not"."""

    def whole(self) -> Node:
        """Parse the whole text as one expression, and raise `InputError` if any is left over."""
        node = self.expression(0)
        if not self.take("end"):
            self.fail("and, or or the end (numbers take a decimal point)")
        return node

    def expression(self, depth: int) -> Node:
        """Parse one Boolean expression, which is nested `depth` levels deep."""
        return self._joined("or", depth)

    def take(self, *kinds: str) -> Token | None:
        """Consume and return the next token if it is of one of these kinds, or return None."""
        return self.waiting.pop() if self.waiting[-1].kind in kinds else None

    def expect(self, kind: str) -> Token:
        """Consume and return the next token, and raise `InputError` unless it is of this kind."""
        return self.take(kind) or self.fail(
            f"a {kind}" if kind in _TOKEN.groupindex else f'"{kind}"'
        )

    def fail(self, expected: str) -> NoReturn:
        """Raise an `InputError` that quotes the next token and says what was expected instead."""
        found = f'has "{self.waiting[-1].text}"' if self.waiting[-1].text else "ends"
        raise InputError(
            f'The rule "{self.text}" {found} where it needs {expected}. Examples: {self.EXAMPLES}.'
        )

    def _joined(self, operator: str, depth: int) -> Node:
        parts: list[Node] = []
        while not parts or self.take(operator):
            parts.append(self._joined("and", depth) if operator == "or" else self._single(depth))
        return parts[0] if len(parts) == 1 else self.connect(operator, parts)

    def _single(self, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            raise InputError(f"The rule nests more than {_MAX_DEPTH} levels deep.")
        if self.take("not"):
            return self.connect("not", [self._single(depth + 1)])
        if not self.take("("):
            return self.leaf()
        node = self.expression(depth + 1)
        self.expect(")")
        return node
