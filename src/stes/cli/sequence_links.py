"""The first step of `stes sequences`: from files to links."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stes.cli.reading import EventOptions
from stes.cli.sequence_options import PointOptions, RegionOptions
from stes.follow.graph import FollowGraph
from stes.follow.points import follow_points, is_uncertain
from stes.follow.regions import follow_regions
from stes.follow.storage import holds_graph
from stes.follow.worlds import Worlds
from stes.model.errors import InputError, listing
from stes.model.located import Located
from stes.model.table import clock_of
from stes.model.work import Client
from stes.sequences.expected import LinkedWorlds


def link(
    files: Sequence[Path],
    reading: EventOptions,
    points: PointOptions,
    regions: RegionOptions,
    worlds: int | None,
    seed: int,
    client: Client,
) -> FollowGraph | LinkedWorlds:
    """The saved graph, the graph of certain events, or the worlds of uncertain ones."""
    sampling = [] if worlds is None else ["worlds"]
    if any(map(holds_graph, files)):
        if len(files) > 1:
            raise InputError("A saved graph is linked already, so give it alone.")
        chosen = [name for name, value in vars(reading).items() if value]
        refuse([*points.given(), *regions.given(), *sampling, *chosen], "a saved graph")
        return FollowGraph.load(files[0])
    if regions.given():
        refuse([*points.given(), *sampling], f"links between regions ({_named(regions.given())})")
    table = reading.read(files)
    if regions.buffer is not None and regions.tail_validity is not None:
        return follow_regions(table, **regions.given(), client=client)
    if points.distance is None or points.within is None:
        raise InputError(_what_follows(table, [*points.given(), *regions.given()]))
    if worlds is None and not is_uncertain(table):
        return follow_points(table, **points.given(), client=client)
    refuse(points.given().keys() & {"max_links"}, "uncertain events")
    rows = Located.of(table, points.distance)
    possible = Worlds.of(rows, distance=points.distance, within=points.within)
    return LinkedWorlds.of(rows, possible.ensemble(worlds, seed), client)


def refuse(options: Collection[str], subject: str) -> None:
    """Stop at options that would have no effect."""
    if options:
        raise InputError(f"{_named(options)} cannot be used with {subject}.")


def _named(options: Collection[str]) -> str:
    return listing([f"`{name}=`" for name in options])


def _what_follows(table: pd.DataFrame, given: Collection[str]) -> str:
    """Ask for the pair of options that suits the table, in its own kind of units."""
    import shapely

    shapes = table["geometry"].to_numpy() if "geometry" in table else np.empty(0, object)
    in_degrees = len(shapes) and (np.abs(shapely.total_bounds(shapes)) <= [360, 90] * 2).all()
    has_unit = "lon" in table or getattr(table, "crs", None) or (in_degrees and "x" not in table)
    near = "10km" if has_unit else "10"
    soon = "5" if clock_of(table).numeric else "1h"
    points = f'For points, give both `distance="{near}"` and `within="{soon}"`'
    regions = f'For regions, give both `buffer="{near}"` and `tail_validity="{soon}"`'
    has_areas = (shapely.area(shapes) > 0).any()
    wants_regions = not {"distance", "within"} & set(given) and (has_areas or bool(given))
    first, second = (regions, points) if wants_regions else (points, regions)
    return (
        f"Say how near and how soon a follower must be. {first}, with values that suit your "
        f"question. {second}."
    )
