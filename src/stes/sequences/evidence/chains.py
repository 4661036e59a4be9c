"""The chains behind one sequence, counted and numbered without being listed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.follow import Links
from stes.runtime import Array, Floats, Ints
from stes.sequences.options import some_links
from stes.sequences.search.focus import Codes


@dataclass(frozen=True)
class Chains:
    """Chains are numbered in order of their instances, so the earliest come first."""

    steps: list[Links]
    """For each step, the links in complete chains, in order of leader and follower."""
    onward: list[Floats]
    """For each of those links, the ways in which a chain can go on from it."""

    @classmethod
    def of(cls, links: Links, types: Ints, sequence: Codes) -> Self:
        """From a graph's links and each instance's type."""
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
        return cls([some_links(links, kept) for kept in steps], onward[::-1])

    @property
    def count(self) -> float:
        """How many chains there are, which may be more than an integer holds."""
        return float(self.onward[0].sum())

    def participants(self) -> list[Ints]:
        """The instances at each position."""
        ends = [self.steps[0].leaders, *(step.followers for step in self.steps)]
        return [np.unique(instances) for instances in ends]

    def some(self, most: int | None) -> tuple[Ints, Floats]:
        """The instances (chain, position) and strengths (chain, step) of evenly spaced chains."""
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
