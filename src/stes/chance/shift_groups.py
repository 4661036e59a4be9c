"""Groups of events that take one shift, so that a count is tabulated for few groups and shifts.

A type that is tested against other types is shifted stratum by stratum, which keeps its clusters
whole. A type that is tested against itself is shifted incident by incident. Either may give very
many units. Letting distant ones share a shift keeps the test valid, and its table small.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stes.chance.multiple_testing import floor_of_p
from stes.chance.strata import Strata
from stes.chance.strata_totals import expected_total, less_residual_season, surrogate_totals
from stes.runtime import Floats, Ints, warn

_GROUPS = 40
"""There are at most this many groups among the strata that have equally many shifts."""


@dataclass(frozen=True)
class ShiftGroups:
    """Two ways to group events, with each group's shift in the data and in every surrogate."""

    by_stratum: Ints
    """Each event's group, where all the events of a stratum share one."""
    by_incident: Ints
    """Each event's group, where events at one time share one and those soon after do not."""
    slots: Ints
    """Each group's number of distinct shifts, the zero shift included."""
    shifts: Ints
    """The shifts by (data and then surrogates, group)."""

    @classmethod
    def of(cls, strata: Strata, surrogates: int, seed: int) -> Self:
        """Group the events of some strata, and draw the shifts. Warn if there are too few."""
        slots, size = np.unique(strata.slots, return_inverse=True)
        rank = np.argsort(np.argsort(size, kind="stable"))
        incident = np.unique(strata.start, return_inverse=True)[1]
        labels = np.stack([rank[strata.of_event], incident]) % _GROUPS
        keys, groups = np.unique(size[strata.of_event] * _GROUPS + labels, return_inverse=True)
        slots = slots[keys // _GROUPS]
        shifts = replace(strata, slots=slots).draw(surrogates, seed)
        distinct = round(2 ** min(np.log2(strata.slots).sum(), 40))
        if floor := floor_of_p(min(len(shifts), distinct) - 1, asked=surrogates):
            warn(floor)
        return cls(groups[0], groups[1], slots, shifts)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of one test's table: its groups by its shifts."""
        return len(self.slots), int(self.slots.max(initial=1))

    def compared(self, table: Floats) -> tuple[Floats, Floats, Floats]:
        """Compare the data with its surrogates, in a table of counts by (test, group, shift).

        Returns each test's observed count, its expected count, and its row for `westfall_young`.
        """
        totals = surrogate_totals(table, self.shifts)
        return totals[:, 0].copy(), expected_total(table, self.slots), less_residual_season(totals)
