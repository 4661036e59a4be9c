"""`mine_sequences`: ESGrowth and Top-(R%, K)."""

import pandas as pd

from stes.follow import FollowGraph
from stes.model import Types
from stes.runtime import Client
from stes.sequences.options import Participation, Strength, population_of, query_of
from stes.sequences.results import to_frame
from stes.sequences.search.levelwise import MAX_SEQUENCES, Search
from stes.sequences.search.versions import Versions


def mine_sequences(
    graph: FollowGraph,
    *,
    min_participation: float | None = None,
    top: int | None = None,
    min_strength: float = 0,
    strongest: float = 1.0,
    max_length: int | None = 4,
    participation: Participation = "exact",
    start_with: Types | None = None,
    end_with: Types | None = None,
    contain: Types | None = None,
    closed: bool = False,
    max_sequences: int | None = MAX_SEQUENCES,
    client: Client = None,
) -> pd.DataFrame:
    """Find the sequences of types that chains of links run through.

    At each position of a sequence, some share of that type's instances stands in a complete chain.
    The participation index is the smallest of these shares. `participation="forward"` counts each
    instance that a chain reaches from the first position, whether or not the chain goes on.

    Without `min_participation` or `top` (the best so many), every sequence with a chain is found,
    up to `max_length` types. Links count if they have `min_strength` and are among the `strongest`
    share of all links, ties included.

    `start_with` and `end_with` take a type, or several of which any will do. A sequence must hold
    all the types in `contain`. `closed` leaves a sequence out if the result has one that is a type
    longer, at either end, with the same index.

    A search that would hold more than `max_sequences` raises `LimitError`.

    Returns `sequence` (a tuple of types), `length` and `participation`: best first, then shortest,
    then by name.

    >>> import stes
    >>> table = pd.DataFrame({"type": list("ABCAB"), "start": [0, 1, 2, 5, 6], "x": 0, "y": 0})
    >>> graph = stes.follow_points(table, distance=1, within=1)
    >>> mine_sequences(graph, min_participation=0.5)
        sequence  length  participation
    0     (A, B)       2            1.0
    1     (B, C)       2            0.5
    2  (A, B, C)       3            0.5
    >>> mine_sequences(graph, end_with="A").empty
    True
    """
    links = Strength.of(graph, min_strength, strongest).kept(graph.arrays)
    population = population_of(graph)
    query = query_of(
        population.type_names,
        min_participation=min_participation,
        top=top,
        max_length=max_length,
        participation=participation,
        start_with=start_with,
        end_with=end_with,
        contain=contain,
        closed=closed,
        max_sequences=max_sequences,
    )
    levels = Search(Versions.single(population, links), query).run(client)
    return to_frame(levels, population.type_names, ["participation"], top=query.top)
