"""This module holds the steps of `stes track`: reading, tracking and summarising."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import stes
from stes.analyze._track.options import RuleOptions, TrackOptions
from stes.analyze._track.result import TracksResult
from stes.analyze.core.declaration import files_of, given
from stes.analyze.core.result import Result
from stes.analyze.core.run import Run
from stes.analyze.options.detecting import DetectOptions
from stes.analyze.options.reading import AnyOptions
from stes.io import SUFFIXES, expand, is_netcdf
from stes.model.time import Clock
from stes.runtime import InputError, counted
from stes.tracking import lifetimes


def tracks(
    data: Any, rules: RuleOptions, tracking: TrackOptions, reading: AnyOptions, run: Run
) -> TracksResult:
    """Read a grid or reports, and return their tracks."""
    arguments, files = tracking.arguments(), files_of(data)
    is_grid = _holds_grid(files[0]) if files else not isinstance(data, pd.DataFrame)
    data = reading.series.read_grid(data) if given(rules) or is_grid else reading.events.read(data)
    when = DetectOptions(**vars(rules)).detect(data, run.client) if given(rules) else None
    table = stes.track(data, when, **arguments, client=run.client)
    for kind, slices in table.groupby("type", sort=False):
        run.say(f'"{kind}": {_summary(slices)}')
    units = {events.name: events.units for events in when or ()}
    finish = partial(_finished, run, table, data if is_grid else None, units)
    return TracksResult(**vars(run.events_result(table)), finish=finish)


def _finished(run: Run, slices: pd.DataFrame, grid: Any, units: dict[str, str]) -> Result:
    """Add the tables, a grid's mask and the report. `units` are those of each type's levels."""
    from stes.analyze._track.report import page

    summary = stes.track_summary(slices)
    run.table("slices.csv", slices)
    run.table("tracks.csv", summary)
    if grid is not None and len(slices):
        run.file("mask.nc", lambda path: stes.write_grid(stes.track_mask(slices, grid), path))
    return run.result(page(slices, summary, units, run.settings, is_grid=grid is not None))


def _holds_grid(path: Path) -> bool:
    """Tell whether a file, or those of a folder or pattern, are NetCDF or Zarr."""
    try:
        return all(map(is_netcdf, expand(path, SUFFIXES)))
    except InputError:
        return False


def _summary(slices: pd.DataFrame) -> str:
    clock, tracks = Clock.of(slices["start"]), slices.drop_duplicates("id")
    times = clock.ticks(slices["start"]), clock.ticks(slices["end"])
    longest = lifetimes(slices["id"].to_numpy(), *times).max()
    return (
        f"{counted(len(tracks), 'track')} in {counted(len(slices), 'slice')}, lasting up to "
        f"{clock.say(longest)}; {counted(tracks['split_from'].count(), 'split')} and "
        f"{counted(tracks['merged_into'].count(), 'merge')}."
    )
