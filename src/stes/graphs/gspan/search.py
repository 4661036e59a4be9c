"""Run the gSpan search in rounds of parallel tasks.

A task evaluates candidate patterns for a bounded amount of work, and returns those that it did not
reach. So no task is long, the load is balanced, and limits are checked early.
"""

import math
from collections.abc import Callable

import numpy as np

from stes.graphs.gspan.code_batches import (
    TOLERANCE,
    edge_counts,
    joined,
    node_types,
    resized,
    rounded_supports,
    subpatterns,
    take,
)
from stes.graphs.gspan.code_kernels import END, blank_pattern
from stes.graphs.gspan.extension_kernels import blank_extensions
from stes.graphs.gspan.list_kernels import FULL, Lists
from stes.graphs.gspan.match_kernels import GAVE_UP, Graphs, blank_matcher
from stes.graphs.gspan.row_kernels import HEADER
from stes.graphs.gspan.search_kernels import CodeBatch, Scratch, explore
from stes.graphs.gspan.support_kernels import SHARES, SUPPORT, Weights, blank_tally
from stes.runtime import (
    Client,
    Floats,
    Ints,
    LimitError,
    fits_in_memory,
    parallel_map,
    row_keys,
    slices,
    threads,
)

ROWS_PER_VERTEX = 4
ARENA = 1 << 26

TOO_DENSE = (
    "The events are linked so densely that the search for one pattern reached its step limit. "
    "Lower `distance=`, `within=` or `max_edges=`, or merge events that nearly coincide with "
    "`merge_distance=` and `merge_within=`."
)

_FIRST_BUDGET, _LAST_BUDGET = 2_000_000, 50_000_000
_TASKS_PER_THREAD = 8
_PATTERNS_PER_TASK = 16_384
_DEPTH_STAGE = 7
"""The `max_edges` from which the search is depth first, going this many edges deeper at a time."""


class Search:
    """A gSpan search in progress: the frequent patterns found, and the candidates still to try."""

    def __init__(
        self,
        graphs: Graphs,
        weights: Weights,
        *,
        min_support: float,
        max_edges: int,
        contain: tuple[int, ...],
        max_patterns: int | None,
        client: Client,
    ) -> None:
        self._data, self._max_patterns, self._client = (graphs, weights), max_patterns, client
        self._least = max(min_support * (1 - TOLERANCE), np.finfo(float).tiny)
        roots = np.full((graphs.types.max(initial=-1) + 1, max_edges + 1), END, np.int32)
        roots[:, 0] = np.arange(len(roots))
        self._types, self._contain, self._max_edges = len(roots), set(contain), max_edges
        self._waiting = CodeBatch(roots, np.ones((len(roots), 1)))
        self._found = [CodeBatch(roots[:0], np.empty((0, _columns(weights, max_edges + 1))))]

    def everything(self) -> CodeBatch:
        """Run the search to its end, and return all frequent patterns."""
        if self._max_edges >= _DEPTH_STAGE:
            self._depth_first()
        else:
            self._level_wise()
        return joined(self._found)

    def _level_wise(self) -> None:
        """Search level by level, skipping each candidate that has an infrequent subpattern."""
        while len(self._waiting.codes):
            edges = edge_counts(self._waiting.codes)
            is_next = edges == edges.min()
            is_kept = ~is_next | (self._bounds() >= self._least)
            self._waiting = take(self._waiting, is_kept)
            self._round(np.flatnonzero(is_next[is_kept]))

    def _depth_first(self) -> None:
        """Search depth first, which reuses each parent's embedding list and suits large patterns.

        The depth limit rises in stages, so that too many patterns are noticed while they are still
        small and cheap.
        """
        budget, sizes = _FIRST_BUDGET, 0
        self._round(np.arange(len(self._waiting.codes)))
        while len(self._waiting.codes):
            sizes = min(sizes + _DEPTH_STAGE, self._max_edges)
            self._resize(sizes + 1)
            while len(self._waiting.codes):
                self._round(np.arange(len(self._waiting.codes)), sizes, budget)
                budget = min(2 * budget, _LAST_BUDGET)
            # The largest patterns are tried again, with room for their children.
            found = joined(self._found)
            is_open = (edge_counts(found.codes) == sizes) & (sizes < self._max_edges)
            self._found = [take(found, ~is_open)]
            self._waiting = CodeBatch(found.codes[is_open], found.values[is_open, :1])

    def _resize(self, width: int) -> None:
        self._waiting = resized(self._waiting, width, 1)
        self._found = [resized(joined(self._found), width, _columns(self._data[1], width))]

    def best(
        self, top: int, select: Callable[[CodeBatch], CodeBatch], ties_matter: bool
    ) -> CodeBatch:
        """Search best first, until the `top` patterns in the ranking of `select` are certain.

        At equal support smaller patterns rank first, so larger ones are skipped unless
        `ties_matter`, as they do when testing for closed patterns.
        """
        while True:
            found = joined(self._found)
            bounds, edges = rounded_supports(self._bounds()), edge_counts(self._waiting.codes)
            last, promising = take(select(found), slice(top - 1, top)), bounds > 0
            if len(last.codes):
                cutoff, size = rounded_supports(last.values[:, SUPPORT]), edge_counts(last.codes)
                promising = (bounds > cutoff) | (bounds == cutoff) & (ties_matter | (edges <= size))
            if not promising.any():
                return found
            order = np.lexsort([edges, -bounds])
            order = order[promising[order]][: max(top // 4, 16, len(found.codes) // 4)]
            self._round(order[np.argsort(row_keys(self._waiting.codes[order]))])

    def _bounds(self) -> Floats:
        """Bound each candidate's support by its subpatterns', which gives 0 until all are found."""
        found, bounds = joined(self._found), self._waiting.values[:, SUPPORT].copy()
        supports = np.append(found.values[:, SUPPORT], 0)
        for rows, part in subpatterns(self._waiting.codes, found.codes):
            bounds[rows] = np.minimum(bounds[rows], supports[part])
        return bounds

    def _round(self, chosen: Ints, deepest: int = 0, budget: int = _LAST_BUDGET) -> None:
        """Evaluate in parallel the `chosen` candidates and descendants of up to `deepest` edges."""
        size = math.ceil(len(chosen) / _TASKS_PER_THREAD / threads(self._client)) or 1
        tasks = [take(self._waiting, chosen[span]) for span in slices(len(chosen), size)]
        waiting = [take(self._waiting, np.delete(np.arange(len(self._waiting.codes)), chosen))]
        shared = *self._data, self._types, self._least, deepest, budget
        count = sum(len(batch.codes) for batch in self._found)
        label = f"Searching ({count:,} patterns so far)"
        for found, left in parallel_map(_explore, tasks, *shared, label=label, client=self._client):
            self._found.append(found)
            waiting.append(left)
            count += len(found.codes)
            if self._max_patterns is not None and count > self._max_patterns:
                raise LimitError(
                    f"There are more than {self._max_patterns:,} frequent patterns. Raise "
                    "`min_support=`, lower `max_edges=`, ask for the best with `top=`, or raise "
                    "`max_patterns=`."
                )
        batch = joined(waiting)
        # Each further edge can bring only one of the types that a candidate still lacks.
        lacking = sum((node_types(batch.codes) != code).all(axis=1) for code in self._contain)
        self._waiting = take(batch, edge_counts(batch.codes) + lacking <= self._max_edges)


def _columns(weights: Weights, nodes: int) -> int:
    return SHARES + nodes * weights.participation


def _explore(
    candidates: CodeBatch,
    graphs: Graphs,
    weights: Weights,
    types: int,
    least: float,
    deepest: int,
    budget: int,
) -> tuple[CodeBatch, CodeBatch]:
    """Run one search task, and return its frequent patterns and its untried candidates."""
    width = candidates.codes.shape[1]
    count = len(candidates.codes)
    # Half of each batch is kept free for the children of one pattern.
    rows = 2 * max(4 * types * width, _PATTERNS_PER_TASK, count)
    stack, later = (
        CodeBatch(np.empty((rows, width), np.int32), np.empty((rows, 1))) for _ in range(2)
    )
    found = CodeBatch(
        np.empty((_PATTERNS_PER_TASK, width), np.int32),
        np.empty((_PATTERNS_PER_TASK, _columns(weights, width))),
    )
    room = ARENA + (HEADER + 1) * len(graphs.types) + HEADER + 1
    while True:
        scratch = Scratch(
            Lists(np.empty(room, np.int32), np.zeros(width + 1, np.int64), ROWS_PER_VERTEX),
            np.empty(width, np.int32),
            blank_pattern(),
            blank_pattern(),
            blank_matcher(graphs),
            blank_tally(weights, width),
            blank_extensions(types),
        )
        stack.codes[:count], stack.values[:count] = candidates
        height, waiting, frequent = explore(
            graphs, weights, least, deepest, budget, scratch, stack, count, later, found
        )
        if height == GAVE_UP:
            raise LimitError(TOO_DENSE)
        if height != FULL:
            left = [take(stack, slice(height)), take(later, slice(waiting))]
            return take(found, np.arange(frequent)), joined(left)
        room *= 2
        advice = "Lower `worlds=`, `max_edges=`, `distance=` or `within=`."
        fits_in_memory(4 * room * threads(), "The patterns' embeddings", advice)
