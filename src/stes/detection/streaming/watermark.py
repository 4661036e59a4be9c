"""The watermark of a stream, which decides whether an arriving time is accepted or too late."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stes.runtime import Bools, Floats

_LEAP_GAPS = 1000


@dataclass
class Watermark:
    """A stream's progress in event time, which rejects rows that arrive too late.

    A time far in the future advances the watermark only once the next time confirms it, so that one
    mistyped year does not make all later rows late. Times are in ticks, the numbers of a `Clock`.
    """

    delay: float
    """The allowed lateness: how far, in ticks, a row may be behind the latest time."""
    least_leap: float
    """A forward jump is suspect if it exceeds both this and 1,000 times the shortest gap."""
    latest: float = -math.inf
    shortest_gap: float = math.inf
    doubtful: float | None = None
    """A suspect time far ahead, which is kept only if the next time is later still."""

    @property
    def horizon(self) -> float:
        """The earliest time, in ticks, for which rows are still accepted."""
        return self.latest - self.delay

    def admit(self, tick: float) -> tuple[bool, float | None]:
        """Advance the watermark with an arriving time, and return whether to accept its row.

        Also return an earlier suspect time that this one shows to be mistyped, or else None.
        """
        leap = max(self.least_leap, _LEAP_GAPS * self.shortest_gap)
        if tick == self.doubtful:
            return True, None
        mistaken, self.doubtful = self.doubtful, None
        if tick - self.latest > leap:
            if mistaken is None or tick < mistaken:
                self.doubtful = tick
                return True, mistaken
            mistaken = None
        if tick > self.latest:
            self.shortest_gap = min(self.shortest_gap, tick - self.latest)
            self.latest = tick
        return tick >= self.horizon, mistaken

    def preview(self, ticks: Floats) -> Bools:
        """Return which of these times would be kept, in this order, without changing any state."""
        watermark = replace(self)
        firsts = np.flatnonzero(np.diff(ticks, prepend=np.nan) != 0)
        stays = np.ones(len(firsts), bool)
        for number, tick in enumerate(ticks[firsts].tolist()):
            stays[number], mistaken = watermark.admit(tick)
            if mistaken is not None and number:
                stays[number - 1] = False
        return np.repeat(stays, np.diff(firsts, append=len(ticks)))
