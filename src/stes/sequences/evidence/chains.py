"""The chains behind one sequence, counted and numbered without being listed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.follow import Links
from stes.runtime import Array, Floats, Ints
from stes.sequences.search.focus import Codes


@dataclass(frozen=True)
class Chains:
    """The chains of one sequence: the paths of links through instances of its types.

    There can be exponentially many, so they are counted by dynamic programming, and built only
    on request. They are numbered in order of their instances, so the earliest come first.
    """

    steps: list[Links]
    """For each step, the links in complete chains, in order of leader and follower."""
    onward: list[Floats]
    """For each link in `steps`, the number of ways to complete a chain from it."""

    @classmethod
    def of(cls, links: Links, types: Ints, sequence: Codes) -> Self:
        """Count the chains of a sequence, given a graph's links and each instance's type."""
        steps, onward = [], []
        follower_types, is_reached = types[links.followers], types == sequence[0]
        for follower in sequence[1:]:
            kept = np.flatnonzero(is_reached[links.leaders] & (follower_types == follower))
            steps.append(kept[np.lexsort([links.followers[kept], links.leaders[kept]])])
            is_reached = np.bincount(links.followers[kept], minlength=len(types)) > 0
        ways: Array = np.ones(len(types))
        for step in reversed(range(len(steps))):
            steps[step] = kept = steps[step][ways[links.followers[steps[step]]] > 0]
            onward.append(ways[links.followers[kept]])
            ways = np.bincount(links.leaders[kept], onward[-1], len(types))
        return cls([links.take(kept) for kept in steps], onward[::-1])

    @property
    def count(self) -> float:
        """The number of chains, as a float because it may overflow an integer."""
        return float(self.onward[0].sum())

    def participants(self) -> list[Ints]:
        """List, for each position, the distinct instances that stand there in a chain."""
        ends = [self.steps[0].leaders, *(step.followers for step in self.steps)]
        return [np.unique(instances) for instances in ends]

    def some(self, most: int | None) -> tuple[Ints, Floats]:
        """Build up to `most` chains, evenly spaced in their order, or all of them for None.

        Returns their instances, with shape (chain, position), and link strengths, (chain, step).
        """
        size = int(self.count if most is None else min(self.count, most))
        numbers = np.floor(np.arange(size) * (self.count / max(size, 1)))
        first, last = np.zeros(size, np.int64), np.full(size, len(self.onward[0]) - 1)
        instances: list[Ints] = []
        strengths = []
        for step, onward in zip(self.steps, self.onward, strict=True):
            if instances:
                first = step.leaders.searchsorted(instances[-1], side="left")
                last = step.leaders.searchsorted(instances[-1], side="right") - 1
            before = np.append(0, onward.cumsum())
            numbers = numbers + before[first]
            # Counts past 2**53 are rounded, which must not lead to another leader's link.
            link = np.clip(before.searchsorted(numbers, side="right") - 1, first, last)
            numbers = numbers - before[link]
            instances = [*(instances or [step.leaders[link]]), step.followers[link]]
            strengths.append(step.strengths[link])
        return np.column_stack(instances), np.column_stack(strengths)
