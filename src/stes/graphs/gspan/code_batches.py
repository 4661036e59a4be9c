"""Piles of codes: cutting, joining, and finding the patterns inside a pattern."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stes.graphs.gspan.code_kernels import END, KIND_BITS, blank_pattern, shrink
from stes.graphs.gspan.search_kernels import Pile
from stes.runtime import Array, Floats, Ints, row_keys

TOLERANCE = 1e-11
"""Supports are sums of probabilities, and this much of one may be rounding error."""

_BINARY_DIGITS = 36


def take(pile: Pile, rows: Array | slice) -> Pile:
    """Some rows of a pile."""
    return Pile(pile.codes[rows], pile.values[rows])


def joined(piles: list[Pile]) -> Pile:
    """Piles end to end."""
    return Pile(*map(np.concatenate, zip(*piles, strict=True)))


def resized(pile: Pile, width: int, columns: int) -> Pile:
    """A pile with room for codes of another width, and another number of values."""
    codes = np.full((len(pile.codes), width), END, np.int32)
    values = np.zeros((len(pile.codes), columns))
    codes[:, : pile.codes.shape[1]] = pile.codes[:, :width]
    values[:, : pile.values.shape[1]] = pile.values[:, :columns]
    return Pile(codes, values)


def edge_counts(codes: Ints) -> Ints:
    """How many edges each code has."""
    return np.asarray((codes != END).sum(axis=1, dtype=np.int8) - 1)


def node_types(codes: Ints) -> Ints:
    """The type of the node that each step of a code reaches; -1 past its end."""
    types = np.where(codes == END, -1, codes % (1 << KIND_BITS) // 2)
    types[:, 0] = codes[:, 0]
    return types


def level(supports: Floats) -> Floats:
    """Supports without their rounding error, so that equal ones compare equal."""
    fraction, exponent = np.frexp(supports)
    whole = np.rint(np.ldexp(fraction, _BINARY_DIGITS))
    return np.asarray(np.ldexp(whole, exponent - _BINARY_DIGITS))


def parts(codes: Ints, known: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Rows of `codes`, with the row in `known` (or -1) of a pattern that has one edge less.

    All such parts come, in batches in which no row of `codes` repeats.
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
        shrink(codes[rows], edge, blank_pattern(), smaller, is_connected)
        yield rows[is_connected], find(smaller[is_connected])
