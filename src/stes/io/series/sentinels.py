"""What the readers make of an undeclared -9999 or the like."""

import numpy as np

from stes.model import far, set_aside
from stes.runtime import Array, listing, warn


def without_sentinels(values: Array, name: str) -> Array:
    """NaN in place of the usual stand-ins, where they lie far outside all the other values.

    >>> without_sentinels(np.array([-999.0, -650.0, 4.0]), "depth")
    array([-999., -650.,    4.])
    """
    codes = far(*set_aside(values))
    if not len(codes):
        return values
    found = listing([f"{code:g}" for code in codes])
    warn(
        f"In {name}, {found} lies far outside the other values, and is taken as missing. "
        "If it is a real value, give `keep_sentinels=True`."
    )
    return np.where(np.isin(values, codes), np.nan, values)


def kept_sentinels(kept: bool) -> dict[str, int]:
    """The attribute that tells `detect` to accept them too."""
    return {"keep_sentinels": 1} if kept else {}
