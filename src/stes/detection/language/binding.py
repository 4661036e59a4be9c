"""Name binding, which resolves a rule's names to a series' variables and its labels to codes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from stes.detection.language import calendar
from stes.detection.language.rule import (
    MIRRORED,
    Comparison,
    Operand,
    Rule,
    Variable,
    label_in,
    mapped,
)
from stes.model.time import as_number
from stes.runtime import InputError, listing, warn

BOOLEANS = {"false": 0.0, "true": 1.0}
GIVEN = Variable("threshold", kind="given")


@dataclass(frozen=True)
class Binder:
    """The resolver of the variable names and category labels in rules, for one series."""

    names: Sequence[str]
    labels: Callable[[str], Sequence[str] | None]
    """A function that gives a variable's category labels, or None if the variable is numeric."""
    has_threshold: bool = False
    """Whether the user has given an array, for which the name `threshold` then stands."""
    spellings: set[str] = field(default_factory=set)
    """The names that rules have used so far for a series' single unnamed variable."""

    def variable(self, name: str | None) -> str:
        """Return the series' variable that a rule means by `name`, or by no name if it is None.

        Any name may stand for a single unnamed variable, if nothing else refers to that variable.
        """
        found = find_variable(self.names, name)
        if list(self.names) == ["value"]:
            self.spellings.add((name or found).casefold())
        if len(self.spellings) > 1:
            raise InputError(
                f"The rule names {listing(sorted(self.spellings - {found}))}, but the series has "
                "only one variable. Call it by one name throughout, or by none. The calendar terms "
                f"are {', '.join(calendar.TERMS)}."
            )
        return found

    def bind(self, rule: Rule, subject: Variable | None = None) -> Rule:
        """Return the rule with the series' exact variable names, and with labels as numeric codes.

        A comparison that names no variable applies to the one named before it, or to `subject`.
        """
        before: Comparison | None = None

        def bound(leaf: Comparison) -> Rule:
            nonlocal subject, before
            if self._is_given(leaf.variable) and isinstance(leaf.other, Variable):
                leaf = Comparison(leaf.other, MIRRORED[leaf.operator], leaf.variable)
            own = leaf.variable
            if own.name is None and before is not None and calendar.could_continue(before, leaf):
                term = before.variable
                raise InputError(
                    f'In the rule, "{leaf}" could be about {term} or about the observations. Name '
                    f"which, or put it before the comparison of {term}."
                )
            before = leaf if self.is_term(own) else None
            if before is not None:
                return calendar.bound_term(leaf)
            if own.name is not None or subject is None:
                subject = replace(own, name=self.variable(own.name))
            elif own.transforms:
                subject = replace(own, name=subject.name)
            return self._compared(subject, leaf)

        return mapped(rule, bound)

    def is_term(self, variable: Variable) -> bool:
        """Return whether a name is a calendar term, and no variable of the series."""
        name = (variable.name or "").casefold()
        return name in calendar.TERMS and named(self.names, name) is None

    def _is_given(self, operand: Operand) -> bool:
        return self.has_threshold and operand == Variable(GIVEN.name)

    def _compared(self, subject: Variable, rule: Comparison) -> Comparison:
        name = str(subject.name)
        labels = self.labels(name)
        if labels is not None and subject.transforms:
            raise InputError(f"The rule has {subject}, but {name} holds labels, not numbers.")
        other = self._number(name, rule.other) if labels is None else _code(name, labels, rule)
        return Comparison(subject, rule.operator, other)

    def _number(self, name: str, other: Operand) -> Operand:
        if isinstance(other, Variable) and str(other.name).lower() in BOOLEANS:
            return BOOLEANS[str(other.name).lower()]
        if self._is_given(other):
            return GIVEN
        if isinstance(other, Variable):
            is_same = other.transforms and (other.name or "value").casefold() in self.spellings
            found = name if is_same or other.name is None else named(self.names, other.name)
            if found is None or self.labels(found) is not None:
                raise InputError(
                    f"The rule compares {name} with {other.name}, which is no number, percentile "
                    f"or numeric variable. The variables are {listing(self.names, 20)}."
                )
            return replace(other, name=found)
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
