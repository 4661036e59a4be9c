"""`EventMatrix`: sites by regular time steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from stes.model.matrix import algebra, bits, export, storage
from stes.model.matrix.packed import PackedEvents
from stes.model.time import Duration
from stes.runtime import Array, InputError, PathLike, listing

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EventMatrix(PackedEvents):
    """Sites by regular time steps. A cell is an event (with a level), no event, or missing.

    Get one from `detect`, `from_array` or `load`. Matrices combine with `&`, `|`, `~` and `then`.
    A combined cell is missing only if a missing cell could have changed it.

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
        """Events from a site-by-time array: booleans, or levels with 0 for none, NaN for missing.

        `missing`, or the mask of a masked array, marks more cells as missing. Steps are numbered
        from 0, as are the sites unless `sites` names them. For dates, use `detect`.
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

    def to_table(self) -> pd.DataFrame:
        """The event table: a row for each run of event cells, site by site in time order.

        The columns are `type` (the matrix's name), `start` and `end`, an `id` that no other type,
        site or start shares, the site as `case` with its `lon` and `lat` or `x` and `y`, the run's
        length in `steps`, its `peak` (highest), `lowest` and `total` level, and `cut`: whether it
        touches a missing step or the record's edge, and so may have been longer. On a nominal
        scale, `label` is that of the first step.

        >>> EventMatrix.from_array([[0, 2.5, 1, 0, 4]]).to_table()
            type  start  end         id  case  steps  peak  lowest  total    cut
        0  event      1    3  event/0/1     0      2   2.5     1.0    3.5  False
        1  event      4    5  event/0/4     0      1   4.0     4.0    4.0   True
        """
        return export.run_table(self)

    def to_frame(self, *, drop_empty: bool = False) -> pd.DataFrame:
        """`to_array` with labels, a row per step and a column per site.

        `drop_empty` leaves out the steps and sites with no event, as Xu and Beard do.
        """
        return export.frame(self, drop_empty)

    def to_xarray(self) -> "xr.Dataset":
        """`event` (1, 0, or NaN for missing) and `level` (NaN but at events), site by time."""
        return export.dataset(self)

    def save(self, path: PathLike) -> None:
        """Write a NetCDF file, still packed, which `load` and the commands open."""
        storage.save_matrices([self], path)

    @classmethod
    def load(cls, path: PathLike, *, name: str | None = None) -> Self:
        """Open what `save` or `stes detect` wrote. `name` picks one of several types of event."""
        stored = {fields["name"]: fields for fields in storage.stored_fields(path)}
        if name not in stored and (name is not None or len(stored) > 1):
            raise InputError(f"{path} holds the events {listing(stored)}. Pick one with `name=`.")
        return cls(**stored[name or next(iter(stored))])

    def then(self, other: "EventMatrix", *, within: Duration) -> "EventMatrix":
        """The events of `other` that come after one of these, at the same site.

        They come at least 1 step later and at most `within`, in steps or as a duration. They keep
        their steps and levels.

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
        sites, steps = self.shape
        missing = self.coverage()["missing"].sum() / max(1, sites * steps)
        return (
            f"<EventMatrix {self.name!r}: {sites:,} sites by {steps:,} steps, "
            f"{self.offsets[-1]:,} event cells, {missing:.1%} missing>"
        )


def _numbers(a: Any) -> Array:
    try:
        cells = np.asarray(a)
        cells = cells if cells.dtype.kind in "biuf" else cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected an array of booleans or numbers: {error}") from None
    if cells.ndim != 2:
        raise InputError(f"Expected a 2-D array, site by time, but its shape is {cells.shape}.")
    return cells
