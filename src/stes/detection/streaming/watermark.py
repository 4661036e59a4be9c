"""Which times a stream still takes, as they arrive."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stes.runtime import Bools, Floats

_LEAP_GAPS = 1000


@dataclass
class Watermark:
    """Turns away late times, and keeps one mistyped year from making all later times late."""

    delay: float
    """How many ticks behind the latest time a row may be."""
    least_leap: float
    """A time is doubtful if it leaps further than this, and than 1,000 of the shortest gaps."""
    latest: float = -math.inf
    shortest_gap: float = math.inf
    doubtful: float | None = None
    """A time far ahead. It stands if the next time follows it, and is dropped if not."""

    @property
    def horizon(self) -> float:
        """Nothing more is taken for times before this."""
        return self.latest - self.delay

    def admit(self, tick: float) -> tuple[bool, float | None]:
        """Whether to take a time, and a doubtful time that it shows to be a mistake."""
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
        """Which rows would stay if they came one by one in this order. Nothing is changed."""
        watermark = replace(self)
        firsts = np.flatnonzero(np.diff(ticks, prepend=np.nan) != 0)
        stays = np.ones(len(firsts), bool)
        for number, tick in enumerate(ticks[firsts].tolist()):
            stays[number], mistaken = watermark.admit(tick)
            if mistaken is not None and number:
                stays[number - 1] = False
        return np.repeat(stays, np.diff(firsts, append=len(ticks)))
