"""Tying a rule to a series: its names to variables, and its labels to their codes."""

from dataclasses import dataclass, field

from stes.detection.rule import Comparison, Logic, Operand, Rule, Variable
from stes.detection.source import Field, Source
from stes.model.errors import InputError, listing, warn
from stes.model.times import as_number


@dataclass(frozen=True)
class Binder:
    """Binds rules to one series, and keeps the variables that they turn out to need."""

    source: Source
    fields: dict[str, Field] = field(default_factory=dict)
    spellings: set[str] = field(default_factory=set)
    """The names that rules gave to variables which the series calls otherwise."""

    def variable(self, name: str | None) -> str:
        """The variable that `name` means. One without a name of its own answers to any one name."""
        found = self.source.find(name)
        if name is not None and self.source.named(name) is None:
            self.spellings.add(name.casefold())
        if len(self.spellings) > 1:
            raise InputError(
                f"The rule names {listing(sorted(self.spellings))}, but the series has only one "
                "variable."
            )
        if found not in self.fields:
            self.fields[found] = self.source.field(found)
        return found

    def bind(self, rule: Rule, subject: str | None = None) -> Rule:
        """The rule with every variable named. `subject` stands in where it names none."""
        if isinstance(rule, Logic):
            return Logic(rule.operator, tuple(self.bind(part, subject) for part in rule.parts))
        name = self.variable(rule.variable.name or subject)
        labels = self.fields[name].labels
        other = self._number(name, rule.other) if labels is None else _code(name, labels, rule)
        return Comparison(Variable(name), rule.operator, other)

    def _number(self, name: str, other: Operand) -> Operand:
        if isinstance(other, Variable):
            found = self.source.named(str(other.name))
            if found is None or self.fields[self.variable(found)].labels is not None:
                raise InputError(
                    f"The rule compares {name} with {other.name}, which is no number, percentile "
                    f"or numeric variable. The variables are {listing(self.source.names, 20)}."
                )
            return Variable(found)
        if not isinstance(other, str):
            return other
        number = as_number(other)
        if number is None:
            raise InputError(f"The rule compares {name}, which holds numbers, with {other!r}.")
        return number


def _code(name: str, labels: tuple[str, ...], rule: Comparison) -> float:
    """The code of the label in a comparison. A shell may have eaten its quotes."""
    if rule.operator not in ("==", "!="):
        raise InputError(
            f"The variable {name} holds labels ({listing(labels)}), so it takes only ==, != and "
            "in. If they should be numbers, read the file with stes.read_series, and declare codes "
            "for missing values with `na_values=`."
        )
    label = rule.other.name if isinstance(rule.other, Variable) else rule.other
    text = f"{label:g}" if isinstance(label, float) else str(label)
    if text in labels:
        return float(labels.index(text))
    warn(f"The variable {name} never has the label {text!r}. It has {listing(labels, 10)}.")
    return -1.0
