"""The time-stratified case-crossover design: the null model for events that follow one another.

Time is cut into *strata* that are long beside the effect in question, and short beside a season.
A stratum consists of *slots*, each one shift unit long. A *shift* moves an event so many slots on,
circling back to the start of its stratum. The event keeps its place, its season and its time of
day, and its weekday if weekdays matter. A *surrogate* gives each stratum a random shift.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from stes.chance.strata_design import Design
from stes.chance.strata_records import cut_at_edges, cut_at_gaps, extents
from stes.chance.strata_rhythms import districts_of, even_calendar
from stes.model.time import Clock
from stes.runtime import Floats, Ints, fits_in_memory

_FEWEST_STRATA = 4
_FEWEST_TO_KEEP_UNIT, _FEWEST_TO_KEEP_WHOLE = 50, 1_000
"""With fewer distinct surrogates, the unit is halved, and strata are split by their phase."""
_MOST_HALVINGS = 2
_MOST_ALIKE = 256
"""In a long record, strata of one size that are this many apart count as one, and share a shift."""


@dataclass(frozen=True)
class Strata:
    """Events grouped into strata of time, within which surrogates shift them.

    >>> start = np.array([0.0, 1, 14, 15, 30, 31, 46, 47])
    >>> strata = Strata.of(start, Clock(), within=3)
    >>> strata.of_event, strata.slots
    (array([0, 0, 0, 1, 2, 2, 3, 3]), array([5, 4, 4, 4]))
    >>> strata.moved(1)
    array([ 3.,  4.,  2., 18., 33., 34., 49., 50.])

    References
    ----------
    Janes, Sheppard and Lumley (2005). Case-crossover analyses of air pollution exposure data:
    referent selection strategies and their implications for bias. Epidemiology 16, 717-726.
    """

    start: Floats
    of_event: Ints
    """The number of each event's stratum. Strata without events have none."""
    slot: Ints
    """The slot of its stratum in which each event lies."""
    slots: Ints
    """Each stratum's number of distinct shifts, the zero shift included. With 1, it stays put."""
    units: Floats
    """Each stratum's shift unit, in clock ticks."""
    calendar: tuple[Floats, Floats] | None
    """Matching ticks on the real scale and on an even one, where months or days are uneven."""
    sentence: str
    """What was used, in words for a report."""
    reach: float = 0.0
    """How long the effect to test may last, in ticks: `within` and a usual event's duration."""

    @classmethod
    def of(
        cls,
        start: Floats,
        clock: Clock,
        *,
        within: float,
        durations: Floats | None = None,
        records: Ints | None = None,
        places: Floats | None = None,
        types: Ints | None = None,
    ) -> Self:
        """Choose strata and a shift unit that suit some events.

        Parameters
        ----------
        start
            The start of each event, of all types together, in clock ticks and in any order.
        clock
            The clock of those ticks.
        within
            The longest delay of the effect to test, in ticks. It may be infinite.
        durations
            The events' lengths in ticks, if the relation to test depends on them.
        records
            For events from separate records, such as cases, the number of each one's record. No
            event leaves the span of its record, nor moves into a gap in it.
        places
            The events' coordinates, by (event, axis), to find rhythms that differ by district.
        types
            The events' types as numbers. A stratum ends where a steady type or district starts or
            stops being recorded.

        Returns
        -------
        Strata
            The strata. Whatever is left at a record's end, less than one unit, stays put.
        """
        nothing = np.zeros(len(start), np.int64)
        if not len(start):
            return cls(start, nothing, nothing, nothing, start, None, "There were no events.")
        calendar = even_calendar(start, clock)
        times = start if calendar is None else np.interp(start, *calendar[:2]).round()
        record = nothing if records is None else pd.factorize(records, sort=True)[0]
        reach = within + (0.0 if durations is None else float(np.quantile(durations, 0.75)))
        span = float(np.median(extents(times, record, 0.0)[1][record]))
        districts = nothing if places is None else districts_of(places)
        design = Design.of(times, clock, reach, span, districts, bool(calendar and calendar[2]))

        if records is None:
            record = cut_at_edges(
                times, [districts] if types is None else [districts, types], design.unit
            )
        record = cut_at_gaps(times, record, max(design.finest, design.unit / 7))
        cutting = _Cutting.of(times, record, design)
        # A short record allows too few surrogates. Then it takes finer shifts, and where the unit
        # is long beside the effect, each day of the week, say, takes a shift of its own.
        for _ in range(_MOST_HALVINGS):
            if cutting.arrangements < _FEWEST_TO_KEEP_UNIT:
                cutting = _Cutting.of(times, record, design := design.halved())
        keys = cutting.keys
        if cutting.arrangements < _FEWEST_TO_KEEP_WHOLE:
            pieces = int(np.clip(design.unit // (4 * reach or np.inf), 1, 7))
            keys = keys * pieces + (cutting.phase * pieces).astype(np.int64)
        _, member, of_event = np.unique(keys, return_index=True, return_inverse=True)
        if records is None and len(member) > _MOST_ALIKE:
            alike = pd.Series(member).groupby([cutting.slots[member], cutting.units[member]])
            keys = (alike.ngroup() * _MOST_ALIKE + alike.cumcount() % _MOST_ALIKE).to_numpy()
            _, member, of_event = np.unique(keys[of_event], return_index=True, return_inverse=True)
        sizes = cutting.slots[member], cutting.units[member]
        strata = cls(start, of_event, cutting.slot, *sizes, calendar and calendar[:2], "", reach)
        return replace(strata, sentence=_sentence(strata, clock, design.rhythm))

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def width(self) -> int:
        """The most shifts of any stratum. The shifts from 0 to `width` - 1 cover all there are."""
        return int(self.slots.max(initial=1))

    @property
    def usual_slots(self) -> int:
        """The number of slots in the stratum of the median event."""
        return int(np.median(self.slots[self.of_event])) if len(self) else 1

    def moved(self, shift: int | Ints) -> Floats:
        """Return the events' starts after one shift for all, or a shift for each event.

        A shift counts modulo its stratum's slots. For one of `draw`'s surrogates, give
        `shifts[strata.of_event]`. An event keeps its duration, so move its end by as much.
        """
        steps = (self.slot + shift) % self.slots[self.of_event] - self.slot
        by = steps * self.units[self.of_event]
        if self.calendar is None:
            return np.asarray(self.start + by)
        real, even = self.calendar
        later = np.interp(np.interp(self.start, real, even) + by, even, real).round()
        return np.where(steps == 0, self.start, later)

    def draw(self, surrogates: int, seed: int | list[int]) -> Ints:
        """Draw a shift for each stratum, by (data and then surrogates, stratum).

        Row 0 is the data, with no shift. A surrogate may leave some strata unshifted, as a
        permutation test must. No two rows are alike, so there are fewer if the strata allow fewer.
        """
        fits_in_memory(
            30.0 * surrogates * (len(self) + 100),
            f"{surrogates:,} surrogates",
            "Lower `surrogates=`.",
        )
        random = np.random.default_rng(seed)
        if np.log2(self.slots).sum() > 40:
            shifts = random.integers(self.slots, size=(1 + surrogates, len(self)), dtype=np.int16)
            shifts[0] = 0
            return shifts
        others = math.prod(self.slots.tolist()) - 1
        numbers = np.append(0, 1 + random.choice(others, min(surrogates, others), replace=False))
        strides = np.cumprod(self.slots) // self.slots
        return np.asarray(numbers[:, None] // strides % self.slots, np.int16)


class _Cutting(NamedTuple):
    """For each event, a key of its stratum, its slot, and that stratum's slots and unit."""

    keys: Ints
    slot: Ints
    slots: Ints
    units: Floats
    phase: Floats
    """The share of its slot that had passed when the event began."""

    @classmethod
    def of(cls, times: Floats, record: Ints, design: Design) -> Self:
        """Cut each record into strata of nearly equal length."""
        first, lengths = extents(times, record, design.resolution)
        units = design.units(lengths)
        counts = np.floor(lengths / units + 1e-9).astype(np.int64)
        parts = np.minimum(counts // design.fewest_slots, _FEWEST_STRATA).clip(1)
        parts = np.maximum(parts, np.round(counts / design.slots).astype(np.int64))

        position = (times - first[record]) / units[record] + 1e-9
        slot, count, part = position.astype(np.int64), counts[record].clip(1), parts[record]
        stays = slot >= counts[record]
        number = np.where(stays, part, slot * part // count)
        begin, end = -(-number * count // part), -(-(number + 1) * count // part)
        keys = (np.cumsum(parts + 1) - parts - 1)[record] + number
        slots = np.where(stays, 1, end - begin)
        return cls(keys, np.where(stays, 0, slot - begin), slots, units[record], position % 1)

    @property
    def arrangements(self) -> float:
        """The number of distinct ways to shift the strata, up to a very large one."""
        slots = np.ones(self.keys.max() + 1)
        slots[self.keys] = self.slots
        return float(2 ** min(np.log2(slots).sum(), 60))


def _sentence(strata: Strata, clock: Clock, rhythm: str) -> str:
    usual = np.argsort(strata.slots * strata.units, kind="stable")
    events = np.bincount(strata.of_event)[usual].cumsum()
    middle = usual[events.searchsorted(events[-1] / 2)]
    unit, slots = strata.units[middle], strata.slots[middle]
    if strata.width == 1:
        return "The record is too short for events to be shifted in time."
    kept = f", which keeps the data’s {rhythm}" if rhythm else ""
    return (
        f"Events kept their places, and were shifted in time within strata of about "
        f"{clock.say(slots * unit)}, by multiples of {clock.say(unit)}{kept}."
    )
