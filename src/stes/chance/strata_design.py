"""The choice of a shift unit and a stratum length, for the case-crossover design of `Strata`."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stes.chance.strata_rhythms import has_rhythm, resolution_of, year_of
from stes.model.time import DAY, Clock
from stes.runtime import Floats, Ints

FEWEST_SLOTS = 4
"""A stratum holds at least this many shift units, where the record is long enough."""

_STRATUM = 28 * DAY
_SEASON = 92 * DAY
_SHORT_RECORD = 20 * DAY
_SLOTS_WITHOUT_CALENDAR = 12
_NUMERIC_RHYTHMS = {168.0: 7, 24.0: 8, 7.0: 7}
"""The periods that plain numbers have if they count hours or days, each with its bins."""


@dataclass(frozen=True)
class Design:
    """The length by which events are shifted, and how many such lengths make a stratum."""

    unit: float
    slots: int
    finest: float
    """Every shift must be a multiple of this, even in a short record. 0 allows any."""
    resolution: float
    rhythm: str
    """The rhythm that was found and is kept, in words, or nothing."""
    fewest_slots: int = FEWEST_SLOTS

    @classmethod
    def of(
        cls, times: Floats, clock: Clock, reach: float, span: float, districts: Ints, monthly: bool
    ) -> "Design":
        """Choose the design for records `span` long, in which an effect lasts for `reach`.

        The unit is at least `reach`, so that a shift undoes the effect.
        """
        resolution = resolution_of(times)
        reach = min(reach, span) or span / 365 or 1.0

        def repeats(period: float, bins: int) -> bool:
            is_possible = resolution < period <= float(np.ptp(times)) / 2
            return is_possible and has_rhythm(times, period, bins, districts)

        def design(step: float, slots: float, rhythm: str = "") -> "Design":
            unit = step * max(math.ceil(reach / step - 1e-9), 1) if step else reach
            slots = max(FEWEST_SLOTS, round(slots or _STRATUM / unit))
            return cls(unit, slots, step if rhythm else resolution, resolution, rhythm)

        if clock.numeric:
            period = next((p for p, bins in _NUMERIC_RHYTHMS.items() if repeats(p, bins)), None)
            if period is None:
                return design(resolution, _SLOTS_WITHOUT_CALENDAR)
            slots = min(_SLOTS_WITHOUT_CALENDAR * reach / period, _SLOTS_WITHOUT_CALENDAR)
            return design(period, slots, f"rhythm of period {period:g}")
        weekly = not monthly and repeats(7 * DAY, 7)
        year = year_of(clock)
        if (monthly or FEWEST_SLOTS * reach > _SEASON) and span >= 3 * year and repeats(year, 12):
            step = 7 * DAY if weekly else max(resolution, DAY)
            return design(step * round(year / step), FEWEST_SLOTS, "seasons")
        if weekly:
            return design(7 * DAY, 0, "weekly rhythm")
        if resolution >= DAY:
            return design(resolution, 0)
        if repeats(DAY, 8):
            return design(DAY, 0, "daily rhythm")
        if span >= _SHORT_RECORD:
            return design(DAY, 0)
        return design(resolution, _SLOTS_WITHOUT_CALENDAR)

    def halved(self) -> Self:
        """Return the design with the same strata, and half the unit if `finest` allows."""
        unit = (
            self.finest * math.ceil(self.unit / 2 / self.finest) if self.finest else self.unit / 2
        )
        slots, fewest = (
            round(count * self.unit / unit) for count in (self.slots, self.fewest_slots)
        )
        return replace(self, unit=unit, slots=slots, fewest_slots=fewest)

    def units(self, lengths: Floats) -> Floats:
        """Return the shift unit of each record. One that is too short for `unit` gets a finer."""
        finer = lengths / (2 * FEWEST_SLOTS)
        if self.finest:
            finer = self.finest * np.maximum(finer // self.finest, 1)
        return np.where(lengths >= FEWEST_SLOTS * self.unit, self.unit, finer)
