"""The watermark of a stream, which decides whether an arriving time is accepted or too late."""

import math
from bisect import insort
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from stes.model.time import DAY, Clock, Duration
from stes.runtime import Bools, Floats

_LEAP_GAPS = 10
"""A time more than this many usual gaps ahead is a leap."""
_GAPS_KEPT = 9
_YEAR_FOLLOWERS = 3
"""A leap of a year is believed once this many times follow it. A shorter leap needs one."""


@dataclass
class Watermark:
    """A stream's progress in event time, which rejects rows that arrive too late.

    A time that leaps ahead is *suspect*. It advances the watermark only once further times follow
    it, and is dropped as mistyped if the earlier times go on instead. So a wrong year, month or day
    does not make the later rows late. Times are in ticks, the numbers of a `Clock`.
    """

    delay: float
    """The allowed lateness: how far, in ticks, a row may be behind the latest time."""
    has_dates: bool
    latest: float = -math.inf
    gaps: list[float] = field(default_factory=list)
    """The last few advances of `latest`, whose median is the usual gap."""
    suspects: list[float] = field(default_factory=list)
    """The suspect times, in ascending order."""
    streak: list[float] = field(default_factory=list)
    """The suspect times that have arrived since the last time that was not suspect."""

    @classmethod
    def of(cls, max_delay: Duration, clock: Clock) -> Self:
        """Create the watermark of a new stream, which accepts rows up to `max_delay` late."""
        return cls(clock.duration("max_delay", max_delay), not clock.numeric)

    @property
    def horizon(self) -> float:
        """The earliest time, in ticks, for which rows are still accepted."""
        return self.latest - self.delay

    @property
    def year(self) -> float:
        """The shortest leap, in ticks, that looks like a mistyped year."""
        return 300 * DAY if self.has_dates else math.inf

    @property
    def is_credible(self) -> bool:
        """Whether three times, or two that are close, show that the first is not mistyped."""
        return len(self.gaps) > 1 or (len(self.gaps) == 1 and self.gaps[0] <= self._first_leap)

    @property
    def _first_leap(self) -> float:
        return _LEAP_GAPS * (DAY if self.has_dates else 1)

    def admit(self, tick: float) -> tuple[bool, list[float]]:
        """Advance the watermark with an arriving time, and return whether to accept its row.

        Also return the suspect times that this one shows to be mistyped.
        """
        if tick in self.suspects or self._is_leap(tick):
            return True, self._suspect(tick)
        self.streak = []
        if tick < self.horizon - self._first_leap and not (self.is_credible or self.suspects):
            self._doubt_beginning(tick)
            if self.latest == -math.inf:
                self.latest = tick
        if tick <= self.latest:
            return tick >= self.horizon, []
        self._advance(tick)
        return True, self._drop_beyond(tick) if self.suspects else []

    def judge(self, ticks: Floats) -> tuple[Bools, Bools]:
        """Admit times in their order, and mark those that are late and those that are mistyped."""
        firsts = np.flatnonzero(np.diff(ticks, prepend=np.nan) != 0)
        late, mistyped = np.zeros((2, len(firsts)), bool)
        places = defaultdict(list)
        for place, tick in enumerate(ticks[firsts].tolist()):
            accepted, dropped = self.admit(tick)
            late[place] = not accepted
            places[tick].append(place)
            for wrong in dropped:
                mistyped[places.pop(wrong, [])] = True
        lengths = np.diff(firsts, append=len(ticks))
        return np.repeat(late, lengths), np.repeat(mistyped, lengths)

    def preview(self, ticks: Floats) -> Bools:
        """Return which of these times would be kept, in this order, without changing any state."""
        late, mistyped = deepcopy(self).judge(ticks)
        return ~late & ~mistyped

    def _is_leap(self, tick: float) -> bool:
        if not self.gaps:
            return False
        usual = sorted(self.gaps)[(len(self.gaps) - 1) // 2]
        return tick - self.latest - self.delay > min(_LEAP_GAPS * usual, max(self.year, 2 * usual))

    def _advance(self, tick: float) -> None:
        if self.latest > -math.inf:
            self.gaps = [*self.gaps[1 - _GAPS_KEPT :], tick - self.latest]
        self.latest = tick

    def _drop_beyond(self, tick: float) -> list[float]:
        """Drop and return the suspects that `tick` contradicts. Those already passed are true."""
        dropped = [suspect for suspect in self.suspects if suspect > tick + self.delay]
        self.suspects = [each for each in self.suspects if self.latest < each <= tick + self.delay]
        self.streak = [each for each in self.streak if each in self.suspects]
        return dropped

    def _suspect(self, tick: float) -> list[float]:
        """Note a suspect time, believe the first if enough follow it, and return the mistyped."""
        dropped = []
        if tick not in self.suspects:
            dropped = self._drop_beyond(tick)
            insort(self.suspects, tick)
        if tick not in self.streak:
            self.streak.append(tick)
        first, *others = self.suspects
        if len(self.streak) > (_YEAR_FOLLOWERS if first - self.latest >= self.year else 1):
            self.suspects, self.streak = [], []
            self._advance(first)
            for other in others:
                self.admit(other)
        return dropped

    def _doubt_beginning(self, tick: float) -> None:
        """Make suspects of the first one or two times, as far as they lie beyond `tick`."""
        times = [*(self.latest - gap for gap in self.gaps), self.latest]
        self.suspects = [each for each in times if each > tick + self.delay]
        self.latest, self.gaps = -math.inf if self.suspects == times else times[0], []
