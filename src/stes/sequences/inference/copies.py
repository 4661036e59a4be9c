"""A follow graph with a shifted copy of every event, so that one position of a sequence can move.

The copies have types of their own, numbered on from the real ones. To move a position is then only
to name the copied type there, and the usual search scores the result.
"""

import numpy as np

from stes.follow import Links, ShiftedLinks
from stes.runtime import Bools, Ints
from stes.sequences.search.versions import Population


def with_copies(shifted: ShiftedLinks) -> Population:
    """Group the events and their copies by type."""
    types = np.append(shifted.types, shifted.types + len(shifted.type_names))
    return Population.of(2 * shifted.type_names, types)


def links_with_copies(shifted: ShiftedLinks, shift: int, steps: Bools) -> Links:
    """Join the real links to those from and to the copies, for the pairs of types in `steps`."""
    moved, count, types = shifted.at(shift), len(shifted.types), shifted.types
    parts = (shifted.links, 0, 0), (moved.leader_moved, count, 0), (moved.follower_moved, 0, count)
    leaders, followers = [], []
    for links, leader_offset, follower_offset in parts:
        kept = steps.take(types.take(links.leaders) * len(steps) + types.take(links.followers))
        leaders.append(links.leaders[kept] + leader_offset)
        followers.append(links.followers[kept] + follower_offset)
    return Links(np.concatenate(leaders), np.concatenate(followers), np.empty(0))


def steps_of(levels: list[Ints], types: int) -> Bools:
    """Mark, by (leader type, follower type), the pairs that are a step of some sequence."""
    steps = np.zeros((types, types), bool)
    for sequences in levels:
        steps[sequences[:, :-1], sequences[:, 1:]] = True
    return steps


def moved_at(sequences: Ints, position: int, types: int) -> Ints:
    """Name the copied type at one position of some sequences."""
    moved = sequences.astype(np.int32)
    moved[:, position] += types
    return moved
