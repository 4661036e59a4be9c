"""The calendar terms of rules: `month`, `season`, `year`, `weekday` and `hour`."""

import numpy as np
import pandas as pd

from stes.detection.language.rule import (
    Comparison,
    Logic,
    Percentile,
    Quantity,
    Rule,
    Variable,
    label_in,
)
from stes.model.time import Clock, as_number, date_fields, month_number, parse_season
from stes.runtime import Array, InputError

RANGES = {"month": (1, 12), "year": (1000, 9999), "weekday": (0, 6), "hour": (0, 24)}
"""The numbers with which each term is plausibly compared."""
TERMS = (*RANGES, "season")

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_EXAMPLES = {
    "month": "month >= 9 or month == 'Sep'",
    "year": "year >= 1991",
    "weekday": "weekday in ('Sat', 'Sun'), or a number from 0 for Monday to 6",
    "hour": "9 <= hour < 17",
    "season": "season == 'DJF'",
}


def bound_term(rule: Comparison) -> Rule:
    """Return a comparison of a calendar term as comparisons of numbers."""
    term, text = str(rule.variable.name).casefold(), label_in(rule)
    is_plain = not isinstance(rule.other, Percentile | Quantity) and not rule.variable.transforms
    if term == "season" and is_plain and rule.operator in ("==", "!="):
        month = Variable("month", kind="calendar")
        months = parse_season(text, "A rule's season")
        inside = Logic("or", tuple(Comparison(month, "==", float(each)) for each in months))
        return inside if rule.operator == "==" else Logic("not", (inside,))
    number = _number(term, text) if is_plain else None
    if number is None:
        raise InputError(f'The rule has "{rule}", but this term is used as in {_EXAMPLES[term]}.')
    return Comparison(Variable(term, kind="calendar"), rule.operator, number)


def could_continue(before: Comparison, rule: Comparison) -> bool:
    """Return whether a comparison that names no variable could be about the term `before` it.

    That is so in "hour >= 9 and < 17", but not in "month >= 9 and > 25".
    """
    low, high = RANGES.get(str(before.variable).casefold(), (1, 0))
    alike = (before.operator in ("==", "!=")) == (rule.operator in ("==", "!="))
    return alike and isinstance(rule.other, float) and low <= rule.other <= high


def term_values(term: str, time: pd.Index) -> Array:
    """Return the value of a calendar term at the start of each time step, in a single row."""
    clock = Clock.of(time)
    if clock.numeric:
        raise InputError(f"The rule's {term} needs dates, but the times are plain numbers.")
    if term == "weekday" and clock.calendar != "timestamp":
        raise InputError(f"The rule names weekday, which the {clock.calendar} calendar lacks.")
    return date_fields(time, "day_of_week" if term == "weekday" else term)[0][None].astype(
        np.float32
    )


def _number(term: str, text: str) -> float | None:
    number = as_number(text)
    if number is not None and term in RANGES:
        low, high = RANGES[term]
        return number if term == "year" or low <= number <= high else None
    if term == "month":
        return float(month_number(text)) or None
    days = [day for day, name in enumerate(_WEEKDAYS) if text.lower() in (name, name[:3])]
    return float(days[0]) if days and term == "weekday" else None
