"""Event synchronisation as Boers et al. define it, and its permutation test, by plain loops."""

from collections import Counter
from itertools import permutations

from naive.sites.similarity import MISSING, is_event


def with_reach(series, within):
    """Map the step of each event to the longest delay at which it is synchronous with another."""
    steps = [step for step, cell in enumerate(series) if is_event(cell)]
    gaps = {step: [abs(step - near) for near in steps if near != step] for step in steps}
    return {step: min([within] + [(gap - 1) // 2 for gap in gaps[step]]) for step in steps}


def delays(ours, theirs, shift=0):
    """List the delays of the synchronous pairs, with the second site's events moved by `shift`."""
    pairs = [(b + shift - a, min(ours[a], theirs[b])) for a in ours for b in theirs]
    return [delay for delay, reach in pairs if abs(delay) <= reach]


def with_equal_gaps(series, strata):
    """Return a site's cells with each gap repeated across its stratum, and the blocks that move."""
    cells, moving = list(series), []
    for blocks in strata:
        seen = {block: sum(series[step] is not MISSING for step in block) for block in blocks}
        moving += (good := [b for b in blocks if seen[b] and 2 * seen[b] >= max(seen.values())])
        for at in range(len(blocks[0])):
            if any(series[block[at]] is MISSING for block in good):
                for block in blocks:
                    cells[block[at]] = MISSING
    return cells, moving


def null_distribution(ours, theirs, strata):
    """Return the real count in the strata, and the probability of each count under permutation."""
    real, chances = 0, {0: 1.0}
    for blocks in strata:
        inside = {block: {b: theirs[b] for b in theirs if b in block} for block in blocks}
        met = {(y, z): len(delays(ours, inside[z], y[0] - z[0])) for y in blocks for z in blocks}
        counts = [
            sum(map(met.get, zip(blocks, each, strict=True))) for each in permutations(blocks)
        ]
        real, before, chances = real + counts[0], chances, Counter()
        for count, times in Counter(counts).items():
            for total, chance in before.items():
                chances[total + count] += chance * times / len(counts)
    return real, chances
