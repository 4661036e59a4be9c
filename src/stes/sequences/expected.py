"""`expected_sequences`: the participation index of uncertain events, over their possible worlds."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from stes.follow import Ensemble, Links, World, Worlds
from stes.model import Types, whole
from stes.model.space import Distance
from stes.model.table import Located, ids_at
from stes.model.time import Duration
from stes.runtime import Client, Floats, Ints, parallel_map
from stes.sequences.inference.surrogates import FEWER_SURROGATES, NullDistribution, permuted
from stes.sequences.options import Participation, query_of, search_options
from stes.sequences.results import to_frame
from stes.sequences.search.focus import sequence_list
from stes.sequences.search.levelwise import MAX_SEQUENCES, Query, Search
from stes.sequences.search.versions import Population, Versions

_DECIMALS = 13
"""The decimals kept in sums of probabilities, so that equal sums tie despite rounding error."""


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
        The number of surrogates for a permutation test, or 0 for no test. Each permutes the
        times of one world, and p is the share that score at least as well as their own world.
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
        adds the `expected`, `lift`, `p` and `q` of `sequence_chance`.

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
    return linked.with_chance(found, query, surrogates, seed, client) if surrogates else found


@dataclass(frozen=True)
class LinkedWorlds:
    """The follow graphs of a table's possible worlds, ready to be searched for sequences."""

    rows: Located
    ensemble: Ensemble
    population: Population
    versions: Versions

    @classmethod
    def of(cls, rows: Located, ensemble: Ensemble, client: Client = None) -> Self:
        """Build the follow graph of every world in an ensemble."""
        locations = ensemble.worlds.locations
        population = Population.of(rows.type_names, locations.types[locations.firsts])
        spans = ensemble.tasks(ensemble.size)
        links = chain.from_iterable(
            parallel_map(_links, spans, ensemble, label="Worlds", client=client)
        )
        advice = "Lower `worlds=`, `distance=` or `within=`."
        versions = Versions.stacked(population, links, ensemble.size, advice)
        return cls(rows, ensemble, population, versions)

    def sequences(self, query: Query, client: Client = None) -> pd.DataFrame:
        """Find the sequences that match a query, with their expected index and its error."""
        summary = partial(_expectation, self.ensemble.weights(), self.ensemble.exact)
        levels = Search(self.versions, query, summary).run(client)
        return to_frame(levels, self.rows.type_names, ["participation", "error"], top=query.top)

    def with_chance(
        self, found: pd.DataFrame, query: Query, surrogates: int, seed: int, client: Client = None
    ) -> pd.DataFrame:
        """Add a permutation test's `expected`, `lift`, `p` and `q` to rows from `sequences`."""
        if found.empty:
            return found.assign(expected=0.0, lift=0.0, p=0.0, q=0.0)
        weights = self.ensemble.weights()
        origins = np.random.default_rng(seed).choice(len(weights), surrogates, p=weights)
        spans, shared = self.ensemble.tasks(surrogates), (self.ensemble, origins, seed)
        drawn = parallel_map(_surrogates, spans, *shared, label="Surrogates", client=client)
        versions = Versions.stacked(
            self.population, chain.from_iterable(drawn), surrogates, FEWER_SURROGATES
        )
        both = Versions.of(self.population, [*self.versions.layers, *versions.layers])
        codes = sequence_list(found, self.rows.type_names)
        unrounded = found["participation"].to_numpy() - 10.0**-_DECIMALS
        return found.assign(
            **NullDistribution(both, weights, origins).chance(codes, unrounded, query, client)
        )

    def links(self) -> pd.DataFrame:
        """List the links of all worlds, likeliest first, with the `probability` of each."""
        links = self.versions.weighed_links(self.population, self.ensemble.weights())
        order = np.argsort(-links.strengths.round(_DECIMALS), kind="stable")
        locations = self.ensemble.worlds.locations
        ids = ids_at(self.rows.table, locations.row[locations.firsts])
        types = pd.array(self.rows.type_names, dtype="str")[self.population.types]
        leaders, followers = links.leaders[order], links.followers[order]
        return pd.DataFrame(
            {
                "leader": ids[leaders],
                "follower": ids[followers],
                "probability": links.strengths[order].round(_DECIMALS),
                "leader_type": types[leaders],
                "follower_type": types[followers],
            }
        )


def _links(span: slice, ensemble: Ensemble) -> list[Links]:
    worlds = map(ensemble.world, range(span.start, span.stop))
    return [_between_instances(world, world.links) for world in worlds]


def _surrogates(span: slice, ensemble: Ensemble, origins: Ints, seed: int) -> list[Links]:
    found = []
    for number, world in enumerate(map(ensemble.world, origins[span].tolist()), span.start):
        # Numbered on from the worlds, so that none shares a world's random draws.
        times = permuted(world.times, world.types, seed, ensemble.size + number)
        found.append(_between_instances(world, ensemble.worlds.link(world.points, times)))
    return found


def _between_instances(world: World, links: Links) -> Links:
    """Renumber links from a world's vertices to instances, which all worlds number alike."""
    instance = np.argsort(world.vertex).astype(np.int32)
    return Links(instance[links.leaders], instance[links.followers], links.strengths)


def _expectation(weights: Floats, exact: bool, index: Floats) -> Floats:
    mean = (index * weights).sum(axis=1).round(_DECIMALS)
    error = np.zeros(len(index)) if exact else index.std(axis=1, ddof=1) / np.sqrt(len(weights))
    return np.column_stack([mean, error.round(_DECIMALS)])
