"""The linking of reports into tracks, by their track ids or by spatial overlap with later ones."""

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import shapely

from stes.model import NEARLY, inclusive, label_components
from stes.model.space import shifted
from stes.model.table import instance_numbers
from stes.model.time import Duration
from stes.runtime import (
    Array,
    Bools,
    Client,
    Floats,
    InputError,
    Ints,
    counted,
    listing,
    parallel_map,
    slices,
    warn,
)
from stes.tracking.lineage import NONE, Lineage
from stes.tracking.reports.by_type import ByType, by_type
from stes.tracking.reports.records import Reports

AUTO = "auto"

_REPORTS_PER_TASK = 512

_Task: TypeAlias = tuple[Ints, Array, Floats, Floats]


def link_reports(
    reports: Reports,
    *,
    track_id: Any,
    separate: Collection[str],
    max_gap: ByType[Duration],
    min_overlap: float,
    client: Client,
) -> Lineage:
    """Link reports into tracks: by track id where they have one, and else by spatial overlap."""
    alone = by_type("separate", dict.fromkeys(separate, True), reports.rows, False)
    linked, ids = ~np.array(alone, bool)[reports.types], _ids(reports, track_id)
    reach = _reach(reports, max_gap, ids != NONE)
    pairs = _overlaps(reports, linked & (ids == NONE), reach, min_overlap, client)
    lineage = Lineage.of(len(ids), *pairs)

    named = np.flatnonzero(linked & (ids != NONE))
    named = named[np.argsort(ids[named], kind="stable")]
    earlier, later = named[:-1], named[1:]
    same = (ids[earlier] == ids[later]) & (reports.start[later] <= reach[earlier])
    joined = label_components(len(ids), lineage.track[earlier[same]], lineage.track[later[same]])
    return lineage._replace(track=joined[lineage.track])


def _ids(reports: Reports, track_id: Any) -> Ints:
    """Return an integer code for each report's track id, or `NONE` if it has none."""
    table, ids = reports.table, np.full(len(reports.table), NONE)
    # An `id` that never recurs names reports, not tracks.
    usual = "id" if pd.Index(instance_numbers(table)).has_duplicates else False
    for kind, column in enumerate(by_type("track_id", track_id, reports.rows)):
        name, of_type = usual if column is None else column, reports.types == kind
        if name is False:
            continue
        if name not in table:
            raise InputError(
                f"`track_id=` names {name}, but the columns are {listing(table.columns, 30)}."
            )
        codes = pd.factorize(table[name][of_type])[0]
        ids[of_type] = np.where(codes < 0, NONE, codes + kind * len(ids))
    return ids


def _reach(reports: Reports, max_gap: ByType[Duration], has_id: Bools) -> Floats:
    """Return, for each report, the latest time at which the next report of its track may start."""
    gaps = np.where(has_id, np.inf, reports.end - reports.start)
    for kind, gap in enumerate(by_type("max_gap", max_gap, reports.rows, AUTO)):
        if gap is None:
            gaps[reports.types == kind] = np.inf
        elif gap != AUTO:
            gaps[reports.types == kind] = reports.rows.clock.duration("max_gap", gap)
    reach = reports.end + gaps
    return reach + inclusive(0, np.abs(reports.end).max(initial=0))


def _overlaps(
    reports: Reports, chosen: Bools, reach: Floats, min_overlap: float, client: Client
) -> tuple[Ints, Ints]:
    """Return the overlapping pairs of reports, by increasing time lag and then decreasing area."""
    if flat := int((shapely.area(reports.buffered[chosen]) == 0).sum()):
        warn(
            f"{counted(flat, 'report')} of points or lines overlap nothing, and stay apart. "
            "To link them, give a `buffer=` or a `track_id=`."
        )
    start, tasks = reports.start, []
    for kind in np.unique(reports.types[chosen]):
        numbers = np.flatnonzero(chosen & (reports.types == kind))
        starts = start[numbers]
        for span in slices(len(numbers), _REPORTS_PER_TASK):
            own_reach = reach[numbers[span]]
            near = numbers[span.start : np.searchsorted(starts, own_reach.max(), side="right")]
            tasks.append((near, reports.buffered[near], start[near], own_reach))
    shared = reports.rows.space.lonlat, min_overlap
    found = parallel_map(_overlaps_of, tasks, *shared, label="Tracking", client=client)
    *pairs, areas = np.concatenate([np.empty((3, 0)), *found], axis=1)
    earlier, later = np.array(pairs, np.int64)
    order = np.lexsort([later, earlier, -areas, start[later] - start[earlier]])
    return earlier[order], later[order]


def _overlaps_of(task: _Task, lonlat: bool, min_overlap: float) -> Floats:
    """Return a column for each overlap in one task: the earlier report, the later, and the area."""
    numbers, shapes, start, reach = task
    tree, sizes, found = shapely.STRtree(shapes), shapely.area(shapes), []
    for degrees in (0, -360, 360) if lonlat else (0,):
        moved = shifted(shapes[: len(reach)], degrees)
        one, other = tree.query(moved)
        soon = (start[one] < start[other]) & (start[other] <= reach[one])
        one, other = one[soon], other[soon]
        shared = shapely.area(shapely.intersection(moved[one], shapes[other]))
        least = max(min_overlap * NEARLY, 1e-12) * np.minimum(sizes[one], sizes[other])
        enough = (shared >= least) & (shared > 0)
        found.append(np.stack([numbers[one], numbers[other], shared])[:, enough])
    return np.concatenate(found, axis=1)
