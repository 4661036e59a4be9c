"""The array form of a follow graph's links, and the interface of the classes that find them."""

from typing import NamedTuple, Protocol

import numpy as np

from stes.runtime import Bools, Client, Floats, Ints


class Links(NamedTuple):
    """The edges of a follow graph, as three parallel arrays sorted by leader.

    `leaders` and `followers` are int32 instance numbers, and `strengths` are between 0 and 1.
    """

    leaders: Ints
    followers: Ints
    strengths: Floats

    def take(self, rows: Bools | Ints | slice) -> "Links":
        """Select links by a Boolean mask or by their positions."""
        return Links(self.leaders[rows], self.followers[rows], self.strengths[rows])

    def strongest_first(self) -> "Links":
        """Sort the links by falling strength, and then by leader and follower."""
        return self.take(np.lexsort([self.followers, self.leaders, -self.strengths]))


class Linker(Protocol):
    """An object that stores the instances' geometry and finds their links for any start times."""

    def links(self, start: Floats, client: Client = None) -> Links:
        """Find the links if each instance began at its time in `start` and kept its duration."""

    def between(self, leader_start: Floats, follower_start: Floats) -> Links:
        """Find the links if each instance began at one time as a leader, and another as a follower.

        The links are in no particular order, and may join an instance to itself.
        """
