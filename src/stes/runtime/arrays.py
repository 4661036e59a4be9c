"""The types of array that the methods pass around, and ways to sort them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Words: TypeAlias = NDArray[np.uint64]


def row_keys(rows: Ints) -> Array:
    """A string of bytes for each row of codes from 0. The strings sort as the rows do."""
    return np.ascontiguousarray(rows, ">i4").view(f"S{4 * rows.shape[1]}")[:, 0]


def stable_order(keys: Array) -> Ints:
    """Return a stable `np.argsort` of integers or 64-bit floats, faster than NumPy's own.

    Small codes are narrowed, since NumPy sorts integers of up to 16 bits in linear time. For large
    integers and for floats from 0, a plain sort of leading bits and positions does most of it.

    >>> stable_order(np.array([0.5, 0.25, 0.5, 0.0])).tolist()
    [3, 1, 0, 2]
    """
    if keys.dtype.kind in "iu" and (
        keys.itemsize < 8 or keys.view(np.uint64).max(initial=0) < 2**32
    ):
        is_code = keys.min(initial=0) >= 0
        narrow = keys.astype(np.min_scalar_type(keys.max(initial=0))) if is_code else keys
        return np.argsort(narrow, kind="stable")
    mask = (1 << len(keys).bit_length()) - 1
    order: Ints = keys.view(np.int64) & ~mask
    order |= np.arange(len(keys))
    order.sort()
    order &= mask
    return order[np.argsort(keys[order], kind="stable")]
