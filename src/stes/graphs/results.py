"""Filter and rank the DFS codes that gSpan found, and turn them into the result table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stes.graphs.gspan.code_batches import (
    TOLERANCE,
    edge_counts,
    node_types,
    rounded_supports,
    subpatterns,
    take,
)
from stes.graphs.gspan.code_kernels import FORWARD, blank_pattern, decode_all
from stes.graphs.gspan.search_kernels import CodeBatch
from stes.graphs.gspan.support_kernels import COUNT, ERROR, SHARES, SUPPORT
from stes.model import ragged
from stes.runtime import Bools, row_keys

_PAIRS = np.fromiter((divmod(link, FORWARD) for link in range(FORWARD**2)), object)


@dataclass(frozen=True)
class Selection:
    """The filters that choose which frequent patterns `mine_graphs` reports."""

    min_edges: int
    contain: tuple[int, ...]
    closed: bool

    def ranked(self, found: CodeBatch) -> CodeBatch:
        """Filter the patterns, and sort them by falling support and then by rising size."""
        edges = edge_counts(found.codes)
        codes = np.ascontiguousarray(found.codes[:, : edges.max(initial=0) + 1])
        found, wanted = CodeBatch(codes, found.values), edges >= self.min_edges
        for code in self.contain:
            wanted &= (node_types(codes) == code).any(axis=1)
        if self.closed:
            wanted &= _is_closed(found)
        order = np.flatnonzero(wanted)
        order = order[np.argsort(row_keys(codes[order]))]
        return take(
            found,
            order[np.lexsort([edges[order], -rounded_supports(found.values[order, SUPPORT])])],
        )


def _is_closed(found: CodeBatch) -> Bools:
    """Tell which patterns are closed: no superpattern with one more edge has the same support."""
    supports, closed = found.values[:, SUPPORT], np.ones(len(found.codes), bool)
    for larger, smaller in subpatterns(found.codes, found.codes):
        is_equal = supports[larger] >= supports[smaller] * (1 - TOLERANCE)
        closed[smaller[is_equal & (smaller >= 0)]] = False
    return closed


def to_frame(found: CodeBatch, type_names: tuple[str, ...], with_shares: bool) -> pd.DataFrame:
    """Decode a batch of DFS codes into the table that `mine_graphs` returns."""
    order = np.zeros(found.codes.shape, np.int64)
    types, links = np.full((2, *found.codes.shape), -1, np.int32)
    decode_all(found.codes, blank_pattern(), order, types, links)
    is_node, is_link = types >= 0, links >= 0
    nodes, edges = (ragged.bounds(np.count_nonzero(used, axis=1)) for used in (is_node, is_link))
    columns = {
        "nodes": ragged.tuples(np.array(type_names, object)[types[is_node]], nodes),
        "edges": ragged.tuples(_PAIRS[links[is_link]], edges),
        "support": found.values[:, SUPPORT],
        "expected_count": found.values[:, COUNT],
        "error": found.values[:, ERROR],
    }
    if with_shares:
        shares = np.take_along_axis(found.values[:, SHARES:], order, axis=1)
        columns["shares"] = ragged.tuples(shares[is_node], nodes)
    return pd.DataFrame(columns)
