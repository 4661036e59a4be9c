"""Stuck and dead sensors: runs of one value, while the neighbours' values go on changing."""

from collections.abc import Iterator

import numpy as np

from stes.compare.quality.neighborhoods import Fault
from stes.runtime import Array, Ints

_VOTERS = 7
_LEAST_SURPRISE = 30
"""A run is a fault if the log of its probability is below minus this. That leaves room for the
search over all runs, and for steps that are not independent."""
_RUNS_SET_ASIDE = 3


def stuck_runs(site: int, values: Array, others: Ints) -> Iterator[Fault]:
    """Yield the runs of one value that are too long for a site, given its neighbours `others`.

    The chance that a value changes is learned from the site's own record, apart for its lowest
    value (such as no rain) and for steps at which most neighbours change. A run of the lowest value
    is a dead sensor. Its `size` is the value.
    """
    steps = np.flatnonzero(~np.isnan(values[site]))
    own = values[site, steps]
    if len(own) < 2:
        return
    differences = np.abs(np.diff(values[others[:_VOTERS]][:, steps]))
    is_active = 2 * (differences > 0).sum(axis=0) > (differences >= 0).sum(axis=0)
    changes = own[1:] != own[:-1]
    runs = np.concatenate([[0], changes.cumsum()])
    lengths = np.bincount(runs)
    situations = 2 * (own[:-1] == own.min()) + is_active
    # The longest runs may be the faults, and must not make themselves look ordinary.
    usual = changes | ~np.isin(runs[:-1], np.argsort(lengths)[-_RUNS_SET_ASIDE:])
    chances = np.bincount(situations, changes, 4) / (np.bincount(situations, usual, 4) + 2)
    # Where a value often lasts, it may last far longer, as in a drought.
    chances[chances < [0.9, 0.5, np.inf, 0.4]] = 0
    surprises = -np.log1p(-np.minimum(chances, 0.9))[situations] * ~changes
    for run in np.flatnonzero(np.bincount(runs[:-1], surprises) > _LEAST_SURPRISE):
        first = int(lengths[:run].sum())
        kind = "dead" if own[first] == own.min() else "stuck"
        yield Fault(site, kind, steps[first], steps[first + lengths[run] - 1] + 1, own[first])
