"""Point links as a SciPy user finds them."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree


def scipy_links(table, distance, within):
    """A (leader, follower) row for each link: pairs in a box of space and time, then filtered."""
    x, y, start = table[["x", "y", "start"]].to_numpy().T
    tree = KDTree(np.column_stack([x, y, start * distance / within]))
    pairs = tree.query_pairs(distance, p=np.inf, output_type="ndarray")
    a, b = pairs.T
    is_link = (np.hypot(x[a] - x[b], y[a] - y[b]) <= distance) & (start[a] != start[b])
    return np.where((start[a] < start[b])[:, None], pairs, pairs[:, ::-1])[is_link]


def as_matrix(links, count):
    """A row for each leader, and a column for each follower."""
    return sparse.csr_array((np.ones(len(links), bool), links.T), shape=(count, count))
