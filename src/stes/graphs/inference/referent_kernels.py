"""The search for the events and referents that can stand at one node of a pattern."""

from stes.graphs.gspan.code_kernels import Pattern
from stes.graphs.gspan.match_kernels import (
    GAVE_UP,
    MAX_STEPS,
    Graphs,
    Matcher,
    embed,
    narrow,
    open_domains,
    pin,
)
from stes.runtime import Bools, Ints, kernel


@kernel
def find_standing(
    graphs: Graphs,
    pattern: Pattern,
    rest: Pattern,
    matcher: Matcher,
    node: int,
    candidates: Ints,
    origins: Ints,
    stands: Bools,
) -> bool:
    """Mark the candidates that stand at `node`. Returns False if a search reaches its step limit.

    A referent cannot share an embedding with its own event, its *origin*. The nodes' domains must
    allow every vertex, and do so again afterwards. If the search proves slow, as among dense links,
    they are narrowed to suit `rest`, which is the pattern without the edges of `node`.
    """
    domains, is_narrowed = matcher.domains, False
    limit = matcher.steps[0] + 64 * (len(domains) + len(candidates))
    at = 0
    while at < len(candidates):
        origin = origins[candidates[at]]
        held, domains[origin] = domains[origin], 0
        pin(matcher.row, pattern.counts[0], node, candidates[at])
        outcome = embed(graphs, 0, pattern, matcher, False, limit)
        domains[origin] = held
        if outcome != GAVE_UP:
            stands[at] = outcome > 0
            at += 1
        elif is_narrowed:
            return False
        else:
            open_domains(graphs, 0, rest, matcher, 0)
            narrow(graphs, 0, rest, matcher, 0)
            is_narrowed = True
        if is_narrowed:
            limit = matcher.steps[0] + MAX_STEPS
    for vertex in range(len(domains) if is_narrowed else 0):
        domains[vertex] = -1
    return True
