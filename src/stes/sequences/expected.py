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
from stes.sequences.inference.surrogates import FEWER, Rivals, permuted
from stes.sequences.options import Participation, query_of
from stes.sequences.results import to_frame
from stes.sequences.search.focus import sequence_list
from stes.sequences.search.levelwise import MAX_SEQUENCES, Query, Search
from stes.sequences.search.versions import Population, Versions

_DECIMALS = 13
"""Sums of probabilities are rounded to this, so that equal ones tie."""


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
    """Find sequences among points whose places or times are uncertain.

    The table states alternatives (`probability`), a `position_error`, or a window from `earliest`
    to `latest`. A world gives each instance one place and time, linked as by `follow_points`. Up to
    4,096 worlds are all listed. Otherwise 200 are sampled, or as many as `worlds` says.

    The other options are those of `mine_sequences`, and apply to the expected index.

    Returns `sequence`, `length`, `participation` (the expected index) and `error` (its standard
    error, 0 where the worlds were listed), in the order of `mine_sequences`. With `surrogates`, it
    adds the `expected`, `lift`, `p` and `q` of `sequence_chance`. Each surrogate permutes the times
    of one world, and p is the share that score at least as well as their own world.

    >>> table = pd.DataFrame({"id": list("abb"), "type": list("ABB"), "x": [0, 1, 9], "y": 0})
    >>> table = table.assign(start=[0, 1, 1], probability=[1, 0.25, 0.75])
    >>> expected_sequences(table, distance=2, within=2)
      sequence  length  participation  error
    0   (A, B)       2           0.25    0.0
    """
    rows = Located.of(table, distance)
    query = query_of(
        rows.type_names,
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
    ensemble = Worlds.of(rows, distance=distance, within=within).ensemble(worlds, seed)
    surrogates = whole("surrogates", surrogates, least=0)
    linked = LinkedWorlds.of(rows, ensemble, client)
    found = linked.sequences(query, client)
    return linked.with_chance(found, query, surrogates, seed, client) if surrogates else found


@dataclass(frozen=True)
class LinkedWorlds:
    """The worlds of a table, as versions of one graph."""

    rows: Located
    ensemble: Ensemble
    population: Population
    versions: Versions

    @classmethod
    def of(cls, rows: Located, ensemble: Ensemble, client: Client = None) -> Self:
        """Link each world."""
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
        """The result of `expected_sequences`."""
        summary = partial(_expectation, self.ensemble.weights(), self.ensemble.exact)
        levels = Search(self.versions, query, summary).run(client)
        return to_frame(levels, self.rows.type_names, ["participation", "error"], top=query.top)

    def with_chance(
        self, found: pd.DataFrame, query: Query, surrogates: int, seed: int, client: Client = None
    ) -> pd.DataFrame:
        """Some rows of `sequences`, with what chance would give."""
        if found.empty:
            return found.assign(expected=0.0, lift=0.0, p=0.0, q=0.0)
        weights = self.ensemble.weights()
        origins = np.random.default_rng(seed).choice(len(weights), surrogates, p=weights)
        spans, shared = self.ensemble.tasks(surrogates), (self.ensemble, origins, seed)
        drawn = parallel_map(_surrogates, spans, *shared, label="Surrogates", client=client)
        versions = Versions.stacked(self.population, chain.from_iterable(drawn), surrogates, FEWER)
        both = Versions.of(self.population, [*self.versions.layers, *versions.layers])
        codes = sequence_list(found, self.rows.type_names)
        unrounded = found["participation"].to_numpy() - 10.0**-_DECIMALS
        return found.assign(
            **Rivals(both, weights, origins).chance(codes, unrounded, query, client)
        )

    def links(self) -> pd.DataFrame:
        """Each link of any world, likeliest first, with the `probability` that it exists."""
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
    """A world numbers its vertices in order of time, which differs from world to world."""
    instance = np.argsort(world.vertex).astype(np.int32)
    return Links(instance[links.leaders], instance[links.followers], links.strengths)


def _expectation(weights: Floats, exact: bool, index: Floats) -> Floats:
    mean = (index * weights).sum(axis=1).round(_DECIMALS)
    error = np.zeros(len(index)) if exact else index.std(axis=1, ddof=1) / np.sqrt(len(weights))
    return np.column_stack([mean, error.round(_DECIMALS)])
