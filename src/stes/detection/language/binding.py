"""Name binding, which resolves a rule's names to a series' variables and its labels to codes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stes.detection.language.rule import Comparison, Logic, Operand, Rule, Variable
from stes.model.time import as_number
from stes.runtime import InputError, listing, warn

BOOLEANS = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Binder:
    """The resolver of the variable names and category labels in rules, for one series."""

    names: Sequence[str]
    labels: Callable[[str], Sequence[str] | None]
    """A function that gives a variable's category labels, or None if the variable is numeric."""
    spellings: set[str] = field(default_factory=set)
    """The names that rules have used so far for a series' single unnamed variable."""

    def variable(self, name: str | None) -> str:
        """Return the series' variable that a rule means by `name`, or by no name if it is None."""
        found = find_variable(self.names, name)
        if name is not None and named(self.names, name) is None:
            self.spellings.add(name.casefold())
        if len(self.spellings) > 1:
            raise InputError(
                f"The rule names {listing(sorted(self.spellings))}, but the series has only one "
                "variable."
            )
        return found

    def bind(self, rule: Rule, subject: str | None = None) -> Rule:
        """Return the rule with the series' exact variable names, and with labels as numeric codes.

        A comparison that names no variable applies to the variable `subject`.
        """
        if isinstance(rule, Logic):
            return Logic(rule.operator, tuple(self.bind(part, subject) for part in rule.parts))
        name = self.variable(rule.variable.name or subject)
        labels = self.labels(name)
        other = self._number(name, rule.other) if labels is None else _code(name, labels, rule)
        return Comparison(Variable(name), rule.operator, other)

    def _number(self, name: str, other: Operand) -> Operand:
        if isinstance(other, Variable) and str(other.name).lower() in BOOLEANS:
            return BOOLEANS[str(other.name).lower()]
        if isinstance(other, Variable):
            found = named(self.names, str(other.name))
            if found is None or self.labels(found) is not None:
                raise InputError(
                    f"The rule compares {name} with {other.name}, which is no number, percentile "
                    f"or numeric variable. The variables are {listing(self.names, 20)}."
                )
            return Variable(found)
        if not isinstance(other, str):
            return other
        number = as_number(other)
        if number is None:
            raise InputError(f"The rule compares {name}, which holds numbers, with {other!r}.")
        return number


def find_variable(names: Sequence[str], name: str | None) -> str:
    """Return the variable among `names` that a rule means by `name`, or raise `InputError`.

    A sole variable is meant if no name is given, and matches any name if it is called "value".
    """
    if len(names) == 1 and (name is None or names[0] == "value"):
        return names[0]
    found = named(names, name or "")
    if found is None:
        cause = "names no variable" if name is None else f"names {name}, which is not there"
        example = names[0] if names[0].isidentifier() else f"`{names[0]}`"
        raise InputError(
            f"The rule {cause}. The variables are {listing(names, 20)}. Name one, as in "
            f'"{example} >= 1".'
        )
    return found


def label_in(rule: Comparison) -> str:
    """Return the right side of a comparison as a category label, even if it has no quotes."""
    label = rule.other.name if isinstance(rule.other, Variable) else rule.other
    return f"{label:g}" if isinstance(label, float) else str(label)


def named(names: Sequence[str], name: str) -> str | None:
    """Return the one entry of `names` that matches `name`, or None if none or several do.

    If there is no exact match, letter case is ignored, and then a unit in brackets.
    """
    if name in names:
        return name
    for spell in (str.casefold, _without_unit):
        alike = [other for other in names if spell(other) == name.casefold()]
        if len(alike) == 1:
            return alike[0]
    return None


def _without_unit(name: str) -> str:
    return re.sub(r"\s*[(\[].*", "", name).casefold()


def _code(name: str, labels: Sequence[str], rule: Comparison) -> float:
    if rule.operator not in ("==", "!="):
        raise InputError(
            f"The variable {name} holds labels ({listing(labels)}), so it takes only ==, != and "
            "in. If they should be numbers, read the file with stes.read_series, and declare codes "
            "for missing values with `na_values=`."
        )
    label = label_in(rule)
    if label in labels:
        return float(labels.index(label))
    warn(f"The variable {name} never has the label {label!r}. It has {listing(labels, 10)}.")
    return -1.0
