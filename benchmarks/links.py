"""Point links and sequences, as a SciPy user finds them."""

from itertools import pairwise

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


def indices(table, links, max_length=4):
    """Each sequence's participation index: chains are grown forwards, and then pruned backwards."""
    members, matrix = table.groupby("type").indices, as_matrix(links, len(table))
    leads = {(a, b): matrix[members[a]][:, members[b]] for a in members for b in members}
    follows = {pair: block.T.tocsr() for pair, block in leads.items()}
    found, waiting = {}, [((kind,), [np.ones(len(rows), bool)]) for kind, rows in members.items()]
    while waiting:
        sequence, reached = waiting.pop()
        kept = [reached[-1]]
        for pair, before in zip(list(pairwise(sequence))[::-1], reached[-2::-1], strict=True):
            kept.append(before & (leads[pair] @ kept[-1]))
        found[sequence] = min(np.count_nonzero(each) / len(each) for each in kept)
        for kind in members if len(sequence) < max_length else ():
            if (followers := follows[sequence[-1], kind] @ reached[-1]).any():
                waiting.append(((*sequence, kind), [*reached, followers]))
    return {sequence: index for sequence, index in found.items() if len(sequence) > 1}


def by_sequence(found, column="participation"):
    return dict(zip(found["sequence"], found[column], strict=True))
