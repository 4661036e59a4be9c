"""`stes graphs`: which cascades recur, when place and time are uncertain?"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from stes.cli.groups import option
from stes.cli.job import Output, Scheduler, Seed, job
from stes.cli.reading import EventOptions

_LINKS, _SEARCH, _FURTHER = "Links and microclusters", "Search", "Further files"
_DEFAULT_TOP = 200


@dataclasses.dataclass(frozen=True)
class LinkOptions:
    """What makes a world's event graphs."""

    distance: Annotated[
        str, option(_LINKS, "DISTANCE", "A follower is at most this far, such as 5km.")
    ]
    within: Annotated[
        str, option(_LINKS, "DURATION", "It starts at most this much later, such as 1h.")
    ]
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
    """Which patterns are wanted."""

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
        int | None, option(_SEARCH, "K", f"Find the K best; {_DEFAULT_TOP} without --min-support.")
    ] = None
    min_edges: Annotated[int, option(_SEARCH, "N", "The fewest edges of a pattern.")] = 0
    max_edges: Annotated[int, option(_SEARCH, "N", "The most; 0 for no bound.", min=0)] = 4
    contain: Annotated[
        list[str] | None, option(_SEARCH, "TYPE", "Hold this type. Repeat it for all of several.")
    ] = None
    closed: Annotated[
        bool, option(_SEARCH, None, "Drop a pattern if a larger one scores the same.", "--closed")
    ] = False
    worlds: Annotated[
        int | None,
        option(_SEARCH, "N", "Sample N worlds. By default exact where it can be, and else 200."),
    ] = None
    max_patterns: Annotated[
        int, option(_SEARCH, "N", "Refuse a search that finds more; 0 for no limit.", min=0)
    ] = 1_000_000


@dataclasses.dataclass(frozen=True)
class FurtherOptions:
    """What else to write."""

    evidence: Annotated[
        int, option(_FURTHER, "K", "The events behind the K best patterns with an edge.", min=0)
    ] = 0
    graphml: Annotated[bool, option(_FURTHER, None, "The patterns as GraphML.", "--graphml")] = (
        False
    )
    list_worlds: Annotated[
        bool, option(_FURTHER, None, "Every world of a small table.", "--list-worlds")
    ] = False


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Event tables.")],
    links: LinkOptions,
    search: SearchOptions,
    further: FurtherOptions,
    reading: EventOptions,
    output: Output = Path("stes-graphs"),
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Mine the cascades that recur among uncertain events: patterns and a report.

    For example: stes graphs quakes.csv --distance 5km --within 1h --min-support 0.01 -o out
    """
    from stes.cli.graph_steps import Study

    if search.min_support is None and search.top is None:
        search = dataclasses.replace(search, top=_DEFAULT_TOP)
    settings = vars(links) | vars(search) | vars(further) | vars(reading) | {"seed": seed}
    with job("graphs", files, output, **settings, scheduler=scheduler) as run:
        page = Study(reading.read(files), links, search, seed, run).page(further)
        run.report(page)
