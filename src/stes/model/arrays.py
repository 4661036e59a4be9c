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
    """A stable `np.argsort` of 64-bit keys, quick for floats from 0 and for large integers.

    A plain sort of leading bits and positions does most of the work.

    >>> stable_order(np.array([0.5, 0.25, 0.5, 0.0])).tolist()
    [3, 1, 0, 2]
    """
    mask = (1 << len(keys).bit_length()) - 1
    order: Ints = keys.view(np.int64) & ~mask
    order |= np.arange(len(keys))
    order.sort()
    order &= mask
    return order[np.argsort(keys[order], kind="stable")]
