"""Permutation tests of many pairs, in rounds that give undecided pairs ever more surrogates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from stes.chance import ALPHA, BlockPermutation, benjamini_hochberg, floor_of_p, permutation_p
from stes.compare.inference.null_distribution import NullDistribution
from stes.model import share, whole, whole_or_none
from stes.runtime import Client, Floats, Ints, LimitError, counted, fits_in_memory, warn

MAX_SURROGATES = 10_000_000
"""The default for the most surrogates that any one pair gets."""

_LIMIT = 10**9
_PAIR_BYTES = 200
_EXPECTED_DRAWS = 100
"""The most surrogates that an expected value is the mean of."""
_GROWTH = 16
"""The factor by which an undecided pair's number of surrogates grows in each round."""


@dataclass(frozen=True)
class Rounds:
    """How many surrogates a pair gets at first and at most, and the q that decides it."""

    surrogates: int
    most: int
    max_q: float | None

    @classmethod
    def of(
        cls, surrogates: int, most: int | None = MAX_SURROGATES, max_q: float | None = ALPHA
    ) -> Self:
        """Validate the options `surrogates`, `max_surrogates` and `max_q`."""
        if whole("surrogates", surrogates) > _LIMIT:
            raise LimitError(f"`surrogates=` may be at most {_LIMIT:,}. The default is enough.")
        most = min(whole_or_none("max_surrogates", most) or _LIMIT, _LIMIT)
        max_q = None if max_q is None else share("max_q", max_q, zero=False)
        return cls(int(surrogates), most, max_q)

    def test_all(self, null: NullDistribution, square: bool, client: Client) -> pd.DataFrame:
        """Test every pair, as in `test`. A `square` comparison has no pairs on its diagonal.

        Under a symmetric statistic each pair is listed once.
        """
        shape, symmetric = null.comparison.shape, null.statistic.symmetric
        count = shape[0] * (shape[1] - square) // (1 + symmetric)
        advice = "Choose fewer sites with `EventMatrix.select`, or use `event_network`."
        fits_in_memory(count * _PAIR_BYTES, f"Testing {count:,} pairs", advice)
        listed = ~np.eye(*shape, dtype=bool) if square else np.ones(shape, bool)
        pairs = np.nonzero(np.tril(listed) if symmetric else listed)
        real = null.observed(client)
        expected = null.moments(min(self.surrogates, _EXPECTED_DRAWS), client)[0]
        matches = null.matches(real, expected, self.surrogates, client)
        return self._decided(null, pairs, real[pairs], expected[pairs], matches[pairs], client)

    def test(
        self, null: NullDistribution, pairs: Sequence[Ints], real: Floats, client: Client
    ) -> pd.DataFrame:
        """Test the pairs at the given rows and columns of `null`, whose statistics are `real`.

        The result has each pair's `row` and `column`, the statistic's `value`, its `expected`
        value, `p`, `q` and the number of `surrogates`. An unknown value is not tested.
        """
        expected = null.moments(min(self.surrogates, _EXPECTED_DRAWS), client, pairs)[0]
        matches = null.matches(real, expected, self.surrogates, client, pairs)
        return self._decided(null, pairs, real, expected, matches, client)

    def _decided(
        self,
        null: NullDistribution,
        pairs: Sequence[Ints],
        real: Floats,
        expected: Floats,
        matches: Ints,
        client: Client,
    ) -> pd.DataFrame:
        known = ~np.isnan(real)
        drawn = np.where(known, self.surrogates, 0)
        while True:
            p = permutation_p(matches, drawn)
            q = benjamini_hochberg(p)
            # Such a pair beat all its surrogates, and only their number keeps it from passing.
            undecided = (matches == 0) & (q > (self.max_q or 1))
            fewest = int(drawn[undecided].min()) if undecided.any() else 0
            if not fewest or (more := self._more(fewest, int(known.sum()))) <= fewest:
                break
            again = undecided & (drawn == fewest)
            some = [positions[again] for positions in pairs]
            matches[again] = null.matches(real[again], expected[again], more, client, some)
            drawn[again] = more
        if fewest:
            warn(
                f"No surrogate matched {counted(int(undecided.sum()), 'pair')} whose q is still "
                f"above {self.max_q:g}. Raise `max_surrogates=` to decide them."
            )
        elif known.any() and not (q <= ALPHA).any():
            warn_of_floor(
                null.models, int(known.sum()), self.most if self.max_q else self.surrogates
            )
        found = {"row": pairs[0], "column": pairs[1], "value": real}
        found |= {"expected": np.where(known, expected, np.nan), "p": p, "q": q}
        return pd.DataFrame({**found, "surrogates": drawn}, copy=False)

    def _more(self, fewest: int, tests: int) -> int:
        """Return the surrogates of the next round: one less than a square, the quickest shape."""
        # With this many and no match, a pair reaches `max_q` even if it is the only one to do so.
        enough = tests / (self.max_q or 1)
        side = math.isqrt(int(min(_GROWTH * fewest, enough))) + 1
        return min(side, math.isqrt(self.most + 1)) ** 2 - 1


def warn_of_floor(
    models: Sequence[BlockPermutation], tests: int, surrogates: int | None = None
) -> None:
    """Warn if the record, or any limit on the `surrogates`, allows no p low enough to pass."""
    distinct = max(model.arrangements for model in models) - 1
    asked = distinct + 1 if surrogates is None else surrogates
    if sentence := floor_of_p(min(distinct, asked), asked=asked, tests=tests):
        warn(sentence + f" The surrogates are {models[0].layout.description}." * (distinct < asked))
