"""`TimeLine`, the relative time line on which an interval pattern arranges its events."""

from collections.abc import Iterable
from typing import Any, Self

import pandas as pd

from stes.rules.coded import part_text
from stes.runtime import InputError


class TimeLine:
    """A set of events on a relative time line, which keeps only the order of their times.

    The distinct begins and ends are sorted and numbered from 0. Two time lines are equal if their
    events have the same types and numbers.

    Parameters
    ----------
    events
        Each event as (type, begin, end), or (type, time) for an instant, in any times that can be
        compared. Identical events count once.

    Attributes
    ----------
    times
        The real time of each number.
    events
        The events as (type, begin, end) in those numbers, as in the results of `mine_patterns`.

    References
    ----------
    Pray and Ruiz (2005), "Mining Expressive Temporal Associations from Complex Data", MLDM (the
    algorithm Apriori Sets And Sequences).

    Examples
    --------
    >>> line = TimeLine([("rain", 10, 30), ("flood", 25, 60)])
    >>> line
    <TimeLine rain[0,2] flood[1,3]>
    >>> longer = line.add("alarm", 25).add("wind", 5, 10)
    >>> print(longer, longer.times)
    wind[0,1] rain[1,3] alarm[2,2] flood[2,4] (5, 10, 25, 30, 60)
    """

    def __init__(self, events: Iterable[tuple[Any, ...]] = ()) -> None:
        try:
            self._real = {_checked(*event) for event in events}
            self.times = tuple(sorted({time for _, *times in self._real for time in times}))
        except TypeError as error:
            raise InputError(
                f"Expected events as (type, begin, end), with one kind of time: {error}"
            ) from None
        number = {time: position for position, time in enumerate(self.times)}
        ordered = sorted((number[begin], number[end], name) for name, begin, end in self._real)
        self.events = tuple((name, begin, end) for begin, end, name in ordered)

    def add(self, type: str, begin: Any, end: Any = None) -> Self:
        """Return a new time line with one more event, on which all events are renumbered.

        Parameters
        ----------
        type
            The type of the new event.
        begin, end
            Its real times. Without `end`, it is an instant.

        Returns
        -------
        TimeLine
            The longer time line. This one is unchanged.
        """
        return self.__class__([*self._real, (type, begin, end)])

    def __len__(self) -> int:
        return len(self.events)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TimeLine) and self.events == other.events

    def __hash__(self) -> int:
        return hash(self.events)

    def __str__(self) -> str:
        return " ".join(part_text(*event) for event in self.events)

    def __repr__(self) -> str:
        return f"<TimeLine {self}>"


def _checked(name: Any, begin: Any, end: Any = None) -> tuple[str, Any, Any]:
    end = begin if pd.isna(end) else end
    if pd.isna(begin) or end < begin:
        raise InputError(
            f"An event needs a begin, and no end before it: {name} has {begin}, {end}."
        )
    return str(name), begin, end
