"""Numbers at the precision with which they were stored."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from stes.runtime import Array, Floats

_MOST_DECIMALS = 6


def narrowed(values: Array) -> Array:
    """The values as float32 if that loses nothing, and else as they are."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values, equal_nan=True) else values


def as_written(values: Array) -> Floats:
    """As float64. Float32 values go by their decimals: 25.4, and not 25.399999618530273."""
    if values.dtype != np.float32:
        return values.astype(np.float64, copy=False)
    import pyarrow as pa

    return np.asarray(pa.array(values).cast(pa.string()).cast(pa.float64()))


def packed_decimals(encoding: Mapping[Any, Any]) -> int | None:
    """The decimals of values that a NetCDF file packs as integers, such as 1 for tenths.

    They must be rounded to these, since 3 * 0.1 is not 0.3.
    """
    scale, offset = encoding.get("scale_factor"), encoding.get("add_offset", 0)
    if not scale or np.dtype(encoding.get("dtype", float)).kind == "f":
        return None
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = (float(number) * 10**decimals for number in (scale, offset))
        if all(math.isclose(number, round(number), rel_tol=2e-7) for number in scaled):
            return decimals
    return None
