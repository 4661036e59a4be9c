"""The figure and the NetCDF file that show a result for each site."""

from functools import partial

import pandas as pd

import stes
from stes import plot
from stes.analyze.core.run import Run
from stes.compare import Places
from stes.model.matrix import EventMatrix
from stes.report import Picture, picture


def site_picture(
    events: EventMatrix, values: pd.Series, label: str, caption: str, center: float | None = None
) -> Picture:
    """Show a value for each site as filled cells, as dots on a map, or else as a histogram.

    On a grid, `center` is the neutral value of a diverging colour scale.
    """
    if events.grid:
        return picture(caption, plot.grid_map, events.to_grid(values), label=label, center=center)
    if Places.of(events):
        return picture(caption, plot.site_map, values, events, label=label)
    return picture(caption, plot.site_histogram, values, label=label)


def add_grid_file(run: Run, name: str, events: EventMatrix, table: pd.DataFrame) -> None:
    """Add a NetCDF file of a table by site, if the sites are the cells of a grid."""
    if events.grid:
        run.file(name, partial(stes.write_grid, events.to_grid(table)))
