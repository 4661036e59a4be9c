"""This module reads events and links them, which is the first step of `stes sequences`."""

import warnings
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from stes.analyze._sequences.options import PointOptions, RegionOptions
from stes.analyze.core.declaration import files_of, given, refuse
from stes.analyze.core.run import Run
from stes.analyze.options.reading import EventOptions
from stes.follow import (
    FollowGraph,
    Worlds,
    earlier_rows,
    follow_points,
    follow_regions,
    holds_graph,
    is_uncertain,
)
from stes.model.table import Located, clock_of
from stes.runtime import InputError, StesWarning, listing
from stes.sequences import LinkedWorlds

Linked: TypeAlias = FollowGraph | LinkedWorlds


def link(
    data: Any,
    reading: EventOptions,
    points: PointOptions,
    regions: RegionOptions,
    worlds: int | None,
    run: Run,
) -> Linked:
    """Return the follow graph of certain events, or the linked worlds of uncertain ones."""
    sampling = [] if worlds is None else ["worlds"]
    files, client = files_of(data), run.client
    if isinstance(data, FollowGraph) or any(map(holds_graph, files)):
        if len(files) > 1:
            raise InputError("A saved graph is linked already, so give it alone.")
        refuse([*given(points, regions, reading), *sampling], "a saved graph")
        return FollowGraph.load(files[0]) if files else data
    if given(regions):
        refuse(
            [*given(points), *sampling],
            f"links between regions ({listing([f'`{name}=`' for name in given(regions)])})",
        )
    table = reading.read(data)
    if regions.buffer is not None and regions.tail_validity is not None:
        return follow_regions(table, **given(regions), client=client)
    if points.distance is None or points.within is None:
        raise InputError(_what_follows(table, given(points, regions)))
    if worlds is None and not is_uncertain(table):
        return follow_points(table, **given(points), client=client)
    refuse(given(points).keys() & {"max_links"}, "uncertain events")
    return _linked_worlds(table, run)


def periods(linked: Linked, confirm_after: Any, run: Run) -> tuple[Linked, Linked]:
    """Link the events before `confirm_after` and the later ones, each period on its own."""
    rows = linked.instances.rows if isinstance(linked, FollowGraph) else linked.rows
    is_earlier = earlier_rows(rows, confirm_after)

    def relinked(table: pd.DataFrame) -> Linked:
        if isinstance(linked, LinkedWorlds):
            return _linked_worlds(table, run)
        follow: Any = follow_points if linked.kind == "points" else follow_regions
        graph: FollowGraph = follow(table, **linked.settings, client=run.client)
        return graph

    # Linking the whole table has already told of whatever is odd in it.
    with warnings.catch_warnings(action="ignore", category=StesWarning):
        return relinked(rows.table[is_earlier]), relinked(rows.table[~is_earlier])


def _linked_worlds(table: pd.DataFrame, run: Run) -> LinkedWorlds:
    distance, within, worlds = (run.settings[name] for name in ("distance", "within", "worlds"))
    rows = Located.of(table, distance)
    possible = Worlds.of(rows, distance=distance, within=within)
    return LinkedWorlds.of(rows, possible.ensemble(worlds, run.seed), run.client)


def _what_follows(table: pd.DataFrame, named: Collection[str]) -> str:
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
    wants_regions = not {"distance", "within"} & set(named) and (has_areas or bool(named))
    first, second = (regions, points) if wants_regions else (points, regions)
    return (
        f"Say how near and how soon a follower must be. {first}, with values that suit your "
        f"question. {second}."
    )
