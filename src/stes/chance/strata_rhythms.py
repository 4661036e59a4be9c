"""What a null model must keep of the timing of events: rhythms, resolution and calendar."""

import numpy as np
import pandas as pd

from stes.model.time import DAY, Clock, TimeGrid, infer_time_grid
from stes.runtime import Floats, Ints

_LEAST_Z = 3.0
_MOST_CYCLES = 400
_PARTS = 4
"""The parts of each bin, such as the quarters of a weekday, whose rhythms may differ."""


def has_rhythm(times: Floats, period: float, bins: int, districts: Ints) -> bool:
    """Tell whether events favour the same part of a period, such as a weekday, cycle after cycle.

    Each cycle's profile over `bins` is compared with every other cycle's, so one burst of events
    is no rhythm. Each of the numbered `districts` may have a rhythm of its own.

    >>> days = np.arange(140.0)
    >>> weekdays, nowhere = days[days % 7 < 5], np.zeros(140, int)
    >>> has_rhythm(weekdays, 7, 7, nowhere[:100]), has_rhythm(days, 7, 7, nowhere)
    (True, False)
    """
    cycle, part = np.divmod((times / period * bins * _PARTS + 1e-6) // 1, bins * _PARTS)
    cycle = pd.factorize(cycle, sort=True)[0]
    shape = cycle.max() + 1, districts.max() + 1, bins, _PARTS
    kept = cycle % (stride := -(-shape[0] // _MOST_CYCLES)) == 0
    shape = -(-shape[0] // stride), *shape[1:]
    cells = (cycle // stride * shape[1] + districts) * bins * _PARTS + part.astype(np.int64)
    counts = np.bincount(cells[kept], minlength=np.prod(shape)).reshape(shape)
    waves = np.fft.rfft(np.sqrt(counts), axis=2)[:, :, 1:].round(9)
    waves = np.moveaxis(waves, 2, 0).reshape(bins // 2, shape[0], -1)
    # Without a rhythm, the phase between any two cycles is uniform.
    products = np.triu(waves @ waves.conj().swapaxes(1, 2), 1)
    return bool(products.real.sum() > _LEAST_Z * np.sqrt((np.abs(products) ** 2).sum() / 2))


def districts_of(places: Floats) -> Ints:
    """Number each point's cell in a three by three grid of quantiles, along the two widest axes."""
    districts = np.zeros(len(places), np.int64)
    for axis in np.argsort(np.ptp(places, axis=0))[-2:]:
        values = places[:, axis]
        districts = 3 * districts + np.quantile(values, [1 / 3, 2 / 3]).searchsorted(values)
    return districts


def resolution_of(times: Floats) -> float:
    """Return the longest step of which all differences are multiples, or 0 if there is none.

    >>> resolution_of(np.array([3.0, 9, 13])), resolution_of(np.array([0.25, 0.75, 1.75]))
    (2.0, 0.5)
    """
    offsets = times - times.min()
    for scale in (1, 1_000):
        scaled = offsets * scale
        if scaled.max() < 2**62 and np.abs(scaled - scaled.round()).max() < 1e-6:
            return float(np.gcd.reduce(scaled.round().astype(np.int64)) / scale)
    return 0.0


def year_of(clock: Clock) -> float:
    """Return the mean length of a year of the clock's calendar, in ticks."""
    days = {"360_day": 360, "noleap": 365, "365_day": 365, "all_leap": 366, "366_day": 366}
    return days.get(str(clock.calendar), 365.25) * DAY


def even_calendar(ticks: Floats, clock: Clock) -> tuple[Floats, Floats, bool] | None:
    """Match uneven calendar steps to even ones, so that a shift keeps dates and hours of the day.

    Months are uneven, and so are days where there is summer time. Returns the ticks at which the
    steps begin, the same on an even scale, and whether they are months. None if all are even.
    """
    if clock.numeric:
        return None
    distinct = np.unique(ticks)
    is_sparse = len(distinct) > 2 and np.diff(distinct).min() >= 27 * DAY
    grid = infer_time_grid(clock.times(distinct)) if is_sparse else None
    if grid is not None and grid.months:
        times = clock.times(distinct)
        numbers = grid.numbers(times)
        steps = np.arange(numbers[0], numbers[-1] + 2)
        knots = clock.ticks(grid.starts(steps))
        knots += distinct[0] - knots[0]
        knots[numbers - numbers[0]] = distinct
        return knots, steps * grid.size * year_of(clock) / 12, True
    if clock.zone in (None, "UTC"):
        return None
    days = TimeGrid.parse("step", "1D", clock.times(distinct[:1]))
    steps = np.arange((distinct[-1] - distinct[0]) // DAY + 400, dtype=np.int64)
    return clock.ticks(days.starts(steps)), steps * DAY, False
