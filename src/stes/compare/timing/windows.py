"""Local similarity: the similarity of sites within successive or moving windows of time."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stes.compare.engine import tiles
from stes.compare.engine.cells import Cells
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.request import Events, Weights, forward_steps, request
from stes.model.matrix import EventMatrix
from stes.model.time import Duration, TimeGrid, as_number, calendar_months, periods
from stes.runtime import Client, InputError, Ints, fits_in_memory

if TYPE_CHECKING:
    import xarray as xr


def local_similarity(
    events: Events,
    window: Duration,
    *,
    stride: Duration | None = None,
    measure: str = "binary",
    tolerance: Duration = 0,
    min_union: int = 1,
    weights: Weights = None,
    client: Client = None,
) -> "xr.DataArray":
    """Compute the similarity of every pair of sites within each window of time.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    window
        A number of steps, a duration ("30D"), or a calendar period in the events' own calendar:
        "YS" for years, "MS" for months, "QS-DEC" for seasons, "YS-OCT" for water years, "10YS" for
        decades. A last partial window is kept. The coordinate `steps` gives each one's length.
    stride
        The time from the start of one window to the start of the next, to make them overlap.
        Windows then go on until one reaches the end of the record.
    measure
        The similarity measure, as in `stes.similarity`. The default, "binary", is the Jaccard
        index.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    min_union
        The fewest steps with an event at either site that a pair needs to have a similarity.
    weights
        The weights of pooled variables, as a list or a dict. They are equal by default.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    A DataArray of similarities by `window` (its start time), `site` and `other`.

    References
    ----------
    Xu and Beard (2021), A Unifying Framework for Analysis of Spatial-Temporal Event Sequence
    Similarity and Its Applications, sections 2.3.1 (equation 8) and 2.3.2 (equations 11 and 12).

    Examples
    --------
    >>> from stes import EventMatrix
    >>> events = EventMatrix.from_array([[1, 1, 1, 0, 0], [1, 1, 1, 1, 0]])
    >>> local_similarity(events, 2).sel(site=0, other=1).to_series().to_dict()
    {0: 1.0, 2: 0.5, 4: nan}
    """
    import xarray as xr

    asked = request(
        events, measure=measure, tolerance=tolerance, min_union=min_union, weights=weights
    )
    comparison = asked.comparison
    times, starts, stops = window_spans(asked.rows, window, stride)
    fits_in_memory(
        8 * len(starts) * comparison.shape[0] ** 2,
        f"{len(starts):,} windows of {comparison.shape[0]:,} sites",
        "Give a longer `window=` or `stride=`, or choose fewer sites.",
    )
    out = tiles.assemble(
        partial(_blocks, comparison, starts, stops),
        comparison.shape,
        comparison.cost(),
        symmetric=True,
        client=client,
        layers=len(starts),
        layers_apart=True,
    )
    labels = {"window": times.rename("window"), **asked.labels}
    # Without `fastpath`, xarray imports dask.array, which takes longer than most comparisons.
    values = xr.Variable(tuple(labels), out, fastpath=True)
    steps = xr.Variable("window", stops - starts, fastpath=True)
    return xr.Dataset({"similarity": values}, {**labels, "steps": steps})["similarity"]


def _blocks(
    comparison: Comparison, starts: Ints, stops: Ints, tile: tiles.Tile
) -> list[tiles.Block]:
    inside = partial(Cells.between, start=int(starts[tile.layer]), stop=int(stops[tile.layer]))
    part = comparison.sites(tile.rows, tile.columns).map(inside, inside)
    return part.blocks(tiles.Tile(slice(None), slice(None)))


def window_spans(
    events: EventMatrix, window: Duration, stride: Duration | None
) -> tuple[pd.Index, Ints, Ints]:
    """Return each window's start time, its first step, and the step after its last."""
    steps = events.shape[1]
    if not steps:
        raise InputError("The events have no steps to cut into windows.")
    option, pace = ("window", window) if stride is None else ("stride", stride)
    if as_number(pace) is None:
        times, bounds = periods(events.time, pace, option)
    else:
        bounds = np.append(np.arange(0, steps, forward_steps(events, option, pace, 1)), steps)
        times = events.time[bounds[:-1]]
    starts = bounds[:-1]
    if stride is None:
        return times, starts, bounds[1:]
    if calendar := calendar_months(window):
        stops = _months_later(events.time, starts, calendar[0], stride)
    else:
        stops = np.minimum(starts + forward_steps(events, "window", window, 1), steps)
    kept = np.flatnonzero((starts < stops)[: np.searchsorted(stops, steps) + 1])
    return times[kept], starts[kept], stops[kept]


def _months_later(time: pd.Index, starts: Ints, months: int, stride: Duration) -> Ints:
    """Return the step that lies `months` calendar months after the start of each stride."""
    if not calendar_months(stride):
        raise InputError('A calendar `window=` needs a calendar stride, such as `stride="MS"`.')
    strides = TimeGrid.parse("stride", stride, time)
    ends = replace(strides, origin=strides.origin + months)
    return np.searchsorted(ends.numbers(time), strides.numbers(time[starts]))
