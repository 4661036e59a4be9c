"""The test of sequences of three or more types, which must beat their own shorter parts.

One position is shifted at a time, and the chains are counted. So the event at each position must
add to what the others give, and a bystander cannot ride on a real link. Where a type recurs, one
cluster can supply several positions, so the chains must outnumber those of all positions together.
"""

from collections.abc import Iterator

import numpy as np

from stes.chance import less_residual_season, surrogate_totals, westfall_young
from stes.follow import ShiftedLinks
from stes.model import ragged
from stes.runtime import (
    Bools,
    Client,
    Floats,
    Ints,
    fits_in_memory,
    parallel_map,
    slices,
    stable_order,
)
from stes.sequences.inference.chain_kernels import chains_by_stratum
from stes.sequences.inference.copies import links_with_copies, moved_at, steps_of, with_copies
from stes.sequences.search.versions import Layer, Population


def longer_tests(shifted: ShiftedLinks, sequences: Ints, shifts: Ints, client: Client) -> Floats:
    """Return p and q, by (sequence, p or q), of some sequences of one length.

    `shifts` is from `drawn_shifts`. Each is the largest over the sequence's positions.
    """
    table = chain_table(shifted, sequences, client)
    recurs = (np.diff(np.sort(sequences, axis=1), axis=1) == 0).any(axis=1)
    together = table[recurs].sum(axis=1, keepdims=True)
    together[..., 0] = table[recurs, :1, :, 0]
    # One unit away, a copy only mirrors its own cluster. Those two shifts repeat their neighbours.
    strata = np.flatnonzero(shifted.strata.slots >= 4)
    if len(strata):
        together[:, :, strata, 1] = together[:, :, strata, 2]
        together[:, :, strata, shifted.strata.slots[strata] - 1] = together[:, :, strata, 0]
    table[recurs] = together
    table = table.reshape(-1, *table.shape[2:])

    def chunks() -> Iterator[Floats]:
        for rows in slices(len(table), 1 + 2_000_000 // len(shifts)):
            yield less_residual_season(surrogate_totals(table[rows], shifts))

    return np.column_stack(
        [v.reshape(sequences.shape).max(axis=1) for v in westfall_young(chunks())]
    )


def chain_table(shifted: ShiftedLinks, sequences: Ints, client: Client = None) -> Floats:
    """Count chains by (sequence, position that is moved, its stratum, shift)."""
    strata = shifted.strata
    fits_in_memory(
        20.0 * sequences.size * len(strata) * strata.width,
        f"The test of {len(sequences):,} sequences of {sequences.shape[1]} types",
        "Lower `max_length=`, or read fewer types.",
    )
    shared = (
        shifted,
        with_copies(shifted),
        sequences,
        steps_of([sequences], len(shifted.type_names)),
    )
    label = f"Testing sequences of {sequences.shape[1]}"
    return np.stack(
        [*parallel_map(_chains, range(strata.width), *shared, label=label, client=client)], axis=-1
    )


def _chains(
    shift: int, shifted: ShiftedLinks, population: Population, sequences: Ints, steps: Bools
) -> Floats:
    layer = Layer.of(population, links_with_copies(shifted, shift, steps), None, 1)
    types, length = len(steps), sequences.shape[1]
    strata, offsets = shifted.stratum[stable_order(shifted.types)], ragged.bounds(population.sizes)
    ways = np.zeros((length, population.sizes.max()))
    ways[[0, -1]] = 1
    counts = np.zeros((length, len(sequences), len(shifted.strata)))
    for position in range(length):
        firsts, stops = layer.blocks(moved_at(sequences, position, types), 2 * types)
        members = position, offsets[sequences[:, position]], strata
        chains_by_stratum(
            firsts, stops, layer.leaders, layer.followers, *members, ways, counts[position]
        )
    return counts.swapaxes(0, 1)
