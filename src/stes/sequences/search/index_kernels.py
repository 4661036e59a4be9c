"""The participation index of sequences in up to 64 versions of a follow graph at once.

A *version* is one of several graphs on the same instances, such as a surrogate. A link's *mask*
has a bit for each version that contains it. An instance's *marks* have a bit for each version in
which a chain reaches it. A *step* joins two consecutive positions of a sequence.

A forward pass marks the instances that chains reach from the first position. A backward pass
keeps those from which a chain goes on to the last. No loop over links has a branch, since none
could be predicted.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stes.runtime import Floats, Ints, Words, kernel, subroutine

Members: TypeAlias = NDArray[np.uint32]
"""An array of instances, each numbered within its type. Unsigned indices are faster in Numba."""

_EACH_BYTE = np.uint64(0x0101010101010101)


class ForwardPass(NamedTuple):
    """The links and instances that chains reach from a sequence's first position.

    It is working memory, reused by consecutive sequences that share a prefix.
    """

    reached: Ints
    """The number of links that chains reach at each step."""
    leaders: Members
    followers: Members
    masks: Words
    """The reached links' masks, by (step, link), with two spare rows for the backward pass."""
    marks: Words
    """The versions in which each instance is reached, by (position, member).

    The first position is all marked, and a spare last row serves the backward pass.
    """
    lowest: Floats
    """The forward participation index of each prefix, by (position, version)."""
    fresh: Words
    """Scratch space for the versions in which each link is the first to reach its instance."""
    counts: Ints
    """Scratch space for the number of participating instances in each version."""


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
    """Copy the links whose `near` instance is marked, and return how many there are.

    A copied link's mask keeps only the versions in which that instance is marked.
    """
    kept = np.uint64(0)
    for link in range(len(masks)):
        source = near[link]
        mask = masks[link] & marks[source]
        kept_near[kept], kept_far[kept], kept_masks[kept] = source, far[link], mask
        kept += np.uint64(mask != 0)
    return int(np.int64(kept))


@subroutine
def _mark(members: Members, masks: Words, marks: Words, fresh: Words) -> None:
    """Set each link's mask bits in its instance's marks, and write the new bits to `fresh`."""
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
    """Cap each version's index at one position's participation ratio, and return the highest.

    The ratio is the number of that version's bits in `fresh`, over the type's `size` instances.
    """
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
def _forward_step(
    forward: ForwardPass, step: int, leaders: Members, followers: Members, masks: Words, size: int
) -> float:
    """Extend the chains by one step, given all the links between that step's two types.

    Returns the highest forward participation index of any version.
    """
    kept_followers, kept_masks = forward.followers[step], forward.masks[step]
    marks, index = forward.marks[step + 1], forward.lowest[step + 1]
    _unmark(kept_followers[: forward.reached[step]], marks)
    kept = _select(
        leaders,
        followers,
        masks,
        forward.marks[step],
        forward.leaders[step],
        kept_followers,
        kept_masks,
    )
    forward.reached[step] = kept
    _mark(kept_followers[:kept], kept_masks, marks, forward.fresh)
    for version in range(len(index)):
        index[version] = forward.lowest[step, version]
    return _lower(index, forward.fresh[:kept], size, forward.counts)


@subroutine
def _backward_pass(
    forward: ForwardPass, sequence: Ints, sizes: Ints, threshold: float, index: Floats
) -> None:
    """Turn the forward index into the exact one, by counting only instances in complete chains."""
    steps, marks = len(forward.reached), forward.marks[-1]
    leaders, masks = forward.leaders[steps - 1, : forward.reached[-1]], forward.masks[steps - 1]
    for step in range(steps - 1, -1, -1):
        _mark(leaders, masks, marks, forward.fresh)
        highest = _lower(
            index, forward.fresh[: len(leaders)], sizes[sequence[step]], forward.counts
        )
        if step == 0 or highest < threshold:
            _unmark(leaders, marks)
            return
        spare = steps + step % 2
        kept = _select(
            forward.followers[step - 1],
            forward.leaders[step - 1],
            forward.masks[step - 1, : forward.reached[step - 1]],
            marks,
            forward.followers[spare],
            forward.leaders[spare],
            forward.masks[spare],
        )
        _unmark(leaders, marks)
        leaders, masks = forward.leaders[spare, :kept], forward.masks[spare]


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
    threshold: float,
    forward: ForwardPass,
    index: Floats,
) -> None:
    """Write the participation index of some sequences to `index`, by (sequence, version).

    The sequences are distinct and of one length. Sorted order is fastest, since a prefix shared
    with the sequence before is not computed again. A step's links are those from
    `firsts[sequence, step]` to `stops[sequence, step]`. An index that is under `threshold` in
    every version may be overestimated, but stays under it.
    """
    steps, highest = len(forward.reached), 0.0
    for row in range(len(sequences)):
        is_shared = row > 0 and sequences[row, 0] == sequences[row - 1, 0]
        for step in range(steps):
            follower = sequences[row, step + 1]
            is_shared = is_shared and follower == sequences[row - 1, step + 1]
            if not is_shared:
                is_dead = step > 0 and forward.reached[step - 1] == 0
                links = slice(firsts[row, step], 0 if is_dead else stops[row, step])
                highest = _forward_step(
                    forward, step, leaders[links], followers[links], masks[links], sizes[follower]
                )
        for version in range(index.shape[1]):
            index[row, version] = forward.lowest[steps, version]
        if exact and highest > 0 and highest >= threshold:
            _backward_pass(forward, sequences[row], sizes, threshold, index[row])


@kernel
def draw(masks: Words, versions: int, count: int, random: Generator) -> None:
    """Sample `count` links without replacement for each version, and set its bit in their masks."""
    for version in range(versions):
        bit, missing = np.uint64(1) << np.uint64(version), count
        while missing:
            link = np.uint64(random.random() * len(masks))
            missing -= int(masks[link] & bit == 0)
            masks[link] |= bit
