"""`sequence_chance`: do types follow each other more than their places and seasons explain?"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from stes.follow import FollowGraph, Linker, Links
from stes.model import Types, seed_of, whole, whole_or_none
from stes.runtime import Client, Floats, InputError, Ints, parallel_map
from stes.sequences.inference.surrogates import FEWER, Rivals, permuted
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
    """Compare each sequence's participation index with what chance would give.

    A surrogate permutes the start times among each type's instances, which keep their places and
    durations, and links them again. So each type keeps its hot spots and its season.

    `sequences` is a miner's result, or a list of sequences. Give `min_strength`, `strongest` and
    `participation` as the miner had them. The rows come back in their order, with:

    - `expected`: the mean index in the surrogates, and `lift`: `participation` over that.
    - `p`: the share of all graphs, the real one included, in which the index is at least as high.
    - `q`: the false discovery rate. A miner picks sequences because they score well, so q counts
      every sequence that scores as well as the weakest given one in any of the graphs, up to
      `max_sequences`. With `planned`, for sequences named before seeing the data, it counts only
      those given.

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
    versions = Versions.stacked(population, chain([links], drawn), 1 + surrogates, FEWER)
    rivals = Rivals(versions, np.ones(1), np.zeros(surrogates, np.int64))
    query = replace(query, max_sequences=whole_or_none("max_sequences", max_sequences))
    chance = rivals.chance(codes, None if planned else claimed, query, client)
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
