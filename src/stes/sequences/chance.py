"""`sequence_chance`: do types follow each other more than their places and seasons explain?"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np
import pandas as pd

from stes.follow.graph import FollowGraph
from stes.follow.links import Linker, Links
from stes.model.arrays import Floats, Ints
from stes.model.checks import NEARLY, seed_of, whole, whole_or_none
from stes.model.errors import InputError
from stes.model.names import Types
from stes.model.work import Client, spread
from stes.sequences.discoveries import false_discovery_rates
from stes.sequences.focus import Codes, sequence_list
from stes.sequences.joins import find
from stes.sequences.layers import Versions, stable_order
from stes.sequences.options import Participation, Strength, is_exact, population_of
from stes.sequences.search import MAX_SEQUENCES, Level, Query, Search

SURROGATES = 199

_ADVICE = "Test fewer or stronger sequences, or lower `surrogates=`."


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
    query = Query(is_exact(participation), None, max_sequences=None, advice=_ADVICE)
    given, codes = _given(sequences, graph.instances.rows.type_names)
    surrogates, seed = whole("surrogates", surrogates), seed_of(seed)
    if not codes:
        return given.assign(participation=0.0, expected=0.0, lift=0.0, p=0.0, q=0.0)

    real = Versions.single(population_of(graph), strength.kept(graph.arrays))
    observed = Search(real, query).scores(codes, client)
    claimed = _index_of(codes, observed, 1)[:, 0]
    if "participation" in given and not np.allclose(given["participation"], claimed, atol=0):
        raise InputError(
            "These sequences have another participation in this graph. Give the graph that they "
            "came from, and the same `min_strength=`, `strongest=` and `participation=`."
        )

    versions = _with_surrogates(graph, strength, surrogates, seed, client)
    if planned:
        family = Search(versions, query, _with_highest).scores(codes, client)
    else:
        query = replace(
            query,
            max_length=max(map(len, codes)),
            floors=_floors(codes, claimed),
            max_sequences=whole_or_none("max_sequences", max_sequences),
        )
        family = Search(versions, query, _with_highest).run(client)
    family = [Level(level.sequences, level.columns[:, 1:]) for level in family]
    return given.assign(**_columns(codes, family, versions))


def _given(
    sequences: pd.DataFrame | Iterable[Types], names: tuple[str, ...]
) -> tuple[pd.DataFrame, list[Codes]]:
    if isinstance(sequences, pd.DataFrame):
        return sequences, sequence_list(sequences, names)
    codes = sequence_list(sequences, names)
    spelled = pd.Series([tuple(names[code] for code in row) for row in codes], dtype=object)
    return pd.DataFrame({"sequence": spelled, "length": list(map(len, codes))}), codes


def _with_surrogates(
    graph: FollowGraph, strength: Strength, surrogates: int, seed: int, client: Client
) -> Versions:
    """The real graph as version 0, and then the surrogates."""
    shared = graph.linker, graph.instances.types, graph.instances.start, strength, seed
    drawn = spread(_surrogate, range(surrogates), *shared, label="Surrogates", client=client)
    links = chain([strength.kept(graph.arrays)], drawn)
    return Versions.stacked(population_of(graph), links, 1 + surrogates, "Lower `surrogates=`.")


def _surrogate(
    number: int, linker: Linker, types: Ints, start: Floats, strength: Strength, seed: int
) -> Links:
    shuffled = np.random.default_rng([seed, number]).permutation(len(types))
    permuted = np.empty_like(start)
    permuted[stable_order(types)] = start[shuffled[stable_order(types[shuffled])]]
    return strength.kept(linker.links(permuted))


def _floors(codes: list[Codes], observed: Floats) -> tuple[float, ...]:
    """For each length, the lowest index of a given sequence that is at least so long."""
    lowest = np.ones(max(map(len, codes)) + 1)
    np.minimum.at(lowest, list(map(len, codes)), observed)
    return tuple(accumulate(lowest[::-1] * NEARLY, min))[::-1][2:]


def _with_highest(index: Floats) -> Floats:
    return np.column_stack([index.max(axis=1), index])


def _index_of(codes: list[Codes], levels: list[Level], width: int) -> Floats:
    """The columns of some sequences. Those that no level has are 0."""
    index, lengths = np.zeros((len(codes), width)), np.array(list(map(len, codes)))
    for level in levels:
        places = np.flatnonzero(lengths == level.sequences.shape[1])
        if len(places):
            rows = find(level.sequences, np.array([codes[place] for place in places]))
            index[places[rows >= 0]] = level.columns[rows[rows >= 0]]
    return index


def _columns(codes: list[Codes], family: list[Level], versions: Versions) -> dict[str, Floats]:
    index = _index_of(codes, family, len(versions))
    observed, expected = index[:, 0], index[:, 1:].mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        lift = observed / expected
    p = (index >= observed[:, None]).mean(axis=1)
    rates = false_discovery_rates(family, versions.sizes)
    q = np.maximum(p, _index_of(codes, rates, 1)[:, 0])
    return {"participation": observed, "expected": expected, "lift": lift, "p": p, "q": q}
