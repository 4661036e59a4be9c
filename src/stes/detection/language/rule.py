"""The parser of event rules, which turns text into a syntax tree and never runs it as code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from stes.detection.language.syntax import Parser
from stes.runtime import InputError, warn


@dataclass(frozen=True)
class Variable:
    """A rule's reference to a variable of the series. The name is None if the rule omits it."""

    name: str | None


@dataclass(frozen=True)
class Percentile:
    """A threshold such as `p90`, which stands for each site's own percentile of a variable."""

    rank: float


Operand: TypeAlias = Variable | Percentile | float | str


@dataclass(frozen=True)
class Comparison:
    """A comparison of a variable with a number, a label, a percentile or another variable."""

    variable: Variable
    operator: str
    other: Operand


@dataclass(frozen=True)
class Logic:
    """A logical operation in a rule: `and` or `or` of several parts, or `not` of one."""

    operator: str
    parts: tuple["Rule", ...]


Rule: TypeAlias = Comparison | Logic

MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}


def parse(text: str) -> Rule:
    """Parse the text of an event rule into its syntax tree.

    >>> parse("2 < depth")
    Comparison(variable=Variable(name='depth'), operator='>', other=2.0)
    """
    return _RuleParser(text).whole()


def comparisons(rule: Rule) -> Iterator[Comparison]:
    """Yield the comparisons in a rule's syntax tree, from left to right."""
    if isinstance(rule, Comparison):
        yield rule
    else:
        for part in rule.parts:
            yield from comparisons(part)


class _RuleParser(Parser[Rule]):
    EXAMPLES = """">= 25.4", "< p10", "== 'fog'", "prcp >= 1 and not tmax > p90\""""

    subject = Variable(None)
    """The variable named most recently, to which a comparison that names none applies."""

    def connect(self, operator: str, parts: list[Rule]) -> Rule:
        return parts[0] if len(parts) == 1 and operator != "not" else Logic(operator, tuple(parts))

    def leaf(self) -> Rule:
        left = self.subject if self.waiting[-1].kind in (*MIRRORED, "in") else self.operand()
        if self.take("not"):
            return Logic("not", (self.membership(left),))
        return self.membership(left) if self.waiting[-1].kind == "in" else self.chain(left)

    def chain(self, left: Operand) -> Rule:
        """Parse one comparison, or a chain of them such as `1 <= depth < 5`."""
        parts: list[Rule] = []
        while operator := self.take(*MIRRORED):
            right = self.operand()
            parts.append(self.comparison(left, operator.kind, right))
            left = right
        if not parts:
            self.fail("one of >=, >, <=, <, == or != (a name with spaces goes in backticks)")
        return self.connect("and", parts)

    def membership(self, left: Operand) -> Rule:
        self.expect("in")
        self.expect("(")
        parts: list[Rule] = []
        while not parts or self.take(","):
            parts.append(self.comparison(left, "==", self.operand()))
        self.expect(")")
        return self.connect("or", parts)

    def comparison(self, left: Operand, operator: str, right: Operand) -> Comparison:
        if not isinstance(left, Variable):
            left, operator, right = right, MIRRORED[operator], left
        if not isinstance(left, Variable):
            raise InputError(
                f'The rule "{self.text}" compares two constants. Put a variable on one side, in '
                "backticks if its name looks like a number or a percentile."
            )
        if isinstance(right, Percentile) and 0 < right.rank < 1 and operator in (">", ">="):
            warn(
                f"Nearly every value is above p{right.rank:g}, since percentiles run to p100. "
                f"For the quantile {right.rank:g}, write p{100 * right.rank:g}."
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
