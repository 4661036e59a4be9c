"""The follow graphs of the possible worlds of uncertain events, ready to search and to test."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.follow import (
    Ensemble,
    FollowGraph,
    Links,
    ShiftedLinks,
    World,
    likeliest_events,
    points_of,
)
from stes.model.table import Instances, Located
from stes.runtime import Client, Floats, parallel_map
from stes.sequences.results import to_frame
from stes.sequences.search.focus import Codes
from stes.sequences.search.levelwise import Query, Search, columns_of
from stes.sequences.search.versions import Population, Versions

_DECIMALS = 13
"""The decimals kept in sums of probabilities, so that equal sums tie despite rounding error."""

_MOST_TESTED_WORLDS, _TESTED_EVENTS = 64, 20_000
"""The test against chance sums over enough worlds to hold this many events, within the limit."""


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

    def scores(self, sequences: list[Codes], exact: bool, client: Client = None) -> Floats:
        """Return the expected index of the given sequences and its error, as two columns."""
        summary = partial(_expectation, self.ensemble.weights(), self.ensemble.exact)
        search = Search(self.versions, Query(exact, None, max_sequences=None), summary)
        return columns_of(sequences, search.scores(sequences, client), 2)

    @cached_property
    def likeliest(self) -> Instances:
        """The events, each at its likeliest location and in the middle of its window of time."""
        return likeliest_events(self.rows, self.ensemble.worlds.locations)

    @cached_property
    def links(self) -> Links:
        """The links of all worlds among the `likeliest` events, with probabilities as strengths."""
        links = self.versions.weighed_links(self.population, self.ensemble.weights())
        leaders, followers = (
            self.likeliest.of_row[links.leaders],
            self.likeliest.of_row[links.followers],
        )
        order = np.lexsort([followers, leaders])
        return Links(leaders, followers, links.strengths.round(_DECIMALS)).take(order)

    def likeliest_graph(self, settings: dict[str, Any]) -> FollowGraph:
        """Link the `likeliest` events. A link's strength is its probability over all the worlds."""
        events, count = self.likeliest, len(self.likeliest)
        linker = replace(self.ensemble.worlds.linker, points=points_of(events))
        links, possible = linker.links(events.start), self.links
        keys, known = (
            some.leaders.astype(np.int64) * count + some.followers for some in (links, possible)
        )
        strengths = np.append(possible.strengths, 0)[pd.Index(known).get_indexer(keys)]
        return FollowGraph(events, links._replace(strengths=strengths), "points", settings, linker)

    def shifted(self, seed: int, client: Client = None) -> ShiftedLinks:
        """Draw a few worlds, and link them after each shift of the null model."""
        worlds, events = self.ensemble.worlds, self.likeliest
        count = min(_MOST_TESTED_WORLDS, 1 + _TESTED_EVENTS // (len(events) + 1))
        random = np.random.default_rng(seed)
        points, times = zip(
            *(
                worlds.locations.scatter(
                    worlds.locations.pick(events.first_row, random), worlds.lonlat, random
                )
                for _ in range(count if worlds.count > 1 else 1)
            ),
            strict=True,
        )
        return ShiftedLinks.of_worlds(
            events, worlds.linker, np.array(points), np.array(times), client
        )


def _links(span: slice, ensemble: Ensemble) -> list[Links]:
    worlds = map(ensemble.world, range(span.start, span.stop))
    return [_between_instances(world, world.links) for world in worlds]


def _between_instances(world: World, links: Links) -> Links:
    """Renumber links from a world's vertices to instances, which all worlds number alike."""
    instance = np.argsort(world.vertex).astype(np.int32)
    return Links(instance[links.leaders], instance[links.followers], links.strengths)


def _expectation(weights: Floats, exact: bool, index: Floats) -> Floats:
    mean = (index * weights).sum(axis=1).round(_DECIMALS)
    error = np.zeros(len(index)) if exact else index.std(axis=1, ddof=1) / np.sqrt(len(weights))
    return np.column_stack([mean, error.round(_DECIMALS)])
