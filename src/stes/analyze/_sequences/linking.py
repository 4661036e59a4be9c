"""This module reads events and links them, which is the first step of `stes sequences`."""

import warnings
from typing import Any, TypeAlias

import pandas as pd

from stes.analyze._scales.choice import Scale, chosen_scale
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
from stes.model.table import Located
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
) -> tuple[Linked, Scale | None]:
    """Return the follow graph of certain events, or the linked worlds of uncertain ones.

    If the scale of the links was taken from the data, that choice is returned too.
    """
    sampling = [] if worlds is None else ["worlds"]
    files, client = files_of(data), run.client
    if isinstance(data, FollowGraph) or any(map(holds_graph, files)):
        if len(files) > 1:
            raise InputError("A saved graph is linked already, so give it alone.")
        refuse([*given(points, regions, reading), *sampling], "a saved graph")
        return FollowGraph.load(files[0]) if files else data, None
    if given(regions):
        refuse(
            [*given(points), *sampling],
            f"links between regions ({listing([f'`{name}=`' for name in given(regions)])})",
        )
    table = reading.read(data)
    if given(regions):
        if regions.buffer is None or regions.tail_validity is None:
            raise InputError(
                "To link regions, give both `buffer=`, such as 10km, and `tail_validity=`, "
                "such as 1h."
            )
        return follow_regions(table, **given(regions), client=client), None
    scale = None
    if points.distance is None or points.within is None:
        scale = chosen_scale(table, points.distance, points.within, run)
    if worlds is None and not is_uncertain(table):
        reach = {name: run.settings[name] for name in ("distance", "within")}
        return follow_points(table, **given(points) | reach, client=client), scale
    refuse(given(points).keys() & {"max_links"}, "uncertain events")
    return _linked_worlds(table, run), scale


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
