"""Evaluation of an event rule at each cell (one site at one time step), in three-valued logic.

A cell *meets* the rule, *fails* it, or is *missing* because the data cannot decide. A *block* holds
the observations of some sites and steps in memory. An *evaluator* decides the cells of a block.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from stes.detection.language.binding import Binder
from stes.detection.language.rule import Comparison, Percentile, Rule, Variable, comparisons, parse
from stes.detection.percentiles import Climatology
from stes.detection.series.readings import Block, Readings
from stes.model.matrix import bits
from stes.runtime import Floats, InputError, Ints, Words

Tables: TypeAlias = Mapping[tuple[str, float], Floats]
"""Percentile thresholds, site by day of the year, keyed by variable and percentile rank."""


class Outcome(NamedTuple):
    """Bit masks of the cells that meet a rule and of those that fail it; the rest are missing."""

    met: Words
    failed: Words
    subject: str | None = None
    """The variable that gives the event levels, or None for the evaluator's first variable."""


class Evaluator(Protocol):
    """The interface of a rule, function or fitted model that decides which cells are events."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables that are read, of which the first gives the event levels."""

    @property
    def needs(self) -> Literal["cells", "rows", "row", "all"]:
        """How much of the series must be in memory at once to decide a cell.

        "cells" is any subset, "rows" is each site's whole record, and "all" is the whole series.
        "row" is like "rows", for an evaluator so slow that each site should be a parallel task of
        its own.
        """

    def outcome(self, block: Block, sites: Ints) -> Outcome:
        """Decide the cells of a block, whose rows are the sites at the positions `sites`."""


@dataclass(frozen=True)
class RuleEvaluator:
    """The evaluator of a threshold rule whose names are already bound to a series' variables."""

    rule: Rule
    climatology: Climatology
    among: Rule | None = None
    """If given, percentiles are computed only from the values that meet this rule."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables that the rule reads, in order of first mention."""
        rules = [self.rule] if self.among is None else [self.rule, self.among]
        sides = (side for r in rules for c in comparisons(r) for side in (c.variable, c.other))
        return tuple(dict.fromkeys(str(side.name) for side in sides if isinstance(side, Variable)))

    @property
    def needs(self) -> Literal["cells", "rows"]:
        """Whether the rule needs whole site records ("rows"), as percentiles do, or any "cells"."""
        return "rows" if ranks(self.rule) else "cells"

    def outcome(self, block: Block, sites: Ints) -> Outcome:
        """Decide which cells of a block meet the rule, and which fail it."""
        return evaluate(self.rule, block, self.tables(block), self.climatology.days)

    def tables(self, block: Block) -> Tables:
        """Compute the thresholds of the rule's percentiles from a block of whole site records."""
        tables = {}
        for name, rank in ranks(self.rule):
            values = block[name].value
            if self.among is not None:
                counts = evaluate(self.among, block, {}, self.climatology.days).met
                values = np.where(bits.unpack(counts, values.shape[1]), values, np.nan)
            tables[name, rank] = self.climatology.table(values, rank)
        return tables


def rule_evaluator(
    binder: Binder, when: str, among: str | None, climatology: Climatology
) -> RuleEvaluator:
    """Parse the rules `when` and `among`, bind them to a series, and return their evaluator."""
    rule = binder.bind(parse(when))
    if among is None:
        return RuleEvaluator(rule, climatology)
    subjects = {name for name, _ in ranks(rule)}
    pool = binder.bind(parse(among), subjects.pop() if len(subjects) == 1 else None)
    if ranks(pool):
        raise InputError(f'`among=` takes fixed thresholds, such as ">= 1", not {among!r}.')
    return RuleEvaluator(rule, climatology, pool)


def check_percentile_options(when: Any, *options: Any) -> bool:
    """Return whether the rule `when` has a percentile; if not, refuse percentile options."""
    relative = isinstance(when, str) and bool(ranks(parse(when)))
    if not relative and any(option is not None for option in options):
        raise InputError(
            "`baseline=`, `day_window=` and `among=` describe percentiles, but the rule has none, "
            "such as p90."
        )
    return relative


def ranks(rule: Rule) -> set[tuple[str, float]]:
    """Return the percentiles that a rule mentions, as pairs of variable and rank (0 to 100)."""
    return {
        (str(leaf.variable.name), leaf.other.rank)
        for leaf in comparisons(rule)
        if isinstance(leaf.other, Percentile)
    }


def evaluate(rule: Rule, block: Block, tables: Tables, days: Ints) -> Outcome:
    """Evaluate a rule on a block of observations, in Kleene's three-valued logic.

    For example, "false and missing" is false, and "true and missing" is missing. `tables` holds the
    percentile thresholds, and `days` each step's day of the year.
    """
    if isinstance(rule, Comparison):
        left = block[str(rule.variable.name)]
        return _compare(left, rule.operator, _right_side(rule, block, tables, days))
    met, failed, _ = zip(*(evaluate(part, block, tables, days) for part in rule.parts), strict=True)
    if rule.operator == "not":
        return Outcome(failed[0], met[0])
    every: Callable[[Any, Any], Any] = operator.and_
    if rule.operator == "and":
        return Outcome(reduce(every, met), reduce(operator.or_, failed))
    return Outcome(reduce(operator.or_, met), reduce(every, failed))


def _right_side(rule: Comparison, block: Block, tables: Tables, days: Ints) -> Readings:
    name = str(rule.variable.name)
    if isinstance(rule.other, Variable):
        return block[str(rule.other.name)]
    if isinstance(rule.other, Percentile):
        table = tables[name, rule.other.rank]
        return Readings(table if table.shape[1] == 1 else table.take(days, axis=1))
    with np.errstate(over="ignore"):  # at the data's precision, a float32 25.4 is 25.4
        return Readings(np.asarray(rule.other, block[name].value.dtype))


def _compare(left: Readings, sign: str, right: Readings) -> Outcome:
    """Compare two sets of observations cell by cell, allowing for censored values.

    A censored cell meets or fails the comparison only if every value within its bounds would.
    """
    if sign in ("<", "<="):
        left, right = right, left
    if sign in (">", "<"):
        return Outcome(bits.pack(left.low > right.high), bits.pack(left.high <= right.low))
    if sign in (">=", "<="):
        return Outcome(bits.pack(left.low >= right.high), bits.pack(left.high < right.low))
    above, below = _compare(left, ">=", right), _compare(left, "<=", right)
    equal, unequal = above.met & below.met, above.failed | below.failed
    return Outcome(equal, unequal) if sign == "==" else Outcome(unequal, equal)
