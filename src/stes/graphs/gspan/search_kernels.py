"""The depth-first search of one branch of patterns, for a bounded amount of work."""

from typing import NamedTuple

from stes.graphs.gspan.code_kernels import (
    END,
    Pattern,
    arrange,
    decode,
    edge_count,
    forward_slot,
    key_of,
    minimise,
    nodes_of_type,
)
from stes.graphs.gspan.extension_kernels import Survey, survey_list
from stes.graphs.gspan.list_kernels import Lists, grow_list, start_list
from stes.graphs.gspan.match_kernels import Graphs, Matcher
from stes.graphs.gspan.support_kernels import SUPPORT, Tally, Weights, measure
from stes.runtime import Floats, Ints, inlined, kernel, subroutine


class Pile(NamedTuple):
    """Codes with their values: a found pattern's, or the most support that a candidate can have."""

    codes: Ints
    values: Floats


class Scratch(NamedTuple):
    """All that a search writes to, but for its results."""

    lists: Lists
    listed: Ints
    """The code whose prefixes have their lists in the arena."""
    pattern: Pattern
    child: Pattern
    matcher: Matcher
    tally: Tally
    survey: Survey


@inlined
def _copy(source: Ints, target: Ints) -> None:
    for step in range(len(source)):
        target[step] = source[step]


@subroutine
def _list(graphs: Graphs, weights: Weights, code: Ints, deepest: int, scratch: Scratch) -> int:
    """Make the lists that a code lacks, and tally it. Negative on failure, as in `grow_list`."""
    lists, pattern, matcher, tally = scratch.lists, scratch.pattern, scratch.matcher, scratch.tally
    edges, shared = edge_count(code), 0
    while shared < edges and scratch.listed[shared] == code[shared]:
        shared += 1
    _copy(code, scratch.listed)
    for prefix in range(shared, edges + 1):
        decode(code, prefix, pattern)
        if prefix == 0:
            end = start_list(graphs, weights, lists, pattern, matcher, tally)
        else:
            is_last, has_heirs = prefix + 1 == len(code), prefix < max(edges, deepest)
            end = grow_list(graphs, weights, lists, pattern, matcher, tally, is_last, has_heirs)
        if end < 0:
            return end
        lists.ends[prefix + 1] = end
    return 0


@subroutine
def _push_children(scratch: Scratch, least: float, support: float, stack: Pile, height: int) -> int:
    """Stack the surveyed edges that could be frequent and make a least code; clear the survey."""
    pattern, child, bounds = scratch.pattern, scratch.child, scratch.survey.bounds
    node, edges = pattern.counts[0] - 1, pattern.counts[1] + 1
    while node >= 0:
        for slot in (forward_slot(node), node):
            for kind in range(bounds.shape[1]):
                bound, bounds[slot, kind] = bounds[slot, kind], 0.0
                if bound < least:
                    continue
                code = stack.codes[height]
                _copy(scratch.listed, code)
                code[edges] = key_of(slot, kind)
                decode(code, edges, child)
                scratch.matcher.steps[0] += 10 * edges
                is_least = minimise(child, nodes_of_type(child, code[0]), code, True)
                if is_least and (slot != node or arrange(child, scratch.tally.images)):
                    stack.values[height, SUPPORT] = min(bound, support)
                    height += 1
        node = pattern.parents[node]
    return height


@kernel
def explore(
    graphs: Graphs,
    weights: Weights,
    least: float,
    deepest: int,
    budget: int,
    scratch: Scratch,
    stack: Pile,
    height: int,
    later: Pile,
    found: Pile,
) -> tuple[int, int, int]:
    """Try the candidates on a stack, and their offspring of up to `deepest` edges.

    Stops after about `budget` steps. Returns the stack's height (or a failure of `grow_list`), how
    many candidates are left for `later`, and how many patterns have a support of at least `least`.
    """
    pattern, matcher = scratch.pattern, scratch.matcher
    waiting = count = 0
    scratch.listed[0] = END
    while height and matcher.steps[0] < budget and count < len(found.codes):
        if 2 * max(height, waiting) > len(later.codes):
            break
        height -= 1
        code, values = found.codes[count], found.values[count]
        _copy(stack.codes[height], code)
        failure = _list(graphs, weights, code, deepest, scratch)
        if failure:
            return failure, 0, 0
        measure(weights, pattern, scratch.tally, values)
        if values[SUPPORT] < least:
            continue
        count += 1
        if pattern.counts[1] + 1 < len(code):
            spare = values[SUPPORT] * (1 + 1e-9) - least
            survey_list(graphs, weights, scratch.lists, pattern, matcher, scratch.survey, spare)
            if pattern.counts[1] < deepest:
                height = _push_children(scratch, least, values[SUPPORT], stack, height)
            else:
                waiting = _push_children(scratch, least, values[SUPPORT], later, waiting)
    return height, waiting, count
