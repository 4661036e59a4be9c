"""The groups that links join."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stes.runtime import Ints


def label_components(count: int, one: Ints, other: Ints) -> Ints:
    """Number the weakly connected components of `count` vertices, in order of first vertex.

    >>> label_components(4, np.array([3]), np.array([0]))
    array([0, 1, 2, 0])
    """
    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)
