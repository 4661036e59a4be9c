"""The words and the logic that rules, complex events, shapes and detectors share."""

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
    """A word or sign."""

    kind: str
    """One of number, percentile, name, label and end, or else the sign or keyword itself."""
    text: str


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0].strip()
        if kind == "sign" or word.lower() in _KEYWORDS:
            kind = _SPELLINGS.get(word, word.lower())
        yield Token(kind, word)
    yield Token("end", "")


def name_and_options(text: str) -> tuple[str, str, dict[str, str]]:
    """The parts of a shape or a detector as the command takes it.

    >>> name_and_options("peak in flow min-length=3")
    ('peak', 'flow', {'min_length': '3'})
    """
    head, *pairs = re.split(r"\s+(\w[\w-]*)\s*=\s*", text.strip())
    name, _, variables = head.partition(" in ")
    keys = (key.replace("-", "_") for key in pairs[::2])
    return name.strip(), variables.strip(" `"), dict(zip(keys, pairs[1::2], strict=True))


def check_options(name: str, options: Iterable[str], allowed: Collection[str]) -> None:
    """Refuse an option that a shape or a detector does not have."""
    for key in options:
        if key not in allowed:
            raise InputError(f"The options of {name} are {', '.join(allowed)}, not {key}.")


class Parser(Generic[Node], ABC):
    """Recursive descent over and, or, not and brackets. `or` binds most loosely, `not` tightly."""

    EXAMPLES: str

    def __init__(self, text: str) -> None:
        self.text = text
        self.waiting = list(_tokens(text))[::-1]

    @abstractmethod
    def leaf(self) -> Node:
        """Read one of the things that the logic connects."""

    @abstractmethod
    def connect(self, operator: str, parts: list[Node]) -> Node:
        """Apply and, or or not."""

    def whole(self) -> Node:
        """Read all of the text."""
        node = self.expression(0)
        if not self.take("end"):
            self.fail("and, or or the end (numbers take a decimal point and no unit)")
        return node

    def expression(self, depth: int) -> Node:
        """Read what may stand between brackets."""
        return self._joined("or", depth)

    def take(self, *kinds: str) -> Token | None:
        """The next token, if it is of one of these kinds."""
        return self.waiting.pop() if self.waiting[-1].kind in kinds else None

    def expect(self, kind: str) -> Token:
        """The next token, which must be of this kind."""
        return self.take(kind) or self.fail(
            f"a {kind}" if kind in _TOKEN.groupindex else f'"{kind}"'
        )

    def fail(self, expected: str) -> NoReturn:
        """Say what is wrong at the next token."""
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
