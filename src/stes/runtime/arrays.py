"""This module defines type aliases for NumPy arrays, and helpers for sorting them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Words: TypeAlias = NDArray[np.uint64]


def row_keys(rows: Ints) -> Array:
    """Encode each row of non-negative integers as one byte string, for sorting and searching.

    The strings sort in the lexicographic order of the rows.
    """
    return np.ascontiguousarray(rows, ">i4").view(f"S{4 * rows.shape[1]}")[:, 0]


def stable_order(keys: Array) -> Ints:
    """Return a stable `np.argsort` of integers or 64-bit floats, faster than NumPy's own.

    Small integers are cast to a narrower type, since NumPy radix-sorts up to 16 bits. Other keys
    are presorted with their index packed into the low bits, which leaves the stable sort little
    to do if they are non-negative.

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
