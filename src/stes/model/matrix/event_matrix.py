"""This module defines `EventMatrix`, the public class for events at sites in regular time steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from stes.model.matrix import algebra, bits, display, export, runs, storage
from stes.model.matrix.packed import only
from stes.model.matrix.selection import SelectableEvents
from stes.model.time import Duration
from stes.runtime import Array, InputError, PathLike, listing

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EventMatrix(SelectableEvents):
    """An event matrix records, for each site and regular time step, whether an event occurred.

    Each cell is an event, no event, or missing. An event has a level, such as the rainfall that
    exceeded a threshold. Get a matrix from `detect`, `from_array` or `load`, which set the
    parameters below. Matrices combine with `&`, `|`, `~` and `then`. A combined cell is missing
    only if a missing cell could have changed it.

    Parameters
    ----------
    event_bits
        The events, as a row of 64-bit words for each site. Step t is bit t % 64 of word t // 64.
    missing_bits
        The missing cells, in the same layout, or None if no cell is missing.
    levels
        Each event's level, site by site in time order, or None if every level is 1.
    site_table
        A row for each site, indexed by its id, with its coordinates and other attributes.
    edges
        The start of every time step, followed by the end of the last.
    name
        The name of the event type.
    scale
        The levels' scale of measurement: "ratio", "ordinal" or "nominal".
    classes
        On an ordinal or nominal scale, the labels of the levels 1, 2, and so on.
    units
        The units of the levels, such as "degC", or empty if they are unknown.
    season
        The months, from 1 to 12, that a seasonal record covers. Empty means the whole year.
    grid
        The raster whose cells the sites are, or None for stations.
    threshold, climatology
        The percentile that the levels were compared with, and the baseline's mean, by site and day
        of the year. They are None unless the rule has a percentile.

    Examples
    --------
    >>> events = EventMatrix.from_array([[0, 2.5, 1], [np.nan, 0, 0]])
    >>> events
    <EventMatrix 'event': 2 sites by 3 steps, 2 event cells, 16.7% missing>
    >>> events.to_array()
    array([[0. , 2.5, 1. ],
           [nan, 0. , 0. ]])
    """

    @classmethod
    def from_array(
        cls,
        a: Any,
        *,
        missing: Any = None,
        sites: Sequence[Any] | None = None,
        name: str = "event",
    ) -> Self:
        """Build an event matrix from a sites × time steps array.

        The time steps are numbered from 0. For data with dates, use `detect`.

        Parameters
        ----------
        a
            A 2-D array of booleans, or of event levels with 0 for no event and NaN for missing. The
            masked cells of a masked array are missing.
        missing
            A boolean array of the same shape that marks further cells as missing.
        sites
            A distinct id for each row. By default the sites are numbered from 0.
        name
            The name of the event type.

        Returns
        -------
        EventMatrix
            The events of the array.
        """
        cells = _numbers(a)
        ids = pd.RangeIndex(len(cells)) if sites is None else pd.Index(sites)
        if len(ids) != len(cells) or not ids.is_unique:
            raise InputError(f"`sites=` must be {len(cells)} distinct ids, one for each row.")
        if missing is not None and np.shape(missing) != cells.shape:
            raise InputError(f"`missing=` has shape {np.shape(missing)}, not {cells.shape}.")
        if np.ma.is_masked(a):
            missing = a.mask if missing is None else a.mask | missing
        mask = None if missing is None else np.asarray(missing, dtype=bool)

        levels = None
        if cells.dtype == bool:
            missing_bits = None if mask is None else bits.pack(mask)
            events = bits.pack(cells) if missing_bits is None else bits.pack(cells) & ~missing_bits
        else:
            cells = cells if mask is None else np.where(mask, np.nan, cells)
            events, missing_bits, levels = bits.pack_levels(cells)
        return cls(
            event_bits=events,
            missing_bits=missing_bits,
            levels=levels,
            site_table=pd.DataFrame(index=ids.rename("site")),
            edges=pd.RangeIndex(cells.shape[1] + 1, name="time"),
            name=name,
        )

    def onsets(self) -> Self:
        """Keep only the first time step of each run of consecutive event cells.

        Returns
        -------
        EventMatrix
            The onsets, with their own levels. Missing cells stay missing.

        Examples
        --------
        >>> EventMatrix.from_array([[0, 2, 3, 0, 4, np.nan]]).onsets().to_array()
        array([[ 0.,  2.,  0.,  0.,  4., nan]])
        """
        return only(self, runs.starts(self.event_bits))

    def to_table(self) -> pd.DataFrame:
        """Convert to an event table, with a row for each run of consecutive event cells at a site.

        Returns
        -------
        DataFrame
            The runs, site by site in time order. The columns are `type` (the matrix's name),
            `start` and `end`, an `id` made of the type, site and start, the site as `case` with its
            `lon` and `lat` or `x` and `y`, the run's length in `steps`, its `peak` (highest),
            `lowest` and `total` level, and `cut`: whether the run is censored, that is, touches a
            missing step or an end of the record. On a nominal scale, `label` is the class of the
            run's first step. Under a percentile, a step's intensity is its level minus the
            climatology: `peak_time` and `peak_intensity` are those of the largest in size, beside
            the `mean_intensity` and the `cumulative_intensity`, which is their sum.

        Examples
        --------
        >>> EventMatrix.from_array([[0, 2.5, 1, 0, 4]]).to_table()
            type  start  end         id  case  steps  peak  lowest  total    cut
        0  event      1    3  event/0/1     0      2   2.5     1.0    3.5  False
        1  event      4    5  event/0/4     0      1   4.0     4.0    4.0   True
        """
        return export.run_table(self)

    def to_frame(self, *, drop_empty: bool = False) -> pd.DataFrame:
        """Convert to a DataFrame with a row for each time step and a column for each site.

        Parameters
        ----------
        drop_empty
            Whether to leave out the time steps and sites with no event, as Xu and Beard do.

        Returns
        -------
        DataFrame
            The event levels, with 0 for no event and NaN for missing.
        """
        return export.frame(self, drop_empty)

    def to_xarray(self) -> "xr.Dataset":
        """Convert to an xarray Dataset with the dimensions `site` and `time`.

        Returns
        -------
        Dataset
            The variables `event` (1, 0, or NaN for missing) and `level` (NaN except at events).
        """
        return export.dataset(self)

    def thresholds(self) -> "xr.Dataset":
        """Return the percentile thresholds with which the events were detected.

        Returns
        -------
        Dataset
            The `threshold` of the whole baseline and its mean, the `climatology`. They are by
            `site`, or on the grid, and by `dayofyear` if they were taken in a window of days.
        """
        return export.thresholds(self)

    def to_grid(self, values: pd.Series | pd.DataFrame | None = None) -> Any:
        """Return a result for each site to the grid whose cells the sites are.

        Parameters
        ----------
        values
            A Series or DataFrame indexed by site, or a DataFrame with a column `site`. Text is
            coded as CF flags 1, 2, and so on. By default the events themselves are returned.

        Returns
        -------
        DataArray or Dataset
            A DataArray for a Series, or a Dataset with a variable for each column, on (lat, lon) or
            (y, x). Cells with no value are NaN. Without `values`, it has the variables of
            `to_xarray`, with time first. `stes.write_grid` writes it, and `stes.plot.grid_map`
            draws it.
        """
        return export.gridded(self, values)

    def save(self, path: PathLike) -> None:
        """Save the matrix as a bit-packed NetCDF file, which `load` and the commands can open.

        Parameters
        ----------
        path
            The file to write. An existing file is replaced only once the new one is complete.
        """
        storage.save_matrices([self], path)

    @classmethod
    def load(cls, path: PathLike, *, name: str | None = None) -> Self:
        """Load an event matrix from a file that `save` or `stes detect` wrote.

        Parameters
        ----------
        path
            The NetCDF file to read.
        name
            The event type to load. It is required if the file holds several.

        Returns
        -------
        EventMatrix
            The stored events.
        """
        stored = {fields["name"]: fields for fields in storage.stored_fields(path)}
        if name not in stored and (name is not None or len(stored) > 1):
            raise InputError(f"{path} holds the events {listing(stored)}. Pick one with `name=`.")
        return cls(**stored[name or next(iter(stored))])

    def then(self, other: "EventMatrix", *, within: Duration) -> "EventMatrix":
        """Select the events of `other` that follow an event of this matrix at the same site.

        Parameters
        ----------
        other
            The matrix of the later events.
        within
            The longest lag, as a number of time steps or a duration. The shortest is 1 step.

        Returns
        -------
        EventMatrix
            The selected events of `other`, at their own time steps and with their own levels.

        Examples
        --------
        >>> rain = EventMatrix.from_array([[1, 0, 0, 0, np.nan, 0]])
        >>> flood = EventMatrix.from_array([[5, 0, 7, 8, 0, 9]])
        >>> rain.then(flood, within=2).to_array()
        array([[ 0.,  0.,  7.,  0.,  0., nan]])
        """
        return algebra.then(self, other, within)

    def __and__(self, other: "EventMatrix") -> "EventMatrix":
        return algebra.both(self, other)

    def __or__(self, other: "EventMatrix") -> "EventMatrix":
        return algebra.either(self, other)

    def __invert__(self) -> "EventMatrix":
        return algebra.negation(self)

    def __repr__(self) -> str:
        return display.one_line(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def _numbers(a: Any) -> Array:
    try:
        cells = np.asarray(a)
        cells = cells if cells.dtype.kind in "biuf" else cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected an array of booleans or numbers: {error}") from None
    if cells.ndim != 2:
        raise InputError(f"Expected a 2-D array, site by time, but its shape is {cells.shape}.")
    return cells
