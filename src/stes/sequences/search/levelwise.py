"""The one search: sequences grow a type at a time, and each is scored in all versions of a graph.

A chain holds a chain for each stretch of its sequence, and the forward sets of a sequence lie
within those of its ending. So under either participation, and in each version, a sequence scores
no more than it does without its first or its last type. Only sequences of which both those parts
were kept are tried. Nothing of the kind holds for leaving out a type in the middle.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from stes.runtime import (
    Bools,
    Client,
    Floats,
    Ints,
    LimitError,
    fits_in_memory,
    parallel_map,
    slices,
)
from stes.sequences.search.focus import Codes, Focus
from stes.sequences.search.joins import Join, find
from stes.sequences.search.versions import Versions

MAX_SEQUENCES = 2_000_000
LONGEST = 250
"""The length past which a search with no `max_length` is refused."""

_LINKS_PER_TASK = 8e6
_LINKS_BEFORE_FORECAST = 2e8
_FORECAST_SAMPLE = 32, 1000
"""The least and most sequences of each length, by how costly they are."""
_FORECAST_MARGIN = 4
"""A forecast must pass the limit this many times over to be believed."""

Summary: TypeAlias = Callable[[Floats], Floats]
"""Turns the index (sequence, version) into result columns. The search goes by the first, the
merit, which must not rise as a sequence grows. A merit of 0 drops the sequence."""


@dataclass(frozen=True)
class Query:
    """What to search for."""

    exact: bool
    max_length: int | None
    floors: tuple[float, ...] = (0.0,)
    """The least merit at length 2, at 3 and so on, never falling. The last holds from there on."""
    top: int | None = None
    focus: Focus = field(default_factory=Focus)
    closed: bool = False
    max_sequences: int | None = MAX_SEQUENCES
    advice: str = ""
    """How to find fewer."""


class Level(NamedTuple):
    """Sequences of one length, as rows of type codes in order, and their summaries."""

    sequences: Ints
    columns: Floats

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """The parts, one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def merit(self) -> Floats:
        """What the search goes by."""
        return self.columns[:, 0]

    def where(self, kept: Bools) -> Self:
        """Some of the sequences."""
        return self if kept.all() else type(self)(self.sequences[kept], self.columns[kept])


@dataclass(frozen=True)
class Search:
    """A query on some versions of a graph."""

    versions: Versions
    query: Query
    summary: Summary = np.asarray

    def run(self, client: Client = None) -> list[Level]:
        """The wanted sequences of length 2, of 3 and so on. With `top`, maybe more than that."""
        query, everything = self.query, self.versions.pairs()
        pairs = self._scored(everything, query.floors[0], 0, client)
        level = pairs.where(query.focus.can_grow(pairs.sequences))
        wanted = [level.where(query.focus.holds(level.sequences))]
        held, is_forecast = len(level.merit), query.top is not None
        while len(level.merit) and level.sequences.shape[1] != query.max_length:
            length = level.sequences.shape[1] + 1
            floor = self._floor(length, wanted)
            kept_pairs = pairs.sequences[pairs.merit >= floor]
            candidates = self._grown(level.sequences[level.merit >= floor], kept_pairs)
            if not is_forecast and len(candidates) * self._cost(length) > _LINKS_BEFORE_FORECAST:
                is_forecast = True
                self._forecast(candidates, kept_pairs, length, held, client)
            level = self._scored(candidates, floor, held, client)
            held += len(level.merit)
            wanted.append(level.where(query.focus.holds(level.sequences)))
            if query.closed:
                wanted[-2] = wanted[-2].where(_is_closed(*wanted[-2:]))
        return wanted

    def scores(self, sequences: Collection[Codes], client: Client = None) -> list[Level]:
        """Score just these sequences. As in a search, those with no chain are left out."""
        by_length = groupby(sorted(set(sequences), key=lambda codes: (len(codes), codes)), len)
        return [self._scored(np.array([*rows], np.int32), 0.0, 0, client) for _, rows in by_length]

    def _floor(self, length: int, shorter: list[Level]) -> float:
        """The least merit that a sequence of this length needs."""
        query = self.query
        floor = query.floors[min(length - 2, len(query.floors) - 1)]
        # Whether the longest so far are closed is not yet known.
        sure = shorter[:-1] if query.closed else shorter
        if query.top is None or sum(len(level.merit) for level in sure) < query.top:
            return floor
        last = np.sort(np.concatenate([level.merit for level in sure]))[-query.top]
        return max(floor, math.nextafter(last, 2))  # the shorter of two equals comes first

    def _grown(self, sequences: Ints, pairs: Ints) -> Join:
        if self.query.focus.start_with:
            return Join.of(sequences, pairs)
        return Join.of(pairs if self.query.focus.end_with else sequences, sequences)

    def _cost(self, length: int) -> float:
        """About how many links' worth of time one sequence takes."""
        return length * (self.versions.links_per_step() + 50 + 4 * len(self.versions))

    def _scored(self, candidates: Join | Ints, floor: float, held: int, client: Client) -> Level:
        """The candidates that reach `floor`, unless with the `held` ones they are too many."""
        length = _rows(candidates, slice(0, 0)).shape[1]
        size = max(32, int(_LINKS_PER_TASK / self._cost(length)))
        tasks = slices(len(candidates), size) or [slice(0, 0)]
        label, parts = f"Sequences of {length}", []
        for part in parallel_map(
            _score, tasks, self, candidates, floor, label=label, client=client
        ):
            parts.append(part)
            held += len(part.merit)
            self._check(held, length if len(part.merit) else 0)
            fits_in_memory(2 * held * part.columns[:1].nbytes, "The result", self.query.advice)
        return Level.joined(parts)

    def _check(self, held: int, length: int) -> None:
        most, advice = self.query.max_sequences, self.query.advice
        if most is not None and held > most:
            raise LimitError(
                f"There are more than {most:,} sequences. {advice} Or raise `max_sequences=`."
            )
        if self.query.max_length is None and length > LONGEST:
            raise LimitError(f"Some sequences are over {LONGEST} types long. Give a `max_length=`.")

    def _forecast(
        self, candidates: Join, pairs: Ints, shortest: int, held: float, client: Client
    ) -> None:
        """Follow a sample of the candidates to the end, and refuse a search far past the limit."""
        query, weight = self.query, 1.0
        if query.max_sequences is None:
            return
        random = np.random.default_rng(0)
        for length in range(shortest, (query.max_length or LONGEST) + 1):
            if not len(candidates):
                return
            affordable = np.clip(_LINKS_BEFORE_FORECAST / self._cost(length) / 4, *_FORECAST_SAMPLE)
            size = min(len(candidates), int(affordable))
            sample = candidates.rows(np.sort(random.choice(len(candidates), size, replace=False)))
            weight *= len(candidates) / size
            kept = self._scored(sample, self._floor(length, []), 0, client).sequences
            # Less two standard errors, so that a few lucky draws refuse nothing.
            held += weight * max(0, len(kept) - 2 * math.sqrt(len(kept) * (1 - len(kept) / size)))
            if held > _FORECAST_MARGIN * query.max_sequences:
                raise LimitError(
                    f"Judging by a sample, there are about {float(f'{held:.1g}'):,.0f} sequences "
                    f"of up to {length} types, and the limit is {query.max_sequences:,}. "
                    f"{query.advice} Or raise `max_sequences=`."
                )
            grows_back = query.focus.end_with and not query.focus.start_with
            candidates = Join.of(pairs, kept) if grows_back else Join.of(kept, pairs)


def columns_of(sequences: list[Codes], levels: list[Level], width: int) -> Floats:
    """The columns of some sequences. Those that no level has are 0."""
    columns, lengths = np.zeros((len(sequences), width)), np.array(list(map(len, sequences)))
    for level in levels:
        places = np.flatnonzero(lengths == level.sequences.shape[1])
        if len(places):
            rows = find(level.sequences, np.array([sequences[place] for place in places]))
            columns[places[rows >= 0]] = level.columns[rows[rows >= 0]]
    return columns


def _rows(candidates: Join | Ints, span: slice) -> Ints:
    if isinstance(candidates, Join):
        return candidates.rows(np.arange(span.start, span.stop))
    return candidates[span]


def _score(span: slice, search: Search, candidates: Join | Ints, floor: float) -> Level:
    query, sequences = search.query, _rows(candidates, span)
    if sequences.shape[1] == query.max_length:
        sequences = sequences[query.focus.holds(sequences)]
    level = Level(sequences, search.versions.score(sequences, exact=query.exact, floor=floor))
    level = level.where(level.columns.max(axis=1) > 0)
    level = Level(level.sequences, search.summary(level.columns))
    return level.where((level.merit > 0) & (level.merit >= floor))


def _is_closed(level: Level, longer: Level) -> Bools:
    """Whether each sequence loses merit with any type that `longer` adds at either end."""
    is_closed = np.ones(len(level.merit), bool)
    for part in (longer.sequences[:, :-1], longer.sequences[:, 1:]):
        rows = find(level.sequences, part)
        known = rows >= 0
        is_closed[rows[known][level.merit[rows[known]] == longer.merit[known]]] = False
    return is_closed
