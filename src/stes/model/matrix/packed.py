"""The bit-packed cells of an event matrix, with their sites and time steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from stes.model import ragged
from stes.model.matrix import bits
from stes.model.time import Duration, as_number, time_grid_of
from stes.runtime import Bools, Floats, InputError, Ints, Words, listing


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PackedEvents:
    """The data of an `EventMatrix`, and the ways to read its cells.

    Combining, exporting and storing are written against this class, and `EventMatrix` offers them
    as methods.
    """

    event_bits: Words
    """A row of packed words for each site (see `stes.model.matrix.bits`), set at its events."""
    missing_bits: Words | None = None
    """The same for missing cells, which are never events. None where nothing is missing."""
    levels: Floats | None = None
    """Each event's level, site by site in time order. None where every level is 1.

    NaN where a rule such as "a > 1 or b > 1" was met although its first variable was missing.
    """
    site_table: pd.DataFrame
    """A row for each site, indexed by its id: `lon` and `lat` or `x` and `y`, `name`, and so on."""
    edges: pd.Index
    """The start of every step, and then the end of the last."""
    name: str = "event"
    """What the events are, such as the rule that found them: their `type` in the event table."""
    scale: Literal["ratio", "ordinal", "nominal"] = "ratio"
    classes: tuple[str, ...] = ()
    """On an ordinal or nominal scale, the labels of the levels 1, 2, and so on."""

    def __post_init__(self) -> None:
        if self.missing_bits is not None and not self.missing_bits.any():
            object.__setattr__(self, "missing_bits", None)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of sites and of steps."""
        return len(self.site_table), len(self.edges) - 1

    @property
    def sites(self) -> pd.Index:
        """The sites' ids."""
        return self.site_table.index

    @property
    def time(self) -> pd.Index:
        """The start of each step."""
        return self.edges[:-1]

    @cached_property
    def offsets(self) -> Ints:
        """Where each site's events begin in `levels`, and then their total."""
        return ragged.bounds(bits.count(self.event_bits))

    def is_event(self, rows: slice | Ints = slice(None)) -> Bools:
        """A site-by-time array, true at events. `rows` picks sites by position."""
        return bits.unpack(self.event_bits[rows], self.shape[1])

    def is_missing(self, rows: slice | Ints = slice(None)) -> Bools:
        """A site-by-time array, true at missing cells. `rows` picks sites by position."""
        if self.missing_bits is None:
            return np.zeros((len(self.sites[rows]), self.shape[1]), bool)
        return bits.unpack(self.missing_bits[rows], self.shape[1])

    def to_array(self) -> Floats:
        """Levels, with 0 for no event and NaN for missing. `is_event` tells a level of 0 apart."""
        cells = np.where(self.is_missing(), np.nan, 0.0)
        cells[self.is_event()] = 1.0 if self.levels is None else self.levels
        return cells

    def coverage(self) -> pd.DataFrame:
        """For each site, the steps that are `observed`, `missing` and `events`."""
        missing = 0 if self.missing_bits is None else bits.count(self.missing_bits)
        counts = {"observed": self.shape[1] - missing, "missing": missing}
        return pd.DataFrame({**counts, "events": np.diff(self.offsets)}, index=self.sites)

    def select(self, sites: Sequence[Any] | pd.Index) -> Self:
        """Only these sites, in this order."""
        rows = self.sites.get_indexer(sites)
        if (rows < 0).any():
            raise InputError(f"There is no site {listing(pd.Index(sites)[rows < 0])}.")
        levels = None if self.levels is None else self.levels[ragged.take(self.offsets, rows)[0]]
        return replace(
            self,
            event_bits=self.event_bits[rows],
            missing_bits=None if self.missing_bits is None else self.missing_bits[rows],
            levels=levels,
            site_table=self.site_table.iloc[rows],
        )

    def steps(self, option: str, value: Duration) -> int:
        """An option given as a number of steps or as a duration, in steps. It may be negative."""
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
