"""Found codes into the result: closed ones, their order, and their nodes and edges."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stes.graphs.code_kernels import FORWARD, blank_pattern, spell
from stes.graphs.piles import TOLERANCE, as_bytes, edge_counts, level, node_types, parts, take
from stes.graphs.search_kernels import Pile
from stes.graphs.support_kernels import COUNT, ERROR, SHARES, SUPPORT
from stes.model.arrays import Array, Bools, Ints

_PAIRS = np.fromiter((divmod(link, FORWARD) for link in range(FORWARD**2)), object)


@dataclass(frozen=True)
class Selection:
    """Which of the frequent patterns are wanted."""

    min_edges: int
    contain: tuple[int, ...]
    closed: bool

    def ranked(self, found: Pile) -> Pile:
        """The wanted patterns: by support, and among equals the smaller first."""
        edges = edge_counts(found.codes)
        codes = np.ascontiguousarray(found.codes[:, : edges.max(initial=0) + 1])
        found, wanted = Pile(codes, found.values), edges >= self.min_edges
        for code in self.contain:
            wanted &= (node_types(codes) == code).any(axis=1)
        if self.closed:
            wanted &= _is_closed(found)
        order = np.flatnonzero(wanted)
        order = order[np.argsort(as_bytes(codes[order]))]
        return take(found, order[np.lexsort([edges[order], -level(found.values[order, SUPPORT])])])


def _is_closed(found: Pile) -> Bools:
    """Whether no found pattern with one more edge has the same support."""
    supports, closed = found.values[:, SUPPORT], np.ones(len(found.codes), bool)
    for larger, smaller in parts(found.codes, found.codes):
        is_equal = supports[larger] >= supports[smaller] * (1 - TOLERANCE)
        closed[smaller[is_equal & (smaller >= 0)]] = False
    return closed


def to_frame(found: Pile, type_names: tuple[str, ...], with_shares: bool) -> pd.DataFrame:
    """The result of `mine_graphs`."""
    order = np.zeros(found.codes.shape, np.int64)
    types, links = np.full((2, *found.codes.shape), -1, np.int32)
    spell(found.codes, blank_pattern(), order, types, links)
    nodes = np.count_nonzero(types >= 0, axis=1)
    columns = {
        "nodes": _tuples(types, nodes, np.array(type_names, object)),
        "edges": _tuples(links, np.count_nonzero(links >= 0, axis=1), _PAIRS),
        "support": found.values[:, SUPPORT],
        "expected_count": found.values[:, COUNT],
        "error": found.values[:, ERROR],
    }
    if with_shares:
        shares = np.take_along_axis(found.values[:, SHARES:], order, axis=1)
        columns["shares"] = _tuples(
            np.arange(shares.size).reshape(shares.shape), nodes, shares.ravel()
        )
    return pd.DataFrame(columns)


@contextmanager
def _without_collection() -> Iterator[None]:
    """A burst of new tuples would set off a search of the whole heap for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def _tuples(codes: Ints, lengths: Ints, values: Array) -> Array:
    """For each row, the tuple of the values of its first few codes."""
    result = np.empty(len(codes), object)
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        columns: list[Any] = values[codes[rows, :length].T].tolist()
        tuples = zip(*columns, strict=True) if length else [()] * len(rows)
        result[rows] = np.fromiter(tuples, object, len(rows))
    return result
