"""Kernels that transpose 512 packed rows into a panel: one 512-bit vector for each time step."""

import numpy as np

from stes.runtime import LANES, Array, Words, inlined, kernel, load, prefetch, store, unsigned

WIDTH = 64 * LANES
"""The number of column sites in a panel, which is the number of bits in one vector."""

_LOW_HALVES = np.array(
    [sum(1 << bit for bit in range(64) if not bit >> stage & 1) for stage in range(6)], np.uint64
)


@kernel
def transpose(columns: Words, first: int, last: int, panel: Words) -> None:
    """Write the bit transpose of words `first` to `last` of up to 512 packed rows into `panel`."""
    for word in range(first, last):
        base = (word - first) * WIDTH
        for place in range(64):
            # The processor cannot foresee 512 streams. In turns, fetch each one's next cache line.
            prefetch(columns, (word % LANES * 64 + place) * columns.shape[1] + word + LANES)
            for lane in range(LANES):
                site = unsigned(lane * 64 + place)
                bits = columns[site, unsigned(word)] if site < len(columns) else unsigned(0)
                panel[unsigned(base + place * LANES + lane)] = bits
        # Each lane is now a square of 64 by 64 bits. Swapping its corners at every scale turns it.
        _swap_corners(panel, base, 0)
        _swap_corners(panel, base, 3)


@inlined
def _swap_corners(panel: Words, base: int, scale: int) -> None:
    """Run three stages of a 64 by 64 bit transpose, from blocks of 2 ** `scale` bits upwards."""
    gap = LANES << scale
    for group in range(8):
        at = base + (group * LANES << 3 - scale)
        v0, v1 = _swap(load(panel, at), load(panel, at + gap), scale)
        v2, v3 = _swap(load(panel, at + 2 * gap), load(panel, at + 3 * gap), scale)
        v4, v5 = _swap(load(panel, at + 4 * gap), load(panel, at + 5 * gap), scale)
        v6, v7 = _swap(load(panel, at + 6 * gap), load(panel, at + 7 * gap), scale)
        (v0, v2), (v1, v3) = _swap(v0, v2, scale + 1), _swap(v1, v3, scale + 1)
        (v4, v6), (v5, v7) = _swap(v4, v6, scale + 1), _swap(v5, v7, scale + 1)
        (v0, v4), (v1, v5) = _swap(v0, v4, scale + 2), _swap(v1, v5, scale + 2)
        (v2, v6), (v3, v7) = _swap(v2, v6, scale + 2), _swap(v3, v7, scale + 2)
        vectors = v0, v1, v2, v3, v4, v5, v6, v7
        for place in range(8):
            store(panel, at + place * gap, vectors[place])


@inlined
def _swap(above: Array, below: Array, scale: int) -> tuple[Array, Array]:
    side = 1 << scale
    change = ((above >> side) ^ below) & _LOW_HALVES[scale]
    return above ^ (change << side), below ^ change
