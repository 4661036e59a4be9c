"""The types of array that the methods pass around, and rows of them as single values."""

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
