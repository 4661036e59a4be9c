"""This module converts floating-point numbers without changing the precision they were given in."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from stes.runtime import Array, Floats

_MOST_DECIMALS = 6


def narrowed(values: Array) -> Array:
    """Return the values as float32 if that conversion is lossless, and otherwise unchanged."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values, equal_nan=True) else values


def as_written(values: Array) -> Floats:
    """Convert values to float64, reading a float32 as its shortest decimal representation.

    The float32 nearest to 25.4 thus becomes 25.4, and not 25.399999618530273.
    """
    if values.dtype != np.float32:
        return values.astype(np.float64, copy=False)
    import pyarrow as pa

    return np.asarray(pa.array(values).cast(pa.string()).cast(pa.float64()))


def packed_decimals(encoding: Mapping[Any, Any]) -> int | None:
    """Return the number of decimal places in a NetCDF variable that is packed as integers.

    A `scale_factor` of 0.1 in its `encoding` gives 1. Unpacked values must be rounded to that many
    places, since 3 * 0.1 is not 0.3. The result is None if the variable is not packed in decimal
    steps.
    """
    scale, offset = encoding.get("scale_factor"), encoding.get("add_offset", 0)
    if not scale or np.dtype(encoding.get("dtype", float)).kind == "f":
        return None
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = (float(number) * 10**decimals for number in (scale, offset))
        if all(math.isclose(number, round(number), rel_tol=2e-7) for number in scaled):
            return decimals
    return None
