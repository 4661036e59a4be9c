"""Mask sentinel values: undeclared missing-value codes such as -9999."""

import numpy as np

from stes.model import far, nines, set_aside
from stes.runtime import Array, listing, warn


def without_sentinels(values: Array, name: str, *, is_whole: bool = False) -> Array:
    """Replace common missing-value codes with NaN if they lie far outside the other values.

    Short runs of nines, such as 99.0, are judged only in a whole record, not in a chunk of one.

    >>> without_sentinels(np.array([-999.0, -650.0, 4.0]), "depth")
    array([-999., -650.,    4.])
    """
    codes = far(*set_aside(values))
    if len(codes):
        values = np.where(np.isin(values, codes), np.nan, values)
    if is_whole and len(runs := nines(values)):
        codes, values = np.append(codes, runs), np.where(np.isin(values, runs), np.nan, values)
    if not len(codes):
        return values
    found = listing([f"{code:g}" for code in codes])
    warn(
        f"In {name}, {found} lies far outside the other values, and is taken as missing. "
        "If it is a real value, give `keep_sentinels=True`."
    )
    return values


def kept_sentinels(kept: bool) -> dict[str, int]:
    """Return the Dataset attribute that tells `detect` to treat codes like -9999 as data."""
    return {"keep_sentinels": 1} if kept else {}
