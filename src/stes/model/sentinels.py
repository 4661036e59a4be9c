"""This module detects sentinels: undeclared codes, such as -9999, that mean a missing value."""

import numpy as np
import pandas as pd

from stes.runtime import Array, Bools

_NINES = (999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 99999.99, 999999, 9999999)
_VARIANTS = [
    int(form)
    for width in (4, 5, 6)
    for digit in "5678"
    for form in (digit * width, digit.ljust(width, "9"), digit.rjust(width, "9"))
]
"""Files use codes such as 7777, 6999 and 9998 to tell causes of missing data apart."""
_CERTAIN = -np.array([999, *_NINES, *_VARIANTS, 9990, 99999.992, 32767, 32768, 2**31 - 1, 2**31])
LARGE_CODES = np.array([*_CERTAIN, *_NINES])
"""These sentinels, of magnitude 999 or more, may also mark a missing planar coordinate."""
_LIKELY = np.array([*LARGE_CODES, -99, -99.9, -99.99, -777, -888, -998, 32767, 65535])
_FILL = 1e19
"""Magnitudes from this one up are fill values, such as 1e20 in models and 9.97e36 in NetCDF."""
_RARE = 0.01
_RUNS = np.array([99, 99.9, 99.99, 99.999, 999, 999.999, *_NINES])


def set_aside(values: Array, *, sure: bool = False) -> tuple[Array, float, float]:
    """Return the sentinel codes in a float array, and the minimum and maximum of the other values.

    Codes inside the range of the other values may go unlisted. With `sure`, only codes of -999 or
    less count, which suits longitudes and small samples, where -99 or 9999 may well be real. A few
    outliers near a code, such as one -6123 beside many -9999, are excluded from the range too.
    """
    lowest, highest = _range(values)
    ends = np.array([lowest, highest], values.dtype)
    if lowest > _CERTAIN.max() and not _is_code(ends, sure).any():
        return np.empty(0, values.dtype), lowest, highest
    coded = _is_code(values, sure)
    codes, repeats = np.unique(values[coded], return_counts=True)
    others = values[~coded & ~np.isnan(values)]
    doubtful = ((repeats > 1) | (codes <= _CERTAIN.max())) & ~np.isin(
        codes, far(codes, *_range(others))
    )
    for code, count in zip(codes[doubtful], repeats[doubtful], strict=True):
        others = _without_outliers(others, float(code), int(count))
    return codes, *_range(others)


def far(codes: Array, lowest: float, highest: float) -> Array:
    """Return the sentinel codes that lie far outside the data's range, `lowest` to `highest`.

    The range is extended to include 0. Far means below twice its minimum, or above ten times its
    maximum.

    >>> far(*set_aside(np.array([5, -9999, -7777, 2.0])))
    array([-9999., -7777.])
    >>> len(far(*set_aside(np.array([-999, -650, 4.0]))))
    0
    """
    return np.asarray(codes[(codes / 2 < min(lowest, 0)) | (codes / 10 > max(highest, 0))])


def nines(values: Array) -> Array:
    """Return the runs of nines, such as 99.0, 99.99 and 999, that stand apart above a whole record.

    A run stands apart if it is over twice the highest of at least three other values. A lone 99 or
    99.9 is more easily real, so it must be over ten times as high.

    >>> nines(np.array([5.1, 99, 30, 999, 99, 4.4]))
    array([ 99., 999.])
    >>> len(nines(np.array([5.1, 99, 30, 4.4])))
    0
    """
    runs: Array = _RUNS[np.finfo(values.dtype).max >= _RUNS].astype(values.dtype)
    if np.fmax.reduce(values, axis=None, initial=-np.inf) not in runs:
        return runs[:0]
    is_run = np.isin(values, runs)
    codes, repeats = np.unique(values[is_run], return_counts=True)
    others = values[~is_run & ~np.isnan(values)]
    factors = np.where((repeats == 1) & (codes < 99.95), 10, 2)
    return codes[codes > factors * np.abs(others).max()] if len(others) >= 3 else runs[:0]


def placeholders(coordinates: Array, *, degrees: bool) -> Bools:
    """Return which values of one coordinate, such as a longitude of 0, stand for an unknown place.

    The suspects are 0, -1 and the large sentinels. One counts if three or more other values, which
    outnumber it, all lie to one side: further off than their own range, and than 10° or 50 km.

    >>> placeholders(np.array([-87.6, 0, -87.7, -87.5]), degrees=True).tolist()
    [False, True, False, False]
    """
    suspect = np.isin(coordinates, [0, -1] if degrees else [0, -1, *LARGE_CODES])
    others = coordinates[~suspect & ~np.isnan(coordinates)] if suspect.any() else coordinates[:0]
    if len(others) < max(3, suspect.sum()):
        return np.zeros(len(coordinates), bool)
    lowest, highest = _range(others)
    gaps = np.maximum(lowest - coordinates, coordinates - highest)
    least = 10 if degrees else np.where(np.abs(coordinates) > 1, np.abs(coordinates) / 2, 50_000)
    return np.asarray(suspect & (gaps > np.maximum(highest - lowest, least)))


def _without_outliers(others: Array, code: float, repeats: int) -> Array:
    """Drop the values near a sentinel, if they are too few to show that it is real data.

    They are too few if the code is as frequent and the remaining values outnumber them, or if they
    are rare and all smaller than the code in magnitude.
    """
    is_near = (others <= code / 2 if code < 0 else others >= code / 10) & np.isfinite(others)
    near = others[is_near]
    is_outnumbered = len(near) <= repeats and 2 * len(near) < len(others)
    is_rare = len(near) <= _RARE * len(others) and (np.abs(near) < abs(code)).all()
    return others[~is_near] if len(near) and (is_outnumbered or is_rare) else others


def _range(values: Array) -> tuple[float, float]:
    lowest = np.fmin.reduce(values, axis=None, initial=np.inf)
    return float(lowest), float(np.fmax.reduce(values, axis=None, initial=-np.inf))


def _is_code(values: Array, sure: bool) -> Bools:
    codes = _CERTAIN if sure else _LIKELY
    codes = codes[np.abs(codes) <= np.finfo(values.dtype).max].astype(values.dtype)
    found = (values <= codes[codes < 0].max()) | (values >= codes[codes > 0].min(initial=np.inf))
    large = values[found].astype(float)  # usually few, and looking one up is slow
    found[found] = pd.Index(large).isin(codes.astype(float)) | (not sure and np.abs(large) >= _FILL)
    return np.asarray(found)
