"""Numbers such as -9999 that stand for a missing value without being declared."""

import numpy as np

from stes.model.arrays import Array
from stes.model.errors import listing, warn

_NINES = (999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999)
_NEGATIVE = (*(-nines for nines in (99, 99.9, 99.99, 999, *_NINES)), -8888, -32767, -32768)
_POSITIVE = (*_NINES, 32767, 65535)
_FILL = 1e19
"""Models write 1e20 and NetCDF 9.97e36 where there is no value."""


def without_sentinels(values: Array, name: str) -> Array:
    """NaN in place of the usual stand-ins, where they lie far outside all the other values.

    >>> without_sentinels(np.array([-999.0, -650.0, 4.0]), "depth")
    array([-999., -650.,    4.])
    """
    least = np.fmin.reduce(values, axis=None, initial=0)
    most = np.fmax.reduce(values, axis=None, initial=0)
    usual = np.array(_NEGATIVE + _POSITIVE, values.dtype)
    if not (least in usual or most in usual or max(-least, most) >= _FILL):
        return values
    is_suspect = np.isin(values, usual) | (np.abs(values) >= _FILL)
    others = values[~is_suspect]
    least, most = np.fmin.reduce(others, initial=0), np.fmax.reduce(others, initial=0)
    is_far = is_suspect & ((values / 2 < least) | (values / 10 > most))
    if not is_far.any():
        return values
    found = listing([f"{value:g}" for value in np.unique(values[is_far])])
    warn(
        f"In {name}, {found} lies far outside the other values, and is taken as missing. "
        "If it is a real value, give `keep_sentinels=True`."
    )
    return np.where(is_far, np.nan, values)


def kept_sentinels(kept: bool) -> dict[str, int]:
    """The attribute that tells `detect` to accept them too."""
    return {"keep_sentinels": 1} if kept else {}
