"""The inner loop of gSpan: a depth-first search that stops after a given amount of work."""

from typing import NamedTuple

from stes.graphs.gspan.code_kernels import (
    END,
    Pattern,
    decode,
    edge_count,
    forward_slot,
    key_of,
    minimise,
    nodes_of_type,
    topological_sort,
)
from stes.graphs.gspan.extension_kernels import Extensions, bound_extensions
from stes.graphs.gspan.list_kernels import Lists, grow_list, start_list
from stes.graphs.gspan.match_kernels import Graphs, Matcher
from stes.graphs.gspan.support_kernels import SUPPORT, Tally, Weights, measure
from stes.runtime import Floats, Ints, inlined, kernel, subroutine


class CodeBatch(NamedTuple):
    """A batch of DFS codes, one a row, each with a row of values.

    A frequent pattern's values are its support and other measures. A candidate's one value is an
    upper bound on its support.
    """

    codes: Ints
    values: Floats


class Scratch(NamedTuple):
    """The working memory of one gSpan search task."""

    lists: Lists
    listed: Ints
    """The DFS code whose prefixes have their embedding lists in `lists`."""
    pattern: Pattern
    child: Pattern
    matcher: Matcher
    tally: Tally
    extensions: Extensions


@inlined
def _copy(source: Ints, target: Ints) -> None:
    for step in range(len(source)):
        target[step] = source[step]


@subroutine
def _list(graphs: Graphs, weights: Weights, code: Ints, deepest: int, scratch: Scratch) -> int:
    """Build the embedding lists of a DFS code and of its unlisted prefixes, and sum its support.

    Returns 0, or on failure `FULL` or `GAVE_UP`.
    """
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
            is_last, has_children = prefix + 1 == len(code), prefix < max(edges, deepest)
            end = grow_list(graphs, weights, lists, pattern, matcher, tally, is_last, has_children)
        if end < 0:
            return end
        lists.ends[prefix + 1] = end
    return 0


@subroutine
def _push_children(
    scratch: Scratch, least: float, support: float, stack: CodeBatch, height: int
) -> int:
    """Push the rightmost extensions that may be frequent and have a minimum DFS code.

    Resets the extensions' bounds, and returns the new height of the stack.
    """
    pattern, child, bounds = scratch.pattern, scratch.child, scratch.extensions.bounds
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
                is_minimum = minimise(child, nodes_of_type(child, code[0]), code, True)
                if is_minimum and (slot != node or topological_sort(child, scratch.tally.images)):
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
    stack: CodeBatch,
    height: int,
    later: CodeBatch,
    found: CodeBatch,
) -> tuple[int, int, int]:
    """Evaluate the candidate patterns on a stack, and their descendants of up to `deepest` edges.

    Patterns with a support of at least `least` go to `found`, and deeper candidates to `later`.
    Stops after about `budget` steps. Returns the stack's height (or `FULL` or `GAVE_UP`), and the
    numbers of rows in `later` and in `found`.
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
            bound_extensions(
                graphs, weights, scratch.lists, pattern, matcher, scratch.extensions, spare
            )
            if pattern.counts[1] < deepest:
                height = _push_children(scratch, least, values[SUPPORT], stack, height)
            else:
                waiting = _push_children(scratch, least, values[SUPPORT], later, waiting)
    return height, waiting, count
