"""Where does each region go? A grid, or separate reports, into tracks of evolving regions."""

from typing import Any

from stes.analyze._track.options import RuleOptions, TrackOptions
from stes.analyze._track.result import TracksResult
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import Execution
from stes.analyze.core.run import running
from stes.analyze.options.reading import AnyOptions


@spelled_out
def track(
    data: Any, rules: RuleOptions, tracking: TrackOptions, reading: AnyOptions, execution: Execution
) -> TracksResult:
    """Follow the regions of a grid, or reports of regions, through time.

    Parameters
    ----------
    data
        A grid, as NetCDF or Zarr files or an xarray object. Or reports of regions, as files or an
        event table.

    Returns
    -------
    A `TracksResult`, whose `table` has a row for each time slice of each track. Its `tables` are
    those `slices`, and `tracks`, with a row for each track.
    """
    from stes.analyze._track.steps import tracks

    with running("track", data, rules, tracking, reading, execution) as run:
        return tracks(data, rules, tracking, reading, run)
