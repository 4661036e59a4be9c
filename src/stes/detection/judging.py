"""Deciding, in three-valued logic, which cells of a block meet a rule."""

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
"""For a variable and a rank, each site's percentile by the day of the year."""


class Verdict(NamedTuple):
    """Packed rows of the cells that meet a rule, and that fail it. The rest are missing."""

    met: Words
    failed: Words
    subject: str | None = None
    """The variable that gives the levels, if it is not the judge's first."""


class Judge(Protocol):
    """One way to tell events from the rest: a rule, a function or a learned detector."""

    @property
    def variables(self) -> tuple[str, ...]:
        """What it reads. The first gives the levels."""

    @property
    def needs(self) -> Literal["cells", "rows", "row", "all"]:
        """What it must see at once: any cells, each site's whole record, or everything.

        "row" is "rows" for a judge so slow that each site should be a task of its own.
        """

    def verdict(self, block: Block, sites: Ints) -> Verdict:
        """Judge a block, whose rows are the sites at these positions."""


@dataclass(frozen=True)
class RuleJudge:
    """A rule whose names and labels are already those of the series (see `binding`)."""

    rule: Rule
    climatology: Climatology
    among: Rule | None = None
    """Percentiles are of the values that meet this rule."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables, in the order in which the rule names them."""
        rules = [self.rule] if self.among is None else [self.rule, self.among]
        sides = (side for r in rules for c in comparisons(r) for side in (c.variable, c.other))
        return tuple(dict.fromkeys(str(side.name) for side in sides if isinstance(side, Variable)))

    @property
    def needs(self) -> Literal["cells", "rows"]:
        """Percentiles take a site's whole record."""
        return "rows" if ranks(self.rule) else "cells"

    def verdict(self, block: Block, sites: Ints) -> Verdict:
        """Judge a block."""
        return evaluate(self.rule, block, self.tables(block), self.climatology.days)

    def tables(self, block: Block) -> Tables:
        """The percentiles that the rule mentions."""
        tables = {}
        for name, rank in ranks(self.rule):
            values = block[name].value
            if self.among is not None:
                counts = evaluate(self.among, block, {}, self.climatology.days).met
                values = np.where(bits.unpack(counts, values.shape[1]), values, np.nan)
            tables[name, rank] = self.climatology.table(values, rank)
        return tables


def rule_judge(binder: Binder, when: str, among: str | None, climatology: Climatology) -> RuleJudge:
    """Parse and bind a rule, and the rule among whose values its percentiles are taken."""
    rule = binder.bind(parse(when))
    if among is None:
        return RuleJudge(rule, climatology)
    subjects = {name for name, _ in ranks(rule)}
    pool = binder.bind(parse(among), subjects.pop() if len(subjects) == 1 else None)
    if ranks(pool):
        raise InputError(f'`among=` takes fixed thresholds, such as ">= 1", not {among!r}.')
    return RuleJudge(rule, climatology, pool)


def check_percentile_options(when: Any, *options: Any) -> bool:
    """Whether `when` has a percentile, without which the options for them are a mistake."""
    relative = isinstance(when, str) and bool(ranks(parse(when)))
    if not relative and any(option is not None for option in options):
        raise InputError(
            "`baseline=`, `day_window=` and `among=` describe percentiles, but the rule has none, "
            "such as p90."
        )
    return relative


def ranks(rule: Rule) -> set[tuple[str, float]]:
    """The percentiles in a rule, each with its variable."""
    return {
        (str(leaf.variable.name), leaf.other.rank)
        for leaf in comparisons(rule)
        if isinstance(leaf.other, Percentile)
    }


def evaluate(rule: Rule, block: Block, tables: Tables, days: Ints) -> Verdict:
    """False and missing is false; true and missing is missing; and so on."""
    if isinstance(rule, Comparison):
        left = block[str(rule.variable.name)]
        return _compare(left, rule.operator, _right_side(rule, block, tables, days))
    met, failed, _ = zip(*(evaluate(part, block, tables, days) for part in rule.parts), strict=True)
    if rule.operator == "not":
        return Verdict(failed[0], met[0])
    every: Callable[[Any, Any], Any] = operator.and_
    if rule.operator == "and":
        return Verdict(reduce(every, met), reduce(operator.or_, failed))
    return Verdict(reduce(operator.or_, met), reduce(every, failed))


def _right_side(rule: Comparison, block: Block, tables: Tables, days: Ints) -> Readings:
    name = str(rule.variable.name)
    if isinstance(rule.other, Variable):
        return block[str(rule.other.name)]
    if isinstance(rule.other, Percentile):
        table = tables[name, rule.other.rank]
        return Readings(table if table.shape[1] == 1 else table.take(days, axis=1))
    with np.errstate(over="ignore"):  # at the data's precision, a float32 25.4 is 25.4
        return Readings(np.asarray(rule.other, block[name].value.dtype))


def _compare(left: Readings, sign: str, right: Readings) -> Verdict:
    """A censored cell meets or fails only if every value that it may have would."""
    if sign in ("<", "<="):
        left, right = right, left
    if sign in (">", "<"):
        return Verdict(bits.pack(left.low > right.high), bits.pack(left.high <= right.low))
    if sign in (">=", "<="):
        return Verdict(bits.pack(left.low >= right.high), bits.pack(left.high < right.low))
    above, below = _compare(left, ">=", right), _compare(left, "<=", right)
    equal, unequal = above.met & below.met, above.failed | below.failed
    return Verdict(equal, unequal) if sign == "==" else Verdict(unequal, equal)
