"""The conversion of linked reports to *time slices*, each a track's shape during one interval.

Slices may be interpolated between consecutive reports, so that a region moves and grows smoothly.
"""

import numpy as np
import pandas as pd
import shapely

from stes.model import NEARLY
from stes.model.space import shifted, wrapped
from stes.model.time import Duration
from stes.runtime import Array, Floats, InputError, Ints, fits_in_memory
from stes.tracking.lineage import NONE, Lineage, lifetimes
from stes.tracking.reports.by_type import ByType, durations
from stes.tracking.reports.records import Reports

_BYTES_PER_SLICE, _BYTES_PER_CORNER = 1000, 100


def slices_of(
    reports: Reports,
    lineage: Lineage,
    *,
    min_duration: ByType[Duration],
    interpolate: ByType[Duration],
) -> pd.DataFrame:
    """Return the event table of linked reports, in which each lasts until its track's next one."""
    rows, start = reports.rows, reports.start
    following = _following(lineage.track, start)
    end = np.where(following == NONE, reports.end, start[following])
    least = durations("min_duration", min_duration, rows)[reports.types]
    kept = ~(lifetimes(lineage.track, start, end) < least * NEARLY)

    steps = durations("interpolate", interpolate, rows)[reports.types]
    if (steps == 0).any():
        raise InputError("`interpolate=` must be a time above 0.")
    # Reports that share a time are the parts of one region, and which part goes where is unknown.
    whole = (
        ~pd.DataFrame({"track": lineage.track, "start": start}).duplicated(keep=False).to_numpy()
    )
    moves = (following != NONE) & whole & whole[following] & ~np.isnan(steps)
    steps = np.where(moves, steps, 0)
    counts = np.where(moves, np.ceil((end - start) / np.where(moves, steps, 1) - 1e-9), 1) * kept
    corners = shapely.get_num_coordinates(reports.shapes)
    fits_in_memory(
        counts @ (_BYTES_PER_SLICE + _BYTES_PER_CORNER * corners),
        f"{counts.sum():,.0f} slices",
        "Give a longer `interpolate=`.",
    )

    report = np.repeat(np.arange(len(start)), counts.astype(np.int64))
    number = np.arange(len(report)) - np.searchsorted(report, report)
    is_last, between = number == counts[report] - 1, number > 0
    starts = start[report] + number * steps[report]
    shapes, origin = reports.shapes[report], report[between]
    way = (starts[between] - start[origin]) / (end - start)[origin]
    shapes[between] = _interpolated(reports, origin, following[origin], way)

    table = pd.DataFrame(reports.table[kept])
    if "report_id" not in table:  # Tracks that are tracked again keep the ids of their reports.
        table = table.rename(columns={"id": "report_id", "speed": "report_speed"})
    table = table.drop(columns=getattr(reports.table, "active_geometry_name", None) or [])
    table = table.assign(**lineage.columns(kept, 1)).iloc[(np.cumsum(kept) - 1)[report]]
    table = table.reset_index(drop=True).assign(
        start=rows.clock.times(starts),
        end=rows.clock.times(np.where(is_last, end[report], np.roll(starts, -1))),
        geometry=_in_range(shapes) if rows.space.lonlat else shapes,
    )
    return table if interpolate is None else table.assign(interpolated=between)


def _following(track: Ints, start: Floats) -> Ints:
    """Return, for each report, the next one of its track with a later start, or `NONE`."""
    order = np.argsort(track, kind="stable")
    moment = np.cumsum(
        (np.diff(track[order], prepend=NONE) != 0) | (np.diff(start[order], prepend=0) != 0)
    )
    following = np.empty_like(order)
    following[order] = np.append(order, NONE)[np.searchsorted(moment, moment, side="right")]
    return np.where(track[following] == track, following, NONE)


def _interpolated(reports: Reports, origin: Ints, goal: Ints, way: Floats) -> Array:
    """Interpolate shapes at the fractions `way` of the time from reports `origin` to `goal`.

    The outline of the report nearer in time is moved and scaled to the interpolated centroid and
    area.
    """
    middles, areas = shapely.centroid(reports.shapes), shapely.area(reports.shapes)
    centres = np.column_stack([shapely.get_x(middles), shapely.get_y(middles)])
    nearer, move = np.where(way <= 0.5, origin, goal), centres[goal] - centres[origin]
    if reports.rows.space.lonlat:
        move[:, 0] = wrapped(move[:, 0])
    centre = centres[origin] + way[:, None] * move
    area = areas[origin] + way * (areas[goal] - areas[origin])
    scale = np.sqrt(np.divide(area, areas[nearer], np.ones(len(way)), where=areas[nearer] > 0))
    points, of = shapely.get_coordinates(reports.shapes[nearer], return_index=True)
    points = centre[of] + scale[of, None] * (points - centres[nearer][of])
    if reports.rows.space.lonlat:
        points[:, 1] = points[:, 1].clip(-90, 90)
    return np.asarray(shapely.set_coordinates(reports.shapes[nearer], points))


def _in_range(shapes: Array) -> Array:
    """Shift shapes by 360 degrees where needed, to keep their longitudes within -360 to 360."""
    west, _, east, _ = shapely.bounds(shapes).T
    for beyond, degrees in (east > 360, -360), (west < -360, 360):
        shapes[beyond] = shifted(shapes[beyond], degrees)
    return shapes
