"""The null distribution of the participation index, from start times permuted within types."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from stes.model import NEARLY
from stes.runtime import Client, Floats, Ints, stable_order
from stes.sequences.inference.empirical_fdr import false_discovery_rates
from stes.sequences.search.focus import Codes
from stes.sequences.search.levelwise import Level, Query, Search, columns_of
from stes.sequences.search.versions import Versions

FEWER_SURROGATES = "Lower `surrogates=`."

_BEATEN, _REAL, _SURROGATES = 1, 2, 3
"""The columns of `_summary` after the first: the number of surrogates that score below the
observed graph, the observed index, and the first of the surrogates' indices.
"""


def permuted(start: Floats, types: Ints, seed: int, number: int) -> Floats:
    """Permute the start times among the instances of each type, for surrogate `number`."""
    shuffled = np.random.default_rng([seed, number]).permutation(len(types))
    times = np.empty_like(start)
    times[stable_order(types)] = start[shuffled[stable_order(types[shuffled])]]
    return times


@dataclass(frozen=True)
class NullDistribution:
    """Surrogate follow graphs, together with the observed graphs that they are tested against.

    There is one observed graph, or one for each possible world of uncertain events. In
    `versions` the observed graphs come first, and the surrogates after them.
    """

    versions: Versions
    weights: Floats
    """The weight of each observed graph in the expected index. They sum to 1."""
    origins: Ints
    """For each surrogate, the observed graph that it was made from and is compared with."""

    def chance(
        self, sequences: list[Codes], mined_at: Floats | None, query: Query, client: Client
    ) -> dict[str, Floats]:
        """Test some sequences, and return their columns `expected`, `lift`, `p` and `q`.

        If the sequences were selected for their participation indices, `mined_at` gives those,
        and q allows for every sequence that scores as well in any graph. With None, it allows
        only for the sequences given.
        """
        summary = partial(_summary, self.weights, self.origins)
        advice = "Test fewer or stronger sequences, or lower `surrogates=`."
        plain = Query(query.exact, max(map(len, sequences)), max_sequences=None, advice=advice)
        if mined_at is None:
            family = Search(self.versions, plain, summary).scores(sequences, client)
        else:
            thresholds = _thresholds(sequences, mined_at)
            family_query = replace(plain, thresholds=thresholds, max_sequences=query.max_sequences)
            family = Search(self.versions, family_query, summary).run(client)
        count = len(self.origins)
        columns = columns_of(sequences, family, _SURROGATES + count)
        expected = columns[:, _SURROGATES:].mean(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            lift = columns[:, _REAL] / expected
        p = (1 + count - columns[:, _BEATEN]) / (1 + count)
        indices = [Level(level.sequences, level.columns[:, _REAL:]) for level in family]
        rates = columns_of(sequences, false_discovery_rates(indices, self.versions.sizes), 1)
        return {"expected": expected, "lift": lift, "p": p, "q": np.maximum(p, rates[:, 0])}


def _summary(weights: Floats, origins: Ints, index: Floats) -> Floats:
    real, surrogates = index[:, : len(weights)], index[:, len(weights) :]
    beaten = np.count_nonzero(surrogates < real.take(origins, axis=1), axis=1)
    mean = (real * weights).sum(axis=1)
    return np.column_stack([np.maximum(mean, surrogates.max(axis=1)), beaten, mean, surrogates])


def _thresholds(sequences: list[Codes], observed: Floats) -> tuple[float, ...]:
    """For each length from 2, find the lowest index of a sequence that is at least so long."""
    lowest = np.ones(max(map(len, sequences)) + 1)
    np.minimum.at(lowest, list(map(len, sequences)), observed)
    return tuple(accumulate(lowest[::-1] * NEARLY, min))[::-1][2:]
