"""This module declares the options of `stes graphs`."""

import dataclasses
from typing import Annotated, Any, Self

from stes.analyze.core.declaration import limit, option

DEFAULT_TOP = 200

_LINKS, _SEARCH, _FURTHER = "Links and microclusters", "Search", "Further files"
_CHANCE = "Test against chance"


@dataclasses.dataclass(frozen=True)
class LinkOptions:
    """These options say which events are linked, and which are merged into microclusters."""

    distance: Annotated[
        str | None,
        option(_LINKS, "DISTANCE", "A follower is at most this far, such as 5km. Else chosen."),
    ] = None
    within: Annotated[
        str | None,
        option(_LINKS, "DURATION", "It starts at most this much later, such as 1h. Else chosen."),
    ] = None
    merge_distance: Annotated[
        str | None, option(_LINKS, "DISTANCE", "Events of one type this near count as one...")
    ] = None
    merge_within: Annotated[
        str | None, option(_LINKS, "DURATION", "...if they are also this near in time.")
    ] = None
    merge_method: Annotated[str, option(_LINKS, "NAME", "greedy or dbscan.")] = "greedy"
    merge_min_points: Annotated[
        int, option(_LINKS, "N", "For dbscan, the least events around a core, itself included.")
    ] = 4


@dataclasses.dataclass(frozen=True)
class SearchOptions:
    """These options say which patterns are wanted."""

    support: Annotated[
        str,
        option(
            _SEARCH,
            "NAME",
            "component is a share of the event graphs; participation, for dense data, of events.",
        ),
    ] = "component"
    min_support: Annotated[
        float | None, option(_SEARCH, "SHARE", "Find every pattern with at least this support.")
    ] = None
    top: Annotated[
        int | None, option(_SEARCH, "K", f"Find the K best; {DEFAULT_TOP} without `min_support=`.")
    ] = None
    min_edges: Annotated[int, option(_SEARCH, "N", "The fewest edges of a pattern.")] = 0
    max_edges: Annotated[int | None, limit(_SEARCH, "The most")] = 4
    contain: Annotated[
        list[str] | None, option(_SEARCH, "TYPE", "Hold this type. Repeat it for all of several.")
    ] = None
    closed: Annotated[
        bool, option(_SEARCH, None, "Drop a pattern if a larger one scores the same.")
    ] = False
    worlds: Annotated[
        int | None,
        option(_SEARCH, "N", "Sample N worlds. By default exact where it can be, and else 200."),
    ] = None
    max_patterns: Annotated[int | None, limit(_SEARCH, "Refuse a search that finds more")] = (
        1_000_000
    )

    def with_default_top(self) -> Self:
        """Ask for the best few patterns, where neither a support nor a number is given."""
        is_open = self.min_support is None and self.top is None
        return dataclasses.replace(self, top=DEFAULT_TOP) if is_open else self


@dataclasses.dataclass(frozen=True)
class ChanceOptions:
    """These options say how the patterns are tested against chance."""

    surrogates: Annotated[
        int, option(_CHANCE, "N", "The number of time-shifted surrogates; 0 for no test.", min=0)
    ] = 999
    confirm_after: Annotated[
        str | Any | None,
        option(_CHANCE, "DATE", "Mine the events before this time, and test on the later ones."),
    ] = None


@dataclasses.dataclass(frozen=True)
class FurtherOptions:
    """These options ask for further files."""

    evidence: Annotated[
        int, option(_FURTHER, "K", "The events behind the K leading patterns with an edge.", min=0)
    ] = 0
    graphml: Annotated[bool, option(_FURTHER, None, "The patterns as GraphML.")] = False
    list_worlds: Annotated[bool, option(_FURTHER, None, "Every world of a small table.")] = False
