"""The sweep through time that keeps each cell's sum of recent events, in several windows."""

from typing import NamedTuple

from stes.runtime import Floats, Ints, inlined, kernel, unsigned


class Sources(NamedTuple):
    """The events that are summed, in order of time."""

    times: Floats
    cells: Ints
    """For each event: its row, its column, and the profiles of its footprint along each."""
    channels: Ints
    """For each event, the first of the consecutive channels that its weights are added to."""
    weights: Floats
    profiles: Floats
    """Each row holds the shares of an event that go to its own cell and to those either side."""


@inlined
def _spread(sources: Sources, event: int, window: int, older: Floats) -> None:
    """Add an event's weights to the cells of its footprint that lie inside the grid."""
    width = sources.profiles.shape[1]
    south, west = sources.cells[event, 0] - width // 2, sources.cells[event, 1] - width // 2
    along, across = sources.cells[event, 2], sources.cells[event, 3]
    first, stop = max(-west, 0), min(width, older.shape[3] - west)
    for part in range(sources.weights.shape[1]):
        plane, weight = older[window, sources.channels[event] + part], sources.weights[event, part]
        for row in range(max(-south, 0), min(width, older.shape[2] - south)):
            line, share = plane[unsigned(south + row)], weight * sources.profiles[along, row]
            profile = sources.profiles[across]
            for column in range(first, stop):
                line[unsigned(west + column)] += share * profile[unsigned(column)]


@kernel
def sum_windows(
    sources: Sources,
    windows: Floats,
    older: Floats,
    heads: Ints,
    times: Floats,
    cells: Ints,
    slots: Ints,
    sums: Floats,
) -> None:
    """For each query, add the sources that precede it within each window to `sums[slot]`.

    A query is an entry of `times`, which must not fall, with a flat cell number and a slot.
    `windows` begins with 0. `older[window, channel, row, column]` sums the sources that are more
    than a window old, and `heads[window]` counts them, so a further call can go on from here.
    """
    _, channels, _, columns = older.shape
    for query in range(len(times)):
        for window in range(len(windows)):
            event = heads[window]
            while (
                event < len(sources.times) and times[query] - sources.times[event] > windows[window]
            ):
                _spread(sources, event, window, older)
                event += 1
            heads[window] = event
        y, x = divmod(cells[query], columns)
        slot = slots[query]
        for window in range(1, len(windows)):
            for channel in range(channels):
                recent = older[0, channel, y, x] - older[window, channel, y, x]
                sums[slot, window - 1, channel] += max(recent, 0.0)
