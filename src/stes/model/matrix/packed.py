"""This module holds the bit-packed cells of an event matrix, with their sites and time steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from stes.model import ragged
from stes.model.matrix import bits, runs
from stes.model.space import Grid
from stes.model.time import (
    Duration,
    as_number,
    days_of_year,
    in_season,
    time_grid_of,
)
from stes.runtime import Bools, Floats, InputError, Ints, Words


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PackedEvents:
    """This base class of `EventMatrix` holds its data, and the methods that read its cells.

    The modules that combine, export and store matrices depend only on this class, which avoids an
    import cycle. `EventMatrix` offers their functions as methods.
    """

    event_bits: Words
    """Each site has a packed row (see `stes.model.matrix.bits`) with its event steps set."""
    missing_bits: Words | None = None
    """These packed rows mark missing cells, which are never events. None means no gaps."""
    levels: Floats | None = None
    """This holds each event's level, site by site in time order, or is None if all are 1.

    A level is NaN if a rule such as "a > 1 or b > 1" was met while its first variable was missing.
    """
    site_table: pd.DataFrame
    """Each site has a row here, indexed by its id, with its coordinates and other attributes."""
    edges: pd.Index
    """The edges are the start of every time step, followed by the end of the last."""
    name: str = "event"
    """This names the event type, and becomes the `type` column of the event table."""
    scale: Literal["ratio", "ordinal", "nominal"] = "ratio"
    classes: tuple[str, ...] = ()
    """On an ordinal or nominal scale, these are the labels of the levels 1, 2, and so on."""
    units: str = ""
    """These are the units of the levels, such as "degC", or empty if they are unknown."""
    season: tuple[int, ...] = ()
    """A seasonal record covers only these months, from 1 to 12. Empty means the whole year.

    The cells of other months are set in `missing_bits`, but are not counted as gaps in the record.
    """
    grid: Grid | None = None
    """This is the raster whose cells the sites are, or None for stations."""
    threshold: Floats | None = None
    """This is the percentile that the levels were compared with, by site and day of the year.

    It has a single column if it is the same all year, and is None for other kinds of rule.
    """
    climatology: Floats | None = None
    """This is the mean of the baseline period, in the same layout as `threshold`."""

    def __post_init__(self) -> None:
        if self.missing_bits is not None and not self.missing_bits.any():
            object.__setattr__(self, "missing_bits", None)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape is the number of sites and the number of time steps."""
        return len(self.site_table), len(self.edges) - 1

    @property
    def sites(self) -> pd.Index:
        """This index holds the id of each site, in row order."""
        return self.site_table.index

    @property
    def time(self) -> pd.Index:
        """This index holds the start time of each time step."""
        return self.edges[:-1]

    @cached_property
    def offsets(self) -> Ints:
        """The levels of the events at site i are `levels[offsets[i]:offsets[i + 1]]`."""
        return ragged.bounds(bits.count(self.event_bits))

    @cached_property
    def in_season(self) -> Bools:
        """This array marks the time steps that lie in the record's season."""
        return in_season(self.time, self.season)

    @property
    def threshold_columns(self) -> Ints:
        """This array gives each time step's column in `threshold` and `climatology`."""
        varies = self.threshold is not None and self.threshold.shape[1] > 1
        return days_of_year(self.time)[0] if varies else np.zeros(self.shape[1], np.int64)

    @property
    def missing_share(self) -> float:
        """This is the share of the cells in the record's season that are missing."""
        cells = self.coverage().sum()
        return float(cells["missing"] / max(1, cells["missing"] + cells["observed"]))

    def threshold_tables(self) -> dict[str, Floats]:
        """Return the arrays `threshold` and `climatology`, of which the first must be there.

        Returns
        -------
        dict
            Each array, site by day of the year, under its name. `thresholds` gives them labelled.
        """
        if self.threshold is None:
            raise InputError(
                f'The events "{self.name}" hold no thresholds. They are kept where the rule '
                'compares its first variable with a percentile, unless `level="none"`.'
            )
        mean = {} if self.climatology is None else {"climatology": self.climatology}
        return {"threshold": self.threshold, **mean}

    def is_event(self, rows: slice | Ints = slice(None)) -> Bools:
        """Return a boolean array that marks the event cells.

        Parameters
        ----------
        rows
            The positions of the sites to include. By default all are included.

        Returns
        -------
        ndarray
            A sites × time steps array that is true at events.
        """
        return bits.unpack(self.event_bits[rows], self.shape[1])

    def is_missing(self, rows: slice | Ints = slice(None)) -> Bools:
        """Return a boolean array that marks the missing cells.

        Parameters
        ----------
        rows
            The positions of the sites to include. By default all are included.

        Returns
        -------
        ndarray
            A sites × time steps array that is true where there is no observation.
        """
        if self.missing_bits is None:
            return np.zeros((len(self.sites[rows]), self.shape[1]), bool)
        return bits.unpack(self.missing_bits[rows], self.shape[1])

    def to_array(self) -> Floats:
        """Convert to a dense array of event levels.

        Returns
        -------
        ndarray
            A sites × time steps array, with 0 for no event and NaN for missing. Use `is_event` to
            tell an event of level 0 from no event.
        """
        cells = np.where(self.is_missing(), np.nan, 0.0)
        cells[self.is_event()] = 1.0 if self.levels is None else self.levels
        return cells

    def coverage(self) -> pd.DataFrame:
        """Count the observed, missing and event time steps at each site.

        Returns
        -------
        DataFrame
            A row for each site, with the columns `observed`, `missing` and `events`. Steps
            outside a seasonal record's season are not counted as missing.
        """
        unobserved = 0 if self.missing_bits is None else bits.count(self.missing_bits)
        observed = self.shape[1] - unobserved
        counts = {"observed": observed, "missing": self.in_season.sum() - observed}
        return pd.DataFrame({**counts, "events": np.diff(self.offsets)}, index=self.sites)

    def steps(self, option: str, value: Duration) -> int:
        """Convert a duration to a whole number of this matrix's time steps.

        Parameters
        ----------
        option
            The name of the option that gave the duration, for use in error messages.
        value
            A number of steps, or a duration such as "3D". It may be negative.

        Returns
        -------
        int
            The number of time steps.
        """
        number = as_number(value)
        if number is None:
            backward = isinstance(value, str) and value.strip().startswith("-")
            length = time_grid_of(self.edges).count(
                option, str(value).strip()[1:] if backward else value
            )
            number = -length if backward else length
        if not float(number).is_integer():
            raise InputError(f"`{option}=` must be a whole number of steps, not {number:g}.")
        return int(number)


Matrix = TypeVar("Matrix", bound=PackedEvents)


def only(events: Matrix, chosen: Words) -> Matrix:
    """Return a copy of a matrix whose events are the cells set in the bit array `chosen`.

    If the matrix has levels, `chosen` must be a subset of its events.
    """
    levels = events.levels
    kept = None if levels is None else levels[runs.among(chosen, events.event_bits)]
    return replace(events, event_bits=chosen, levels=kept)
