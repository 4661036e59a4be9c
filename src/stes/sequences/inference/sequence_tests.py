"""`sequence_chance`: do types follow each other more than their places and seasons explain?"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from stes.follow import FollowGraph, Linker, Links
from stes.model import Types, seed_of, whole, whole_or_none
from stes.runtime import Client, Floats, InputError, Ints, parallel_map
from stes.sequences.inference.surrogates import FEWER_SURROGATES, NullDistribution, permuted
from stes.sequences.options import Participation, Strength, is_exact, population_of
from stes.sequences.search.focus import Codes, sequence_list
from stes.sequences.search.levelwise import MAX_SEQUENCES, Query, Search, columns_of
from stes.sequences.search.versions import Versions

SURROGATES = 199


def sequence_chance(
    graph: FollowGraph,
    sequences: pd.DataFrame | Iterable[Types],
    *,
    surrogates: int = SURROGATES,
    seed: int = 0,
    planned: bool = False,
    min_strength: float = 0,
    strongest: float = 1.0,
    participation: Participation = "exact",
    max_sequences: int | None = MAX_SEQUENCES,
    client: Client = None,
) -> pd.DataFrame:
    """Test each sequence's participation index against chance, by a permutation test.

    A surrogate permutes the start times among each type's instances, which keep their places and
    durations, and links them again. So each type keeps its hot spots and its season.

    Parameters
    ----------
    graph
        The linked events, from `follow_points` or `follow_regions`.
    sequences
        A miner's result, or a list of sequences.
    surrogates
        The number of surrogates. The smallest possible p is 1 / (surrogates + 1).
    seed
        The seed of the permutations.
    planned
        Whether the sequences were named before seeing the data, so that q need allow only for
        them. A miner picks sequences because they score well, so by default q allows for every
        sequence that scores as well as the weakest given one in any of the graphs.
    min_strength, strongest, participation
        As in `mine_sequences`. Give the values with which the sequences were mined.
    max_sequences
        If q must allow for more sequences than this, `LimitError` is raised. None sets no limit.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    pandas.DataFrame
        The sequences in the order given, with their `participation`. `expected` is the mean
        index in the surrogates, and `lift` is `participation` over that. `p` is the share of all
        graphs, the observed one included, in which the index is at least as high. `q` is the
        empirical false discovery rate.

    Examples
    --------
    >>> import stes
    >>> starts = [*range(0, 200, 10), *range(1, 200, 10)]
    >>> table = pd.DataFrame({"type": ["A"] * 20 + ["B"] * 20, "start": starts, "y": 0})
    >>> graph = stes.follow_points(table.assign(x=table["start"] // 10), distance=0.5, within=2)
    >>> sequence_chance(graph, [("A", "B")])[["sequence", "participation", "p", "q"]]
      sequence  participation      p      q
    0   (A, B)            1.0  0.005  0.005
    """
    strength = Strength.of(graph, min_strength, strongest)
    query = Query(is_exact(participation), None, max_sequences=None)
    given, codes = _given(sequences, graph.instances.rows.type_names)
    surrogates, seed = whole("surrogates", surrogates), seed_of(seed)
    if not codes:
        return given.assign(participation=0.0, expected=0.0, lift=0.0, p=0.0, q=0.0)

    population, links = population_of(graph), strength.kept(graph.arrays)
    observed = Search(Versions.single(population, links), query).scores(codes, client)
    claimed = columns_of(codes, observed, 1)[:, 0]
    if "participation" in given and not np.allclose(given["participation"], claimed, atol=0):
        raise InputError(
            "These sequences have another participation in this graph. Give the graph that they "
            "came from, and the same `min_strength=`, `strongest=` and `participation=`."
        )

    shared = graph.linker, graph.instances.types, graph.instances.start, strength, seed
    drawn = parallel_map(_surrogate, range(surrogates), *shared, label="Surrogates", client=client)
    versions = Versions.stacked(population, chain([links], drawn), 1 + surrogates, FEWER_SURROGATES)
    null = NullDistribution(versions, np.ones(1), np.zeros(surrogates, np.int64))
    query = replace(query, max_sequences=whole_or_none("max_sequences", max_sequences))
    chance = null.chance(codes, None if planned else claimed, query, client)
    return given.assign(participation=claimed, **chance)


def _given(
    sequences: pd.DataFrame | Iterable[Types], names: tuple[str, ...]
) -> tuple[pd.DataFrame, list[Codes]]:
    if isinstance(sequences, pd.DataFrame):
        return sequences, sequence_list(sequences, names)
    codes = sequence_list(sequences, names)
    spelled = pd.Series([tuple(names[code] for code in row) for row in codes], dtype=object)
    return pd.DataFrame({"sequence": spelled, "length": list(map(len, codes))}), codes


def _surrogate(
    number: int, linker: Linker, types: Ints, start: Floats, strength: Strength, seed: int
) -> Links:
    return strength.kept(linker.links(permuted(start, types, seed, number)))
