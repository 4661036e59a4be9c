"""This module selects some of an event matrix's sites, time steps or months."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from stes.model import ragged
from stes.model.matrix import bits, runs
from stes.model.matrix.packed import PackedEvents, only
from stes.model.time import Season, in_season, parse_season, period_steps
from stes.runtime import InputError, listing


class SelectableEvents(PackedEvents):
    """This base class of `EventMatrix` adds the methods that return a part of the matrix."""

    def select(self, sites: Sequence[Any] | pd.Index) -> Self:
        """Select a subset of the sites.

        Parameters
        ----------
        sites
            The ids of the sites to keep, in the order wanted.

        Returns
        -------
        EventMatrix
            A matrix with only those sites, over the same time steps.
        """
        rows = self.sites.get_indexer(sites)
        if (rows < 0).any():
            raise InputError(f"There is no site {listing(pd.Index(sites)[rows < 0])}.")
        return self.isel(site=rows)

    def sel(self, *, site: Any = None, time: Any = None, season: Season | None = None) -> Self:
        """Select sites by their ids, a period by its first and last time, or a season.

        Parameters
        ----------
        site
            One id or several, in the order wanted. By default all sites are kept.
        time
            A slice or pair such as `slice("1991", "2020")`, whose ends count in full, or one
            period such as "2003" or "2003-08". By default all time steps are kept.
        season
            Months such as "DJF" or [6, 7, 8]. The steps of other months stay, but are unobserved.
            Thresholds stay as they were detected.

        Returns
        -------
        EventMatrix
            A matrix with only those sites and time steps.
        """
        events = self if site is None else self.select(site if is_list_like(site) else [site])
        events = events if season is None else events._in_months(parse_season(season))
        if time is None:
            return events
        period = time if isinstance(time, slice) or is_list_like(time) else (time, time)
        return events.isel(time=period_steps("time", self.time, period))

    def isel(self, *, site: Any = None, time: slice | None = None) -> Self:
        """Select sites and consecutive time steps by their positions.

        Parameters
        ----------
        site
            A position, a slice, an array of positions or a boolean mask. By default all sites.
        time
            A slice of consecutive steps. By default all time steps are kept.

        Returns
        -------
        EventMatrix
            A matrix with only those sites and time steps.
        """
        events = self if site is None else self._at_rows(site)
        return events if time is None else events._at_steps(time)

    def _in_months(self, months: tuple[int, ...]) -> Self:
        inside = in_season(self.time, months) & self.in_season
        if not inside.any():
            raise InputError(f'The events "{self.name}" have no time step in `season=`.')
        kept, outside = bits.pack(inside[None]), bits.pack(~inside[None])
        missing = np.zeros_like(self.event_bits) if self.missing_bits is None else self.missing_bits
        season = tuple(month for month in months if month in (self.season or months))
        return replace(
            only(self, self.event_bits & kept), missing_bits=missing | outside, season=season
        )

    def _at_rows(self, positions: Any) -> Self:
        try:
            rows = np.atleast_1d(np.arange(self.shape[0])[positions])
        except IndexError as error:
            raise InputError(f"`site=` must be positions among the sites: {error}.") from None
        by_site = ("event_bits", "missing_bits", "threshold", "climatology")
        arrays = {name: array[rows] for name in by_site if (array := vars(self)[name]) is not None}
        if self.levels is not None:
            arrays["levels"] = self.levels[ragged.take(self.offsets, rows)[0]]
        return replace(self, site_table=self.site_table.iloc[rows], **arrays)

    def _at_steps(self, steps: slice) -> Self:
        kept = range(self.shape[1])[steps] if isinstance(steps, slice) else range(0)
        if not kept or kept.step != 1:
            raise InputError(
                f"`time=` must be a slice of consecutive steps among the {self.shape[1]:,}, "
                f"not {steps!r}."
            )
        first, stop, missing = kept.start, kept.stop, self.missing_bits
        inside = only(self, self.event_bits & runs.span(first, stop, self.shape[1]))
        return replace(
            inside,
            event_bits=bits.between(self.event_bits, first, stop),
            missing_bits=None if missing is None else bits.between(missing, first, stop),
            edges=self.edges[first : stop + 1],
        )
