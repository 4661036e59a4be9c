"""The Apriori join, which generates longer candidate sequences from shorter ones.

Sequences of one length are the rows of an array of type codes, in lexicographic order.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.model import ragged
from stes.runtime import Ints, row_keys


@dataclass(frozen=True)
class Join:
    """The candidates made by extending each left sequence with each right one that overlaps it.

    The candidates are numbered in lexicographic order, and only those asked for are built.

    >>> pairs = np.array([[0, 1], [1, 0], [1, 2]])
    >>> join = Join.of(pairs, pairs)
    >>> join.rows(np.arange(len(join))).tolist()
    [[0, 1, 0], [0, 1, 2], [1, 0, 1]]
    """

    left: Ints
    endings: Ints
    """The types that each right sequence appends, after its overlap with a left one."""
    first_match: Ints
    offsets: Ints
    """The number of each left sequence's first candidate, followed by the total."""

    @classmethod
    def of(cls, left: Ints, right: Ints) -> Self:
        """Join two sets of sequences into candidates that are one type longer than the longer
        set.
        """
        overlap = min(left.shape[1], right.shape[1]) - 1
        ends, beginnings = row_keys(left[:, -overlap:]), row_keys(right[:, :overlap])
        first = beginnings.searchsorted(ends, side="left")
        counts = beginnings.searchsorted(ends, side="right") - first
        return cls(left, right[:, overlap:], first, ragged.bounds(counts))

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def rows(self, numbers: Ints) -> Ints:
        """Build the candidates with these numbers, as rows of type codes."""
        left = self.offsets.searchsorted(numbers, side="right") - 1
        right = self.first_match[left] + numbers - self.offsets[left]
        return np.hstack([self.left[left], self.endings[right]])


def find(rows: Ints, wanted: Ints) -> Ints:
    """Return the position of each `wanted` sequence in the sorted `rows`, or -1 if it is absent."""
    keys, wanted_keys = row_keys(rows), row_keys(wanted)
    first = keys.searchsorted(wanted_keys, side="left")
    return np.where(keys.searchsorted(wanted_keys, side="right") > first, first, -1)
