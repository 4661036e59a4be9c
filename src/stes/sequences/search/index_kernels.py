"""The participation index of sequences in up to 64 versions of a graph at once.

Each link has a mask, with a bit for each version that holds it. Marks are such masks on the
instances of one type. No loop over links has a branch, since none could be predicted.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stes.runtime import Floats, Ints, Words, kernel, subroutine

Members: TypeAlias = NDArray[np.uint32]
"""Instances, each numbered within its type. Being unsigned spares a test at each look-up."""

_EACH_BYTE = np.uint64(0x0101010101010101)


class Trail(NamedTuple):
    """For each step of a sequence, the links that a chain reaches from the first position."""

    reached: Ints
    """How many."""
    leaders: Members
    followers: Members
    masks: Words
    """(step, link), with two spare steps for going back."""
    marks: Words
    """(position, member), with a spare position. The first position is all marked."""
    lowest: Floats
    """(position, version): the forward index up to there."""
    fresh: Words
    counts: Ints
    """Scratch for counting."""


@subroutine
def _select(
    near: Members,
    far: Members,
    masks: Words,
    marks: Words,
    kept_near: Members,
    kept_far: Members,
    kept_masks: Words,
) -> int:
    """Copy the links whose near end is marked, in the versions in which it is, and count them."""
    kept = np.uint64(0)
    for link in range(len(masks)):
        source = near[link]
        mask = masks[link] & marks[source]
        kept_near[kept], kept_far[kept], kept_masks[kept] = source, far[link], mask
        kept += np.uint64(mask != 0)
    return int(np.int64(kept))


@subroutine
def _mark(members: Members, masks: Words, marks: Words, fresh: Words) -> None:
    """Add each mask to its member's marks. `fresh` gets the bits that were new there."""
    for link in range(len(members)):
        member, mask = members[link], masks[link]
        before = marks[member]
        marks[member] = before | mask
        fresh[link] = mask & ~before


@subroutine
def _unmark(members: Members, marks: Words) -> None:
    for link in range(len(members)):
        marks[members[link]] = 0


@subroutine
def _lower(index: Floats, fresh: Words, size: int, counts: Ints) -> float:
    """Lower each version's index to its share of `size` instances, and return the highest."""
    for version in range(len(index)):
        counts[version] = 0
    # One addition counts eight versions, a byte each, for as many links as a byte can count.
    for first in range(0, len(fresh), 240):
        some = fresh[first : first + 240]
        for bit in range(min(len(index), 8)):
            total = np.uint64(0)
            for link in range(len(some)):
                total += (some[link] >> np.uint64(bit)) & _EACH_BYTE
            for version in range(bit, len(index), 8):
                counts[version] += np.int64(total & np.uint64(255))
                total >>= np.uint64(8)
    highest = 0.0
    for version in range(len(index)):
        index[version] = min(index[version], counts[version] / size)
        highest = max(highest, index[version])
    return highest


@subroutine
def _go_forward(
    trail: Trail, step: int, leaders: Members, followers: Members, masks: Words, size: int
) -> float:
    """Replace a step of the trail, given all links between its two types."""
    kept_followers, kept_masks = trail.followers[step], trail.masks[step]
    marks, index = trail.marks[step + 1], trail.lowest[step + 1]
    _unmark(kept_followers[: trail.reached[step]], marks)
    kept = _select(
        leaders,
        followers,
        masks,
        trail.marks[step],
        trail.leaders[step],
        kept_followers,
        kept_masks,
    )
    trail.reached[step] = kept
    _mark(kept_followers[:kept], kept_masks, marks, trail.fresh)
    for version in range(len(index)):
        index[version] = trail.lowest[step, version]
    return _lower(index, trail.fresh[:kept], size, trail.counts)


@subroutine
def _go_back(trail: Trail, sequence: Ints, sizes: Ints, floor: float, index: Floats) -> None:
    """Lower the index to the shares of the instances from which a chain goes on to the end."""
    steps, marks = len(trail.reached), trail.marks[-1]
    leaders, masks = trail.leaders[steps - 1, : trail.reached[-1]], trail.masks[steps - 1]
    for step in range(steps - 1, -1, -1):
        _mark(leaders, masks, marks, trail.fresh)
        highest = _lower(index, trail.fresh[: len(leaders)], sizes[sequence[step]], trail.counts)
        if step == 0 or highest < floor:
            _unmark(leaders, marks)
            return
        spare = steps + step % 2
        kept = _select(
            trail.followers[step - 1],
            trail.leaders[step - 1],
            trail.masks[step - 1, : trail.reached[step - 1]],
            marks,
            trail.followers[spare],
            trail.leaders[spare],
            trail.masks[spare],
        )
        _unmark(leaders, marks)
        leaders, masks = trail.leaders[spare, :kept], trail.masks[spare]


@kernel
def participation(
    sequences: Ints,
    firsts: Ints,
    stops: Ints,
    leaders: Members,
    followers: Members,
    masks: Words,
    sizes: Ints,
    exact: bool,
    floor: float,
    trail: Trail,
    index: Floats,
) -> None:
    """Fill `index` (sequence, version) for distinct sequences of one length, best in sorted order.

    A step's links are those from `firsts[sequence, step]` to `stops[sequence, step]`. Steps that a
    sequence shares with the one before are not taken again. An index that is under `floor` in
    every version may be left too high, but still under it.
    """
    steps, highest = len(trail.reached), 0.0
    for row in range(len(sequences)):
        is_shared = row > 0 and sequences[row, 0] == sequences[row - 1, 0]
        for step in range(steps):
            follower = sequences[row, step + 1]
            is_shared = is_shared and follower == sequences[row - 1, step + 1]
            if not is_shared:
                is_dead = step > 0 and trail.reached[step - 1] == 0
                links = slice(firsts[row, step], 0 if is_dead else stops[row, step])
                highest = _go_forward(
                    trail, step, leaders[links], followers[links], masks[links], sizes[follower]
                )
        for version in range(index.shape[1]):
            index[row, version] = trail.lowest[steps, version]
        if exact and highest > 0 and highest >= floor:
            _go_back(trail, sequences[row], sizes, floor, index[row])


@kernel
def draw(masks: Words, versions: int, count: int, random: Generator) -> None:
    """Set each version's bit in `count` masks, drawn without replacement."""
    for version in range(versions):
        bit, missing = np.uint64(1) << np.uint64(version), count
        while missing:
            link = np.uint64(random.random() * len(masks))
            missing -= int(masks[link] & bit == 0)
            masks[link] |= bit
