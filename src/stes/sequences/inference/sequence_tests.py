"""`sequence_chance`: do types follow each other more than their places and seasons explain?"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from stes.follow import SURROGATES, FollowGraph, ShiftedLinks
from stes.model import Types, seed_of, whole, whole_or_none
from stes.runtime import Client, InputError
from stes.sequences.inference.columns import ChanceTest
from stes.sequences.options import Participation, Strength, is_exact, population_of
from stes.sequences.search.focus import Codes, sequence_list
from stes.sequences.search.levelwise import MAX_SEQUENCES, Query, Search, columns_of
from stes.sequences.search.versions import Versions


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
    """Test whether sequences occur more often than places, seasons and rhythms explain.

    The null model is a time-stratified case-crossover design. Time is cut into strata of about
    four weeks, and a surrogate shifts one type's events round each stratum by whole days or weeks.
    Each type keeps its hot spots, rhythms, seasons and clusters. A pair is tested by its links. A
    longer sequence is tested by its chains, and only if its shorter parts pass.

    Parameters
    ----------
    graph
        The linked events, from `follow_points` or `follow_regions`.
    sequences
        A miner's result, or a list of sequences.
    surrogates
        The number of surrogates. The smallest possible p is 1 / (surrogates + 1).
    seed
        The seed of the shifts.
    planned
        Whether the sequences were named before seeing the data, so that q need allow only for
        them. A miner picks sequences because they score well, so by default q allows for every
        sequence of the graph's types that is no longer than those given.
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
        index after a shift, and `lift` is `participation` over that. `p` is the largest from
        shifting any one type, and `q` the family-wise error rate: the chance that a search of
        data with nothing to find would give a result as strong. Pairs have their `links`,
        `expected_links` and the `ratio` of those, the `reverse_links` of the opposite order, and
        `direction_p`, which is small if this order is the more common. `redundant` marks a finding
        with the same types as a shorter or stronger one. `attrs["null_model"]` says which strata
        and shifts were used.

    References
    ----------
    Janes, Sheppard and Lumley (2005). Case-crossover analyses of air pollution exposure data.
    Epidemiology 16, 717-726. Westfall and Young (1993). Resampling-based multiple testing. Wiley.
    Section 2.6.

    Examples
    --------
    >>> import stes
    >>> starts = np.random.default_rng(0).uniform(0, 1000, 40)
    >>> table = pd.DataFrame({"type": ["A"] * 40 + ["B"] * 40, "start": [*starts, *starts + 1]})
    >>> graph = stes.follow_points(table.assign(x=5, y=2), distance=1, within=2)
    >>> sequence_chance(graph, ["A -> B"])[["sequence", "participation", "p", "q"]]
      sequence  participation      p      q
    0   (A, B)            1.0  0.001  0.001
    """
    strength, exact = Strength.of(graph, min_strength, strongest), is_exact(participation)
    given, codes = _given(sequences, graph.instances.rows.type_names)
    most = whole_or_none("max_sequences", max_sequences)
    test = ChanceTest(whole("surrogates", surrogates), seed_of(seed), bool(planned), exact, most)

    versions = Versions.single(population_of(graph), strength.kept(graph.arrays))
    observed = Search(versions, Query(exact, None, max_sequences=None)).scores(codes, client)
    claimed = columns_of(codes, observed, 1)[:, 0]
    if "participation" in given and not np.allclose(given["participation"], claimed, atol=0):
        raise InputError(
            "These sequences have another participation in this graph. Give the graph that they "
            "came from, and the same `min_strength=`, `strongest=` and `participation=`."
        )
    shifted = ShiftedLinks.of(graph, least_strength=strength.least(graph.arrays), client=client)
    given = given.assign(length=np.array(list(map(len, codes)), int), participation=claimed)
    return test.applied(shifted, given, client)


def _given(
    sequences: pd.DataFrame | Iterable[Types], names: tuple[str, ...]
) -> tuple[pd.DataFrame, list[Codes]]:
    if isinstance(sequences, pd.DataFrame):
        return sequences, sequence_list(sequences, names)
    codes = sequence_list(sequences, names)
    spelled = pd.Series([tuple(names[code] for code in row) for row in codes], dtype=object)
    return pd.DataFrame({"sequence": spelled}), codes
