"""The level-wise (Apriori) search, which grows sequences one type at a time.

A sequence's *prevalence* is the score that is thresholded: its participation index, or a summary
of its indices in several versions of a graph.

The index is anti-monotone. A chain contains a chain for each contiguous part of its sequence,
and a sequence's forward sets lie within those of its suffix. So, exact or forward, and in each
version, a sequence scores no more than it does without its first or its last type. Only
sequences of which both those parts were kept are tried. Leaving out a type in the middle gives
no such bound.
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
"""The fewest and most candidates of each length sampled to estimate a search's size."""
_FORECAST_MARGIN = 4
"""The factor by which a search's estimated size must exceed the limit to be refused."""

Summary: TypeAlias = Callable[[Floats], Floats]
"""A function from participation indices, by (sequence, version), to result columns.

The first column is the prevalence, which must not rise as a sequence grows. A prevalence of 0
drops the sequence.
"""


@dataclass(frozen=True)
class Query:
    """The validated thresholds, constraints and limits of a search for sequences."""

    exact: bool
    max_length: int | None
    threshold: float = 0.0
    """The least prevalence."""
    top: int | None = None
    focus: Focus = field(default_factory=Focus)
    closed: bool = False
    max_sequences: int | None = MAX_SEQUENCES
    advice: str = ""
    """The remedy that a `LimitError` suggests when the search finds too many sequences."""


class Level(NamedTuple):
    """The sequences of one length, as sorted rows of type codes, with their summary columns."""

    sequences: Ints
    columns: Floats

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Concatenate several batches of sequences of the same length."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def prevalence(self) -> Floats:
        """The score by which each sequence is ranked and pruned: its first summary column."""
        return self.columns[:, 0]

    def where(self, kept: Bools) -> Self:
        """Select the sequences for which `kept` is true."""
        return self if kept.all() else type(self)(self.sequences[kept], self.columns[kept])


@dataclass(frozen=True)
class Search:
    """A level-wise search for the sequences that match a query, in some versions of a graph."""

    versions: Versions
    query: Query
    summary: Summary = np.asarray

    def run(self, client: Client = None) -> list[Level]:
        """Find the matching sequences, as a level for each length from 2.

        With `top`, the levels may have more than that many, and the caller keeps the best.
        """
        query, everything = self.query, self.versions.pairs()
        pairs = self._scored(everything, query.threshold, 0, client)
        level = pairs.where(query.focus.can_grow(pairs.sequences))
        wanted = [level.where(query.focus.matches(level.sequences))]
        stored, is_forecast = len(level.prevalence), query.top is not None
        while len(level.prevalence) and level.sequences.shape[1] != query.max_length:
            length = level.sequences.shape[1] + 1
            threshold = self._threshold(wanted)
            kept_pairs = pairs.sequences[pairs.prevalence >= threshold]
            candidates = self._grown(level.sequences[level.prevalence >= threshold], kept_pairs)
            if not is_forecast and len(candidates) * self._cost(length) > _LINKS_BEFORE_FORECAST:
                is_forecast = True
                self._forecast(candidates, kept_pairs, length, stored, client)
            level = self._scored(candidates, threshold, stored, client)
            stored += len(level.prevalence)
            wanted.append(level.where(query.focus.matches(level.sequences)))
            if query.closed:
                wanted[-2] = wanted[-2].where(_is_closed(*wanted[-2:]))
        return wanted

    def scores(self, sequences: Collection[Codes], client: Client = None) -> list[Level]:
        """Score only the given sequences. As in a search, those with no chain are left out."""
        return [self._scored(rows, 0.0, 0, client) for rows in levels_of(sequences)]

    def _threshold(self, shorter: list[Level]) -> float:
        """Return the least prevalence of the next length, raised once `top` shorter ones exist."""
        query, threshold = self.query, self.query.threshold
        # Whether the longest so far are closed is not yet known.
        sure = shorter[:-1] if query.closed else shorter
        if query.top is None or sum(len(level.prevalence) for level in sure) < query.top:
            return threshold
        last = np.sort(np.concatenate([level.prevalence for level in sure]))[-query.top]
        return max(threshold, math.nextafter(last, 2))  # the shorter of two equals comes first

    def _grown(self, sequences: Ints, pairs: Ints) -> Join:
        if self.query.focus.start_with:
            return Join.of(sequences, pairs)
        return Join.of(pairs if self.query.focus.end_with else sequences, sequences)

    def _cost(self, length: int) -> float:
        """Estimate the time to score one sequence of this length, in units of links read."""
        return length * (self.versions.links_per_step() + 50 + 4 * len(self.versions))

    def _scored(
        self, candidates: Join | Ints, threshold: float, stored: int, client: Client
    ) -> Level:
        """Score candidates in parallel, and keep those that reach `threshold`.

        Raises `LimitError` if they are too many, counting the `stored` sequences found before.
        """
        length = _rows(candidates, slice(0, 0)).shape[1]
        size = max(32, int(_LINKS_PER_TASK / self._cost(length)))
        tasks = slices(len(candidates), size) or [slice(0, 0)]
        label, parts = f"Sequences of {length}", []
        for part in parallel_map(
            _score, tasks, self, candidates, threshold, label=label, client=client
        ):
            parts.append(part)
            stored += len(part.prevalence)
            self._check(stored, length if len(part.prevalence) else 0)
            fits_in_memory(2 * stored * part.columns[:1].nbytes, "The result", self.query.advice)
        return Level.joined(parts)

    def _check(self, stored: int, length: int) -> None:
        most, advice = self.query.max_sequences, self.query.advice
        if most is not None and stored > most:
            raise LimitError(
                f"There are more than {most:,} sequences. {advice} Or raise `max_sequences=`."
            )
        if self.query.max_length is None and length > LONGEST:
            raise LimitError(f"Some sequences are over {LONGEST} types long. Give a `max_length=`.")

    def _forecast(
        self, candidates: Join, pairs: Ints, shortest: int, stored: float, client: Client
    ) -> None:
        """Estimate the search's size from a sample, and refuse it if far past `max_sequences`."""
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
            kept = self._scored(sample, query.threshold, 0, client).sequences
            # Less two standard errors, so that a few lucky draws refuse nothing.
            stored += weight * max(0, len(kept) - 2 * math.sqrt(len(kept) * (1 - len(kept) / size)))
            if stored > _FORECAST_MARGIN * query.max_sequences:
                raise LimitError(
                    f"Judging by a sample, there are about {float(f'{stored:.1g}'):,.0f} sequences "
                    f"of up to {length} types, and the limit is {query.max_sequences:,}. "
                    f"{query.advice} Or raise `max_sequences=`."
                )
            grows_back = query.focus.end_with and not query.focus.start_with
            candidates = Join.of(pairs, kept) if grows_back else Join.of(kept, pairs)


def levels_of(sequences: Collection[Codes]) -> list[Ints]:
    """Sort the distinct sequences into an array for each length, the shortest first."""
    by_length = groupby(sorted(set(sequences), key=lambda codes: (len(codes), codes)), len)
    return [np.array([*rows], np.int32) for _, rows in by_length]


def columns_of(sequences: list[Codes], levels: list[Level], width: int) -> Floats:
    """Look up some sequences' summary columns in `levels`. A missing sequence gets zeros."""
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


def _score(span: slice, search: Search, candidates: Join | Ints, threshold: float) -> Level:
    query, sequences = search.query, _rows(candidates, span)
    if sequences.shape[1] == query.max_length:
        sequences = sequences[query.focus.matches(sequences)]
    level = Level(
        sequences, search.versions.score(sequences, exact=query.exact, threshold=threshold)
    )
    level = level.where(level.columns.max(axis=1) > 0)
    level = Level(level.sequences, search.summary(level.columns))
    return level.where((level.prevalence > 0) & (level.prevalence >= threshold))


def _is_closed(level: Level, longer: Level) -> Bools:
    """Tell for each sequence whether no extension in `longer` has the same prevalence."""
    is_closed = np.ones(len(level.prevalence), bool)
    for part in (longer.sequences[:, :-1], longer.sequences[:, 1:]):
        rows = find(level.sequences, part)
        known = rows >= 0
        is_closed[rows[known][level.prevalence[rows[known]] == longer.prevalence[known]]] = False
    return is_closed
