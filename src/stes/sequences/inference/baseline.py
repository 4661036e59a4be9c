"""The participation index that chance gives, when one position of a sequence is shifted in time."""

import numpy as np

from stes.follow import ShiftedLinks
from stes.runtime import Bools, Client, Floats, Ints, fits_in_memory, parallel_map, slices
from stes.sequences.inference.copies import links_with_copies, moved_at, steps_of, with_copies
from stes.sequences.search.versions import Versions

_MOST_LINKS = 2_000_000
_MOST_LINKS_READ = 100_000_000
_SEQUENCES_PER_TASK = 500
_BYTES_PER_LINK = 120


def expected_indices(
    shifted: ShiftedLinks, levels: list[Ints], exact: bool, client: Client
) -> list[Floats]:
    """Return the mean index under shifts other than zero: the highest for any one position.

    `levels` holds distinct sequences, in an array for each length. The mean is over all shifts, or
    in large data, where shifts differ little, over as few as one.
    """
    types, links = len(shifted.type_names), len(shifted.links.leaders) + 1
    steps, population = steps_of(levels, types), with_copies(shifted)
    read = sum(level.size * level.shape[1] for level in levels) * links / steps.sum()
    count = max(1, int(min(_MOST_LINKS / links, _MOST_LINKS_READ / read)))
    slots = max(2, shifted.strata.usual_slots)
    shifts = np.argsort(np.abs(np.arange(1, slots) - slots / 2), kind="stable")[:count] + 1
    graphs = (links_with_copies(shifted, shift, steps) for shift in shifts.tolist())
    advice = "Link over a shorter distance or time, or give `surrogates=0`."
    if len(shifts) > 1:
        versions = Versions.stacked(population, graphs, len(shifts), advice)
    else:
        fits_in_memory(_BYTES_PER_LINK * links, "The index that chance gives", advice)
        versions = Versions.single(population, next(graphs))
    # One unit from its own type, a copy meets the very events that the original is linked to.
    is_apart = (shifts > 1) & (shifts < slots - 1) | (slots < 4)
    expected = []
    for level in levels:
        tasks = [level[span] for span in slices(len(level), _SEQUENCES_PER_TASK)]
        shared = versions, is_apart, exact
        means = parallel_map(_highest_mean, tasks, *shared, label="Baselines", client=client)
        expected.append(np.concatenate(list(means)))
    return expected


def _highest_mean(sequences: Ints, versions: Versions, is_apart: Bools, exact: bool) -> Floats:
    highest, types = np.zeros(len(sequences)), len(versions.sizes) // 2
    has_run = (sequences[:, 1:] == sequences[:, :-1]).any(axis=1)
    for position in range(sequences.shape[1]):
        index = versions.score(moved_at(sequences, position, types), exact=exact)
        means = np.where(has_run, index[:, is_apart].mean(axis=1), index.mean(axis=1))
        highest = np.maximum(highest, means)
    return highest
