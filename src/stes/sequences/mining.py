"""`mine_sequences`, which finds the event sequences of ESGrowth and Top-(R%, K) mining."""

import pandas as pd

from stes.follow import FollowGraph
from stes.model import Types
from stes.runtime import Client
from stes.sequences.options import Participation, Strength, population_of, query_of, search_options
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
    """Find the sequences of event types whose instances often follow one another.

    A chain of a sequence is a path of links through instances of its types, in order. At each
    position, the participation ratio is the share of that type's instances that stand there in a
    complete chain. The participation index is the smallest of these ratios. Without
    `min_participation` or `top`, every sequence that has a chain is found.

    Parameters
    ----------
    graph
        The linked events, from `follow_points` or `follow_regions`.
    min_participation
        The least participation index that a sequence must have, from 0 to 1.
    top
        Return only this many sequences, those with the highest index.
    min_strength
        Use only the links with at least this strength.
    strongest
        Use only this share of all links, the strongest, ties included.
    max_length
        The most types in a sequence. None sets no limit.
    participation
        "exact" counts the instances in complete chains. "forward" counts each instance that a
        chain reaches from the first position, whether or not the chain goes on.
    start_with, end_with
        The type with which a sequence must start or end, or several of which any will do.
    contain
        A type, or several, all of which a sequence must contain.
    closed
        Leave a sequence out if the result has one with the same index that is a type longer, at
        either end.
    max_sequences
        A search that would keep more sequences raises `LimitError`. None sets no limit.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    pandas.DataFrame
        The columns `sequence` (a tuple of types), `length` and `participation` (the index). The
        highest index comes first, then the shortest sequence, then the first by name.

    References
    ----------
    Aydin, Boubrahimi, Kucuk, Nezamdoust and Angryk (2020). Spatiotemporal event sequence
    discovery without thresholds. GeoInformatica, doi:10.1007/s10707-020-00427-6. Section 2 and
    Algorithm 1.

    Examples
    --------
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
    query = query_of(population.type_names, **search_options(locals()))
    levels = Search(Versions.single(population, links), query).run(client)
    return to_frame(levels, population.type_names, ["participation"], top=query.top)
