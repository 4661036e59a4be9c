"""This module declares the options of `stes sequences`."""

import dataclasses
from typing import Annotated, Any

from stes.analyze.core.declaration import limit, option

_POINTS, _REGIONS = "Links between points", "Links between regions"
_SEARCH, _FURTHER = "Search", "Trials, chance and evidence"


@dataclasses.dataclass(frozen=True)
class PointOptions:
    """These options link point events, as in `follow_points`."""

    distance: Annotated[
        str | None,
        option(
            _POINTS,
            "DISTANCE",
            "A follower is at most this far, such as 30km. By default from the data.",
        ),
    ] = None
    within: Annotated[
        str | None,
        option(
            _POINTS,
            "DURATION",
            "It starts at most this much later, such as 1h. By default from the data.",
        ),
    ] = None
    max_links: Annotated[
        int | None, option(_POINTS, "N", "Refuse more links than this. By default, 200 million.")
    ] = None


@dataclasses.dataclass(frozen=True)
class RegionOptions:
    """These options link evolving regions, as in `follow_regions`."""

    buffer: Annotated[
        str | None, option(_REGIONS, "DISTANCE", "Grow each region by this, such as 10km.")
    ] = None
    tail_validity: Annotated[
        str | None, option(_REGIONS, "DURATION", "A leader's tail stays this long, such as 4h.")
    ] = None
    head: Annotated[
        float | None, option(_REGIONS, "SHARE", "The head's share of a life. By default, 0.2.")
    ] = None
    tail: Annotated[
        float | None, option(_REGIONS, "SHARE", "The tail's share of a life. By default, 0.5.")
    ] = None
    head_validity: Annotated[
        str | None, option(_REGIONS, "DURATION", "A follower's head comes this much early.")
    ] = None
    measure: Annotated[
        str | None, option(_REGIONS, "NAME", "A link's strength: j* (default), j, omax or omin.")
    ] = None


@dataclasses.dataclass(frozen=True)
class WorldOptions:
    """This option applies only to events whose place or time is uncertain."""

    worlds: Annotated[
        int | None,
        option(
            _POINTS,
            "N",
            "Sample this many worlds of uncertain events. By default 200, or all if few.",
        ),
    ] = None


@dataclasses.dataclass(frozen=True)
class StrengthOptions:
    """These options say which links are strong enough to count."""

    min_strength: Annotated[
        float | None, option(_REGIONS, "SHARE", "Use only links at least this strong.")
    ] = None
    strongest: Annotated[
        float | None, option(_REGIONS, "SHARE", "Use only this share of the links, the strongest.")
    ] = None


@dataclasses.dataclass(frozen=True)
class SearchOptions:
    """Every sequence miner takes these options."""

    min_participation: Annotated[
        float | None, option(_SEARCH, "SHARE", "Find every sequence with at least this index.")
    ] = None
    top: Annotated[int | None, option(_SEARCH, "K", "Find the K best sequences.")] = None
    max_length: Annotated[int | None, limit(_SEARCH, "The most types")] = 4
    participation: Annotated[
        str,
        option(
            _SEARCH,
            "NAME",
            "exact counts complete chains; forward, any that are reached.",
        ),
    ] = "exact"
    start_with: Annotated[
        list[str] | None,
        option(_SEARCH, "TYPE", "Start with this type. Repeat it for any of several."),
    ] = None
    end_with: Annotated[
        list[str] | None,
        option(_SEARCH, "TYPE", "End with this type. Repeat it for any of several."),
    ] = None
    contain: Annotated[
        list[str] | None, option(_SEARCH, "TYPE", "Hold this type. Repeat it for all of several.")
    ] = None
    closed: Annotated[
        bool, option(_SEARCH, None, "Drop a sequence if a longer one scores the same.")
    ] = False
    max_sequences: Annotated[int | None, limit(_SEARCH, "Refuse a search that would hold more")] = (
        2_000_000
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "participation", self.participation.lower())


@dataclasses.dataclass(frozen=True)
class TrialOptions:
    """These options thin the links at random, as in `resample_sequences`."""

    trials: Annotated[
        int | None,
        option(
            _FURTHER, "N", "Thin the links this often. By default 100, if there is no threshold."
        ),
    ] = None
    ratio: Annotated[
        float | None, option(_FURTHER, "SHARE", "The links that a trial keeps. By default, 0.1.")
    ] = None


@dataclasses.dataclass(frozen=True)
class FurtherOptions:
    """These options set the test against chance, and ask for further files."""

    surrogates: Annotated[
        int | None,
        option(
            _FURTHER,
            "N",
            "Shift the events in time this often, to tell what chance gives. By default 999; 0 "
            "for no test.",
            min=0,
        ),
    ] = None
    confirm_after: Annotated[
        str | Any | None,
        option(_FURTHER, "DATE", "Search the events before this time, and test on the later ones."),
    ] = None
    links: Annotated[
        bool, option(_FURTHER, None, "Write links.csv even if there are over a million links.")
    ] = False
    chains: Annotated[
        list[str] | None,
        option(
            _FURTHER,
            "SEQUENCE",
            'Write the chains behind "Hail -> Tornado", or with a number those behind the best so '
            "many, as a table and for GIS. Repeatable.",
        ),
    ] = None
    max_chains: Annotated[
        int | None, option(_FURTHER, "N", "The most for each sequence. By default, 10,000.", min=1)
    ] = None
    save_graph: Annotated[
        bool,
        option(_FURTHER, None, "Write graph.parquet, to give in place of FILES."),
    ] = False
