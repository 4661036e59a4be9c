"""Checks of options, shared by the public functions."""

import math
from collections.abc import Collection
from itertools import pairwise, starmap
from numbers import Integral, Real
from operator import lt
from typing import Any

from stes.runtime import InputError

NEARLY = 1 - 1e-12
"""Relative tolerance that keeps `x >= bound * NEARLY` true despite rounding error."""


def whole(option: str, value: Any, *, least: int | None = 1) -> int:
    """`value` as an integer of at least `least`."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or (least is not None and value < least):
        bound = "" if least is None else f" of at least {least}"
        raise InputError(f"`{option}=` must be a whole number{bound}, not {value!r}.")
    return int(value)


def whole_or_none(option: str, value: Any, *, least: int = 1) -> int | None:
    """As `whole`, for an option that may be left open."""
    return None if value is None else whole(option, value, least=least)


def seed_of(value: Any) -> int:
    """The option `seed`."""
    return whole("seed", value, least=0)


def rising(option: str, values: Any) -> list[float]:
    """`values` as numbers, of which each is above the last."""
    try:
        numbers = [] if isinstance(values, str) else [float(value) for value in values]
    except (TypeError, ValueError):
        numbers = []
    if not numbers or math.isnan(numbers[0]) or not all(starmap(lt, pairwise(numbers))):
        raise InputError(
            f"`{option}=` must be the rising lower edges of the classes, as in "
            f"`{option}=[1, 2, 4]`, not {values!r}."
        )
    return numbers


def share(option: str, value: Any, *, zero: bool = True) -> float:
    """`value` as a share from 0 (if `zero`) to 1."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not 0 <= number <= 1 or (number == 0 and not zero):
        span = "from 0 to 1" if zero else "above 0 and at most 1"
        raise InputError(f"`{option}=` must be a share {span}, not {value!r}.")
    return number


def choice(option: str, value: Any, choices: Collection[str]) -> str:
    """The one of `choices` that `value` names, in any letter case."""
    for name in choices:
        if isinstance(value, str) and value.lower() == name.lower():
            return name
    raise InputError(f"`{option}=` must be one of {', '.join(choices)}, not {value!r}.")


def least_count(share: float, total: int) -> int:
    """The smallest count whose share of `total` reaches `share`.

    >>> least_count(0.28, 25)  # although 0.28 * 25 > 7 in floating point
    7
    """
    return math.ceil(share * total * NEARLY)


def inclusive(bound: float, magnitude: float) -> float:
    """A bound on differences of numbers up to `magnitude`, widened by their rounding error.

    >>> 0.8 - 0.1 <= 0.7, 0.8 - 0.1 <= inclusive(0.7, 0.8)
    (False, True)
    """
    # Whole numbers, such as ticks, are exact, and must stay apart.
    return bound + min(8 * math.ulp(magnitude), 0.25)
