"""Groups of unequal size, laid end to end: group i is from `bounds[i]` up to `bounds[i + 1]`."""

import numpy as np
from numpy.typing import ArrayLike

from stes.runtime import Array, Ints, uncollected


def bounds(sizes: ArrayLike) -> Ints:
    """Where each group begins, and then where the last ends."""
    return np.append(0, np.cumsum(sizes, dtype=np.int64))


def places(bounds: Ints) -> Ints:
    """Each member's place within its group.

    >>> places(np.array([0, 2, 2, 5]))
    array([0, 1, 0, 1, 2])
    """
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))


def take(among: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The members of some of the groups that `among` bounds, and the bounds that they then have.

    >>> take(np.array([0, 2, 3, 6]), np.array([2, 0]))
    (array([3, 4, 5, 0, 1]), array([0, 3, 5]))
    """
    sizes = among[groups + 1] - among[groups]
    taken = bounds(sizes)
    return np.arange(taken[-1]) + np.repeat(among[groups] - taken[:-1], sizes), taken


@uncollected()
def tuples(values: Array, bounds: Ints) -> Array:
    """Each group's values as a tuple. Zipping the groups of one size is the quick way.

    >>> tuples(np.array(list("abc"), object), np.array([0, 2, 2, 3])).tolist()
    [('a', 'b'), (), ('c',)]
    """
    sizes = np.diff(bounds)
    result = np.empty(len(sizes), object)
    result.fill(())
    for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
        groups = np.flatnonzero(sizes == size)
        columns = values[bounds[groups] + np.arange(size)[:, None]].tolist()
        result[groups] = np.fromiter(zip(*columns, strict=True), object, len(groups))
    return result
