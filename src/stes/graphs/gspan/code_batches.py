"""Array operations on batches of DFS codes, such as slicing them and finding subpatterns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stes.graphs.gspan.code_kernels import END, KIND_BITS, Pattern, blank_pattern, remove_edge
from stes.graphs.gspan.search_kernels import CodeBatch
from stes.runtime import Array, Floats, Ints, row_keys

TOLERANCE = 1e-11
"""The relative rounding error allowed in a support, which is a sum of probabilities."""

_BINARY_DIGITS = 36


def take(batch: CodeBatch, rows: Array | slice) -> CodeBatch:
    """Select some rows of a batch of DFS codes."""
    return CodeBatch(batch.codes[rows], batch.values[rows])


def joined(batches: list[CodeBatch]) -> CodeBatch:
    """Concatenate batches of DFS codes."""
    return CodeBatch(*map(np.concatenate, zip(*batches, strict=True)))


def resized(batch: CodeBatch, width: int, columns: int) -> CodeBatch:
    """Copy a batch, padding or cutting its codes to `width` and its values to `columns`."""
    codes = np.full((len(batch.codes), width), END, np.int32)
    values = np.zeros((len(batch.codes), columns))
    codes[:, : batch.codes.shape[1]] = batch.codes[:, :width]
    values[:, : batch.values.shape[1]] = batch.values[:, :columns]
    return CodeBatch(codes, values)


def edge_counts(codes: Ints) -> Ints:
    """Count the edges of each DFS code."""
    return np.asarray((codes != END).sum(axis=1, dtype=np.int8) - 1)


def node_types(codes: Ints) -> Ints:
    """Return the type of the node that each step of each DFS code reaches, or -1 past its end."""
    types = np.where(codes == END, -1, codes % (1 << KIND_BITS) // 2)
    types[:, 0] = codes[:, 0]
    return types


def pattern_of(types: Ints, edges: Ints) -> Pattern:
    """Prepare a pattern for matching, from its nodes' types and its (leader, follower) rows."""
    pattern, ends = blank_pattern(), np.concatenate([edges, edges[:, ::-1]])
    pattern.counts[:2], pattern.types[: len(types)] = (len(types), len(edges)), types
    pattern.arcs[: len(ends), :2], pattern.arcs[: len(ends), 2] = ends, 2 * types[ends[:, 1]]
    pattern.arcs[len(edges) : len(ends), 2] += 1
    return pattern


def rounded_supports(supports: Floats) -> Floats:
    """Round supports to 36 bits, so that those differing only by rounding error compare equal."""
    fraction, exponent = np.frexp(supports)
    whole = np.rint(np.ldexp(fraction, _BINARY_DIGITS))
    return np.asarray(np.ldexp(whole, exponent - _BINARY_DIGITS))


def subpatterns(codes: Ints, known: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Look up in `known` each connected subpattern that has one edge less than one of `codes`.

    Yields pairs of arrays: rows of `codes`, none repeated, and for each the row in `known` of one
    such subpattern, or -1 if it is not there.
    """
    index, edges = pd.Index(row_keys(known).tolist()), edge_counts(codes)

    def find(smaller: Ints) -> Ints:
        return np.asarray(index.get_indexer(row_keys(smaller).tolist()))

    pairs = np.flatnonzero(edges == 1)
    for end in node_types(codes[pairs])[:, :2].T:
        lone = np.full_like(codes[pairs], END)
        lone[:, 0] = end
        yield pairs, find(lone)
    for edge in range(edges.max(initial=0)):
        rows = np.flatnonzero(edges > max(edge, 1))
        smaller, is_connected = np.full_like(codes[rows], END), np.empty(len(rows), bool)
        remove_edge(codes[rows], edge, blank_pattern(), smaller, is_connected)
        yield rows[is_connected], find(smaller[is_connected])
