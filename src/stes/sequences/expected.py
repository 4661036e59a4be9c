"""`expected_sequences`: the participation index of uncertain events, over their possible worlds."""

import pandas as pd

from stes.follow import Worlds
from stes.model import Types, whole
from stes.model.space import Distance
from stes.model.table import Located
from stes.model.time import Duration
from stes.runtime import Client
from stes.sequences.inference.columns import ChanceTest
from stes.sequences.options import Participation, query_of, search_options
from stes.sequences.search.levelwise import MAX_SEQUENCES
from stes.sequences.worlds import LinkedWorlds


def expected_sequences(
    table: pd.DataFrame,
    *,
    distance: Distance,
    within: Duration,
    worlds: int | None = None,
    surrogates: int = 0,
    seed: int = 0,
    min_participation: float | None = None,
    top: int | None = None,
    max_length: int | None = 4,
    participation: Participation = "exact",
    start_with: Types | None = None,
    end_with: Types | None = None,
    contain: Types | None = None,
    closed: bool = False,
    max_sequences: int | None = MAX_SEQUENCES,
    client: Client = None,
) -> pd.DataFrame:
    """Find event sequences among points whose places or times are uncertain.

    A possible world gives each instance one place and time, and is linked as by `follow_points`.
    A sequence is scored by the expected value of its participation index over the worlds.

    Parameters
    ----------
    table
        The event table. It may state alternative locations (rows of one `id`, each with a
        `probability`), a `position_error`, or a time window from `earliest` to `latest`.
    distance, within
        As in `follow_points`.
    worlds
        The number of possible worlds to sample. By default, up to 4,096 worlds are all
        enumerated, and if there are more, 200 are sampled.
    surrogates
        The number of surrogates for the test of `sequence_chance`, such as 999, or 0 for none. It
        shifts an event with all its alternatives, and sums links over a sample of worlds.
    seed
        The seed of the sampled worlds and of the surrogates.
    min_participation, top, max_length, participation, closed, max_sequences
        As in `mine_sequences`. They apply to the expected index.
    start_with, end_with, contain
        As in `mine_sequences`.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    pandas.DataFrame
        `sequence`, `length`, `participation` (the expected index) and `error` (its standard
        error, 0 if the worlds were enumerated), in the order of `mine_sequences`. `surrogates`
        adds the columns of `sequence_chance`.

    References
    ----------
    Maciąg, A Framework for Discovering Frequent Event Graphs from Uncertain Event-based
    Spatio-temporal Data, Section 3.1, for possible worlds.

    Examples
    --------
    >>> table = pd.DataFrame({"id": list("abb"), "type": list("ABB"), "x": [0, 1, 9], "y": 0})
    >>> table = table.assign(start=[0, 1, 1], probability=[1, 0.25, 0.75])
    >>> expected_sequences(table, distance=2, within=2)
      sequence  length  participation  error
    0   (A, B)       2           0.25    0.0
    """
    rows = Located.of(table, distance)
    query = query_of(rows.type_names, **search_options(locals()))
    ensemble = Worlds.of(rows, distance=distance, within=within).ensemble(worlds, seed)
    surrogates = whole("surrogates", surrogates, least=0)
    linked = LinkedWorlds.of(rows, ensemble, client)
    found = linked.sequences(query, client)
    test = ChanceTest(surrogates, seed, False, query.exact, query.max_sequences)
    return test.applied(linked.shifted(seed, client), found, client) if surrogates else found
