"""Numbers such as -9999 that stand for a missing value without being declared."""

import numpy as np
import pandas as pd

from stes.model.arrays import Array, Bools

_NINES = (999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999)
_KIN = [
    int(form)
    for width in (4, 5, 6)
    for digit in "5678"
    for form in (digit * width, digit.ljust(width, "9"), digit.rjust(width, "9"))
]
"""Such as 7777, 6999 and 9998, with which a file tells one cause of a gap from another."""
_SURE = -np.array([999, *_NINES, *_KIN, 9990, 32767, 32768, 2**31 - 1, 2**31])
_LIKELY = np.array([*_SURE, -99, -99.9, -99.99, -777, -888, -998, *_NINES, 32767, 65535])
_FILL = 1e19
"""Models write 1e20 and NetCDF 9.97e36 where there is no value."""


def set_aside(values: Array, *, sure: bool = False) -> tuple[Array, float, float]:
    """The codes among some floats, and the lowest and highest of the other values.

    Codes inside the range of the others may go unlisted. With `sure`, only codes of -999 or less
    count: that suits longitudes, and a few values at a time, where -99 or 9999 may well be real.
    """
    lowest, highest = _range(values)
    if not _is_code(np.array([lowest, highest], values.dtype), sure).any():
        return np.empty(0, values.dtype), lowest, highest
    coded = _is_code(values, sure)
    return np.sort(pd.unique(values[coded])), *_range(values[~coded])


def far(codes: Array, lowest: float, highest: float) -> Array:
    """The codes that are below twice the lowest other value, or above ten times the highest.

    >>> far(*set_aside(np.array([5, -9999, -7777, 2.0])))
    array([-9999., -7777.])
    >>> len(far(*set_aside(np.array([-999, -650, 4.0]))))
    0
    """
    return np.asarray(codes[(codes / 2 < min(lowest, 0)) | (codes / 10 > max(highest, 0))])


def _range(values: Array) -> tuple[float, float]:
    lowest = np.fmin.reduce(values, axis=None, initial=np.inf)
    return float(lowest), float(np.fmax.reduce(values, axis=None, initial=-np.inf))


def _is_code(values: Array, sure: bool) -> Bools:
    codes = _SURE if sure else _LIKELY
    codes = codes[np.abs(codes) <= np.finfo(values.dtype).max].astype(values.dtype)
    found = (values <= codes[codes < 0].max()) | (values >= codes[codes > 0].min(initial=np.inf))
    large = values[found].astype(float)  # usually few, and looking one up is slow
    found[found] = pd.Index(large).isin(codes.astype(float)) | (not sure and np.abs(large) >= _FILL)
    return np.asarray(found)
