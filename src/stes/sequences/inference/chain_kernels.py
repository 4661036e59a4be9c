"""The number of chains of a sequence in each stratum of time, by dynamic programming."""

from stes.runtime import Floats, Ints, kernel
from stes.sequences.search.index_kernels import Members


@kernel
def chains_by_stratum(
    firsts: Ints,
    stops: Ints,
    leaders: Members,
    followers: Members,
    position: int,
    offsets: Ints,
    strata: Ints,
    ways: Floats,
    counts: Floats,
) -> None:
    """Add each sequence's chains to `counts`, under the stratum of their event at `position`.

    A step's links are those from `firsts[sequence, step]` to `stops[sequence, step]`. A member's
    stratum is `strata[offsets[sequence] + member]`. `ways` is working memory, by (position,
    member), with ones in its first and last rows and zeros between.
    """
    steps = firsts.shape[1]
    pivot = min(position, steps - 1)
    for row in range(len(firsts)):
        for step in range(pivot):
            for link in range(firsts[row, step], stops[row, step]):
                ways[step + 1, followers[link]] += ways[step, leaders[link]]
        for step in range(steps - 1, pivot, -1):
            for link in range(firsts[row, step], stops[row, step]):
                ways[step, leaders[link]] += ways[step + 1, followers[link]]
        members = leaders if position == pivot else followers
        for link in range(firsts[row, pivot], stops[row, pivot]):
            through = ways[pivot, leaders[link]] * ways[pivot + 1, followers[link]]
            counts[row, strata[offsets[row] + members[link]]] += through
        for step in range(steps):
            if step != pivot:
                written, members = (step + 1, followers) if step < pivot else (step, leaders)
                for link in range(firsts[row, step], stops[row, step]):
                    ways[written, members[link]] = 0
