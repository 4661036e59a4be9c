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
    LimitError,
    counted,
    fits_in_memory,
    listing,
    parallel_map,
    slices,
    threads,
    warn,
)
from stes.tracking.lineage import NONE, Lineage
from stes.tracking.reports.by_type import ByType, by_type
from stes.tracking.reports.records import Reports

AUTO = "auto"

_REPORTS_PER_TASK = 512
_PAIRS_PER_QUERY, _BYTES_PER_PAIR = 1_000_000, 60
_MOST_RIVALS, _FEW_PAIRS = 50, 50_000
"""A task is refused if it must intersect more pairs than both: for each report, and in all."""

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
    """Return a column for each overlap in one task: the earlier report, the later, and the area.

    A report is linked to the nearest in time that it overlaps, so most farther ones are not tried.
    """
    numbers, shapes, start, reach = task
    turns = (0, -360, 360) if lonlat else (0,)
    moved = np.concatenate([shifted(shapes[: len(reach)], degrees) for degrees in turns])
    copy, other = _candidates(moved, shapes, start, reach)
    one, sizes = copy % len(reach), shapely.area(shapes)

    def overlaps(tried: Bools) -> Floats:
        if (count := int(tried.sum())) > max(_MOST_RIVALS * len(shapes), _FEW_PAIRS):
            raise LimitError(
                f"{len(shapes):,} reports of one type make {count:,} pairs that may overlap, too "
                "many to tell which continues which. Give a smaller `buffer=`, a `track_id=`, or "
                "`separate=` if each is a whole event."
            )
        earlier, later = one[tried], other[tried]
        shared = shapely.area(shapely.intersection(moved[copy[tried]], shapes[later]))
        least = max(min_overlap * NEARLY, 1e-12) * np.minimum(sizes[earlier], sizes[later])
        return np.stack([earlier, later, shared])[:, (shared >= least) & (shared > 0)]

    def as_near(own: Ints, partners: Ints) -> Bools:
        """Mark the candidates that, for either report, are as near in time as these pairs are."""
        soonest, latest = np.full(len(shapes), np.inf), np.full(len(shapes), -np.inf)
        np.minimum.at(soonest, own, start[partners])
        np.maximum.at(latest, partners, start[own])
        return np.asarray((start[other] <= soonest[one]) | (start[one] >= latest[other]))

    nearest = as_near(one, other)
    found = overlaps(nearest)
    found = np.hstack([found, overlaps(as_near(*found[:2].astype(np.int64)) & ~nearest)])
    found[:2] = numbers[found[:2].astype(np.int64)]
    return found


def _candidates(moved: Array, shapes: Array, start: Floats, reach: Floats) -> tuple[Ints, Ints]:
    """Return the pairs of a `moved` report and a later one in its reach whose bounds meet.

    `moved` holds one or several copies of the reports that have a `reach`.
    """
    tree, found = shapely.STRtree(shapes), []
    for span in slices(len(moved), max(1, _PAIRS_PER_QUERY // len(shapes))):
        copy, other = tree.query(moved[span])
        copy += span.start
        one = copy % len(reach)
        soon = (start[one] < start[other]) & (start[other] <= reach[one])
        found.append(np.stack([copy[soon], other[soon]]))
        count = sum(pairs.shape[1] for pairs in found)
        fits_in_memory(
            _BYTES_PER_PAIR * count * threads(),
            f"Comparing {count:,} pairs of reports at a time",
            "Give a shorter `max_gap=` or a smaller `buffer=`.",
        )
    copy, other = np.hstack(found)
    return copy, other
