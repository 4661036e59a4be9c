"""The function `track`, which turns a grid or a table of reports into tracks of regions."""

from collections.abc import Collection
from typing import Any

import geopandas
import pandas as pd

from stes.model import checks
from stes.model.space import Distance
from stes.model.time import Duration
from stes.runtime import Client, InputError, warn
from stes.tracking.motion import speeds, with_centroids
from stes.tracking.reports.by_type import ByType
from stes.tracking.reports.links import AUTO, link_reports
from stes.tracking.reports.records import Reports
from stes.tracking.reports.slicing import slices_of

_FIRST_COLUMNS = ["id", "type", "start", "end", "split_from", "merged_into"]


def track(
    grid_or_table: Any,
    when: Any = None,
    *,
    min_overlap: float = 0,
    min_duration: ByType[Duration] = None,
    track_id: ByType[str | bool] = None,
    min_cells: int = 1,
    min_area: float = 0,
    diagonal: bool = False,
    lifetime: ByType[Duration] = None,
    max_gap: ByType[Duration] = AUTO,
    buffer: ByType[Distance] = None,
    separate: Collection[str] = (),
    interpolate: ByType[Duration] = None,
    client: Client = None,
) -> geopandas.GeoDataFrame:
    """Follow regions through time, and return them as the event table that `follow_regions` takes.

    A region continues the track of the earlier one that it overlaps most, if it is also that one's
    best successor. Otherwise it begins a track that has split from it. Likewise, a track whose
    best successor continues another track ends, and has merged into that one.

    For reports, `track_id`, `buffer` and the durations may be mappings by type, in which None
    stands for the other types: `{"AR": "4h", None: "1h"}`.

    Parameters
    ----------
    grid_or_table
        A grid, as an xarray Dataset or DataArray or an array by time, row and column. Or a table
        of reports, each with a `type`, a `start` and a shape.
    when
        On a grid, what a region's cells are: a rule, as for `detect`; rules by name, such as
        `{"wet": "> p90", "dry": "< p10"}`; or events that `detect` found on this grid with any of
        its options, alone or in a list. Without it the grid holds labels, such as tobac's: the
        cells of one step that share a whole number above 0 are a region.
    min_overlap
        The share of the smaller of two regions that they must have in common to be linked.
    min_duration
        The shortest track to keep, such as "3D". On a grid, a bare number counts steps.
    track_id
        The column that names each report's track, or "label" for a grid's labels. False links all
        by overlap. By default a column `id`, or the labels, are used if they recur as ids would.
    min_cells, min_area
        The smallest region of a grid, in cells and in km² (on a planar grid, its own unit).
    diagonal
        Whether cells that meet only at a corner are connected.
    lifetime
        How long a report with no end holds: by default, the usual time between those of its type.
    max_gap
        How long after a report's end the next may start. "auto" is as long again as the report
        holds, or any time for reports that have a track id. None is any time.
    buffer
        Link reports as if each had grown by this distance: for points, and small, fast regions.
    separate
        The types of which each report is a whole event, such as flares.
    interpolate
        Add a slice this often, such as "10min", between the reports of a track.
    client
        A Dask client, to find the regions and their overlaps on its cluster.

    Returns
    -------
    geopandas.GeoDataFrame
        A row for each time slice, in order of track and time: `id`, `type`, `start`, `end`, the ids
        that the track `split_from` and `merged_into`, the centroid as `centroid_lon` and
        `centroid_lat` (or `centroid_x` and `centroid_y`), its `speed` since the slice before, and
        `geometry`. Speeds are in km/h, or in a plane's own unit per hour or per unit of numeric
        time. A grid adds `cells`, `area`, and either `label` or the intensity: the `peak`, `lowest`
        and area-weighted `mean` level of the region's cells. Reports keep their columns, with `id`
        as `report_id` and `speed` as `report_speed`, and may be `interpolated`.

    Examples
    --------
    >>> import xarray as xr
    >>> rain = [[[5, 5, 5, 5]], [[5, 0, 5, 5]]]
    >>> grid = xr.DataArray(rain, {"time": [0, 1], "y": [0], "x": [0, 1, 2, 3]})
    >>> track(grid, {"wet": ">= 1"})[["id", "type", "start", "end", "split_from", "cells"]]
       id type  start  end  split_from  cells
    0   1  wet      0    1        <NA>      4
    1   1  wet      1    2        <NA>      2
    2   2  wet      1    2           1      1
    """
    linking: dict[str, Any] = {
        "min_overlap": checks.share("min_overlap", min_overlap),
        "track_id": track_id,
        "client": client,
    }
    separate = [separate] if isinstance(separate, str) else list(separate)
    if isinstance(grid_or_table, pd.DataFrame):
        cells = {"min_cells": min_cells != 1, "min_area": min_area != 0, "diagonal": diagonal}
        _refuse({"when": when is not None, **cells}, "grids", "a table of reports")
        reports = Reports.of(grid_or_table, lifetime, buffer)
        lineage = link_reports(reports, separate=separate, max_gap=max_gap, **linking)
        table = slices_of(reports, lineage, min_duration=min_duration, interpolate=interpolate)
        table, crs = with_centroids(table, reports.rows.space), reports.rows.crs
    else:
        # Only grids need xarray and Numba.
        from stes.tracking.grids.blocks import Criteria
        from stes.tracking.grids.tracks import track_grid

        unset = {"lifetime": lifetime, "buffer": buffer, "interpolate": interpolate}
        given = {name: value is not None for name, value in unset.items()}
        _refuse(
            {**given, "max_gap": max_gap != AUTO, "separate": bool(separate)}, "reports", "a grid"
        )
        criteria = Criteria.of(diagonal, min_cells, min_area)
        table, crs = track_grid(grid_or_table, when, criteria, min_duration=min_duration, **linking)
    if table.empty:
        warn("There is no track: no region was found, or none that is large and long enough.")
    table["speed"] = speeds(table)
    others = table.columns.difference([*_FIRST_COLUMNS, "geometry"], sort=False)
    table = table[[*_FIRST_COLUMNS, *others, "geometry"]].sort_values("id", kind="stable")
    table.attrs = {}
    return geopandas.GeoDataFrame(table.reset_index(drop=True), geometry="geometry", crs=crs)


def _refuse(given: dict[str, bool], purpose: str, found: str) -> None:
    for option in filter(given.get, given):
        raise InputError(f"`{option}=` is for {purpose}, but this is {found}.")
