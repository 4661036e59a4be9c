"""Longer sequences from shorter ones. Sequences of one length are rows of codes, in order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.model import ragged
from stes.runtime import Ints, row_keys


@dataclass(frozen=True)
class Join:
    """Every left sequence, continued by each right one that begins as it ends.

    The candidates are numbered in order, and only those asked for are built.

    >>> pairs = np.array([[0, 1], [1, 0], [1, 2]])
    >>> join = Join.of(pairs, pairs)
    >>> join.rows(np.arange(len(join))).tolist()
    [[0, 1, 0], [0, 1, 2], [1, 0, 1]]
    """

    left: Ints
    endings: Ints
    """What each right sequence adds."""
    first_match: Ints
    offsets: Ints
    """The number of each left sequence's first candidate, and last the number of all."""

    @classmethod
    def of(cls, left: Ints, right: Ints) -> Self:
        """Join so that the candidates are one longer than the longer of the two."""
        overlap = min(left.shape[1], right.shape[1]) - 1
        ends, beginnings = row_keys(left[:, -overlap:]), row_keys(right[:, :overlap])
        first = beginnings.searchsorted(ends, side="left")
        counts = beginnings.searchsorted(ends, side="right") - first
        return cls(left, right[:, overlap:], first, ragged.bounds(counts))

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def rows(self, numbers: Ints) -> Ints:
        """The candidates with these numbers."""
        left = self.offsets.searchsorted(numbers, side="right") - 1
        right = self.first_match[left] + numbers - self.offsets[left]
        return np.hstack([self.left[left], self.endings[right]])


def find(rows: Ints, wanted: Ints) -> Ints:
    """Where each wanted sequence is among `rows`, or -1."""
    keys, wanted_keys = row_keys(rows), row_keys(wanted)
    first = keys.searchsorted(wanted_keys, side="left")
    return np.where(keys.searchsorted(wanted_keys, side="right") > first, first, -1)
