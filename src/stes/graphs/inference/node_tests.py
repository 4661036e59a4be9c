"""Test each node of some patterns, by shifting the events of its type."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stes.chance import ShiftGroups, westfall_young
from stes.graphs.inference.referents import Referents, Shape
from stes.runtime import Client, Floats, parallel_map, slices

_PATTERNS_PER_TASK = 24


def node_tests(
    shapes: list[Shape], referents: Referents, groups: ShiftGroups, client: Client
) -> pd.DataFrame:
    """Test some patterns as one family, and return a row for each.

    `p` and `q` are the largest over a pattern's nodes. `observed` and `expected` are the counts at
    the node where their ratio is least.
    """
    tasks = [shapes[span] for span in slices(len(shapes), _PATTERNS_PER_TASK)]
    counts = [np.empty((2, 0))]

    def rows() -> Iterator[Floats]:
        parts = parallel_map(_compared, tasks, referents, groups, label="Testing", client=client)
        for observed, expected, totals in parts:
            counts.append(np.array([observed, expected]))
            yield totals

    p, q = westfall_young(rows())
    observed, expected = np.hstack(counts)
    nodes = pd.DataFrame({"observed": observed, "expected": expected, "p": p, "q": q})
    pattern = np.repeat(np.arange(len(shapes)), [len(shape.types) for shape in shapes])
    by_ratio = np.lexsort([observed / (expected + 1e-9), pattern])
    weakest = nodes.iloc[by_ratio[np.diff(pattern, prepend=-1) > 0], :2].reset_index(drop=True)
    return weakest.join(nodes[["p", "q"]].groupby(pattern).max())


def _compared(
    shapes: list[Shape], referents: Referents, groups: ShiftGroups
) -> tuple[Floats, Floats, Floats]:
    """Count what stands at each node by group and shift, and compare the data with surrogates.

    A single edge counts its links, since in dense data nearly every event has one.
    """
    matcher, (count, width), tables = referents.matcher(), groups.shape, []
    for shape in shapes:
        types = shape.types.tolist()
        for node, code in enumerate(types):
            if len(shape.edges) == 1:
                vertices, links = referents.linked(code, *shape.kinds(node))
            else:
                vertices, links = referents.standing(shape, node, matcher), None
            group = groups.by_stratum if types.count(code) == 1 else groups.by_incident
            cells = group[referents.members[referents.origins[vertices]]] * width
            tables.append(np.bincount(cells + referents.shifts[vertices], links, count * width))
    return groups.compared(np.reshape(tables, (-1, count, width)) / referents.worlds)
