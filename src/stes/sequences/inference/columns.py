"""The columns that a test against chance adds to a table of sequences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stes.chance import ALPHA
from stes.follow import PairCounts, PairTests, ShiftedLinks, direction_p, drawn_shifts
from stes.runtime import Client, Floats, Ints, LimitError
from stes.sequences.inference.baseline import expected_indices
from stes.sequences.inference.findings import redundant
from stes.sequences.inference.longer import longer_tests
from stes.sequences.search.focus import sequence_list
from stes.sequences.search.joins import Join, find
from stes.sequences.search.levelwise import Level, columns_of, levels_of

_OF_PAIRS = "links", "expected_links", "ratio", "reverse_links", "direction_p"


@dataclass(frozen=True)
class ChanceTest:
    """The validated options of `sequence_chance`."""

    surrogates: int
    seed: int
    planned: bool
    exact: bool
    max_sequences: int | None

    def applied(self, shifted: ShiftedLinks, found: pd.DataFrame, client: Client) -> pd.DataFrame:
        """Add the test's columns to sequences that have their `length` and `participation`."""
        if found.empty:
            blank = dict.fromkeys(["expected", "lift", "p", "q", *_OF_PAIRS], 0.0)
            return found.assign(**blank, redundant=False)
        codes = sequence_list(found, shifted.type_names)
        given = levels_of(codes)
        shifts = drawn_shifts(shifted, self.surrogates, self.seed)
        counts = PairCounts.of(shifted, self.seed, None, client)
        planned = _parts(given, 2) if self.planned else None
        pairs = PairTests.of(counts, shifts, self.seed, pairs=planned)
        tested = self._upwards(
            shifted, Level(pairs.pairs, np.hstack([pairs.p, pairs.q])), given, shifts, client
        )

        baselines = expected_indices(shifted, given, self.exact, client)
        levels = [
            Level(rows, np.column_stack([baseline, _weakest_part(rows, tested)]))
            for rows, baseline in zip(given, baselines, strict=True)
        ]
        expected, p, q = columns_of(codes, levels, 3).T
        p, q = np.where(found["participation"] > 0, [p, q], 1.0)
        of_pairs = columns_of(codes, [_pair_columns(counts, _parts(given, 2))], len(_OF_PAIRS))
        of_pairs[found["length"].to_numpy() > 2] = np.nan
        result = found.assign(expected=expected, lift=found["participation"] / expected, p=p, q=q)
        result = result.assign(**dict(zip(_OF_PAIRS, of_pairs.T, strict=True)))
        result = result.assign(redundant=redundant(result))
        result.attrs["null_model"] = shifted.strata.sentence
        return result

    def _upwards(
        self, shifted: ShiftedLinks, pairs: Level, given: list[Ints], shifts: Ints, client: Client
    ) -> list[Level]:
        """Test ever longer sequences, each only if both its longest parts had a small p."""
        tested = [pairs]
        for length in range(3, given[-1].shape[1] + 1):
            shorter = tested[-1].sequences
            passed = shorter[_weakest_part(shorter, tested)[:, 0] <= ALPHA]
            join = Join.of(passed, passed)
            if self.max_sequences is not None and len(join) > self.max_sequences:
                raise LimitError(
                    f"q would have to allow for {len(join):,} sequences of {length} types. Test "
                    "shorter ones, or raise `max_sequences=`."
                )
            candidates = join.rows(np.arange(len(join)))
            if self.planned:
                candidates = candidates[find(_parts(given, length), candidates) >= 0]
            if not len(candidates):
                break
            tested.append(Level(candidates, longer_tests(shifted, candidates, shifts, client)))
        return tested


def _parts(levels: list[Ints], length: int) -> Ints:
    """List the distinct contiguous parts, of one length, of some sequences."""
    parts = [
        rows[:, at : at + length] for rows in levels for at in range(rows.shape[1] - length + 1)
    ]
    return np.unique(np.concatenate(parts), axis=0)


def _weakest_part(sequences: Ints, tested: list[Level]) -> Floats:
    """Return the largest p and q of each sequence and its parts. A pair with no links has 1."""
    weakest = np.zeros((len(sequences), 2))
    for level in tested:
        length = level.sequences.shape[1]
        # An untested longer part has a shorter one that failed.
        columns = np.vstack([level.columns, np.full(2, float(length == 2))])
        for at in range(sequences.shape[1] - length + 1):
            rows = find(level.sequences, sequences[:, at : at + length])
            weakest = np.maximum(weakest, columns[rows])
    return weakest


def _pair_columns(counts: PairCounts, pairs: Ints) -> Level:
    """Describe some pairs of types, each beside its reverse."""
    no_shift = np.zeros((1, len(counts.shifted.strata)), np.int16)
    both = PairTests.of(counts, no_shift, 0, pairs=np.vstack([pairs, pairs[:, ::-1]]))
    rows, reverse = find(both.pairs, pairs), find(both.pairs, pairs[:, ::-1])
    links, reverse_links, expected = (
        both.links[rows, 0],
        both.links[reverse, 0],
        both.expected[rows, 0],
    )
    direction = direction_p(counts.shifted, pairs, expected - both.expected[reverse, 0])
    direction[rows == reverse] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = links, expected, links / expected, reverse_links, direction
    return Level(pairs, np.column_stack(columns))
