"""This module finds the connected components of a graph that is given as an edge list."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stes.runtime import Ints


def label_components(count: int, one: Ints, other: Ints) -> Ints:
    """Return the number of the weakly connected component of each of `count` vertices.

    Edge i joins `one[i]` and `other[i]`. Components are numbered in order of their first vertex.

    >>> label_components(4, np.array([3]), np.array([0]))
    array([0, 1, 2, 0])
    """
    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)
