"""Links as arrays, and what can make them."""

from typing import NamedTuple, Protocol

from stes.runtime import Client, Floats, Ints


class Links(NamedTuple):
    """Instance numbers (int32) in order of leader, and each link's strength."""

    leaders: Ints
    followers: Ints
    strengths: Floats


class Linker(Protocol):
    """Holds the instances' places, and links them for any start times."""

    def links(self, start: Floats, client: Client = None) -> Links:
        """The links if each instance began at its tick in `start`, keeping its duration."""
