"""These functions validate the options of public functions, and raise `InputError` if bad.

The argument `option` is the option's name, for use in the error message.
"""

import math
from collections.abc import Collection
from itertools import pairwise, starmap
from numbers import Integral, Real
from operator import lt
from typing import Any

from stes.runtime import InputError

NEARLY = 1 - 1e-12
"""This relative tolerance keeps `x >= bound * NEARLY` true despite rounding error."""


def whole(option: str, value: Any, *, least: int | None = 1) -> int:
    """Return an option's value as an integer, checking that it is whole and at least `least`."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or (least is not None and value < least):
        bound = "" if least is None else f" of at least {least}"
        raise InputError(f"`{option}=` must be a whole number{bound}, not {value!r}.")
    return int(value)


def whole_or_none(option: str, value: Any, *, least: int = 1) -> int | None:
    """Return None for None, and otherwise an option's value as an integer of at least `least`."""
    return None if value is None else whole(option, value, least=least)


def seed_of(value: Any) -> int:
    """Return a random seed as an integer, checking that it is whole and not negative."""
    return whole("seed", value, least=0)


def rising(option: str, values: Any) -> list[float]:
    """Return an option's class edges as floats, checking that they strictly increase."""
    try:
        numbers = [] if isinstance(values, str) else [float(value) for value in values]
    except (TypeError, ValueError):
        numbers = []
    if not numbers or math.isnan(numbers[0]) or not all(starmap(lt, pairwise(numbers))):
        raise InputError(
            f"`{option}=` must be the increasing lower edges of the classes, as in "
            f"`{option}=[1, 2, 4]`, not {values!r}."
        )
    return numbers


def share(option: str, value: Any, *, zero: bool = True) -> float:
    """Return an option's value as a fraction from 0 to 1. With `zero=False`, 0 is refused."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not 0 <= number <= 1 or (number == 0 and not zero):
        span = "from 0 to 1" if zero else "above 0 and at most 1"
        raise InputError(f"`{option}=` must be a share {span}, not {value!r}.")
    return number


def choice(option: str, value: Any, choices: Collection[str]) -> str:
    """Return the item of `choices` that an option's value names, ignoring letter case."""
    for name in choices:
        if isinstance(value, str) and value.lower() == name.lower():
            return name
    raise InputError(f"`{option}=` must be one of {', '.join(choices)}, not {value!r}.")


def least_count(share: float, total: int) -> int:
    """Return the smallest count that is at least the fraction `share` of `total`.

    >>> least_count(0.28, 25)  # although 0.28 * 25 > 7 in floating point
    7
    """
    return math.ceil(share * total * NEARLY)


def inclusive(bound: float, magnitude: float) -> float:
    """Widen an upper bound on a difference, so that rounding error cannot break an exact tie.

    `magnitude` is the largest absolute value among the numbers that are subtracted.

    >>> 0.8 - 0.1 <= 0.7, 0.8 - 0.1 <= inclusive(0.7, 0.8)
    (False, True)
    """
    # Whole numbers, such as ticks, are exact, and must stay apart.
    return bound + min(8 * math.ulp(magnitude), 0.25)
