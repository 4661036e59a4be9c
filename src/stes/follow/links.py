"""The array form of a follow graph's links, and the interface of the classes that find them."""

from typing import NamedTuple, Protocol

from stes.runtime import Client, Floats, Ints


class Links(NamedTuple):
    """The edges of a follow graph, as three parallel arrays sorted by leader.

    `leaders` and `followers` are int32 instance numbers, and `strengths` are between 0 and 1.
    """

    leaders: Ints
    followers: Ints
    strengths: Floats


class Linker(Protocol):
    """An object that stores the instances' geometry and finds their links for any start times."""

    def links(self, start: Floats, client: Client = None) -> Links:
        """Find the links if each instance began at its time in `start` and kept its duration."""
