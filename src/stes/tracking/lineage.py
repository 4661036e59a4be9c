"""The one rule that joins regions into tracks, through splits and merges."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stes.model import label_components
from stes.runtime import Bools, Ints

NONE = -1


class Lineage(NamedTuple):
    """Each region's track, and the regions of other tracks that it came from and went into."""

    track: Ints
    split_from: Ints
    merged_into: Ints

    @classmethod
    def of(cls, count: int, earlier: Ints, later: Ints) -> Self:
        """From pairs of regions that overlap, best first.

        Two regions are of one track where each is the other's best. A region that is passed over
        by its best predecessor has split from it; by its best successor, has merged into it.
        """
        before, after = _best(count, later, earlier), _best(count, earlier, later)
        mutual = (before[later] == earlier) & (after[earlier] == later)
        before[later[mutual]] = after[earlier[mutual]] = NONE
        return cls(label_components(count, earlier[mutual], later[mutual]), before, after)

    @classmethod
    def given(cls, track: Ints) -> Self:
        """Tracks that are known, and have no splits or merges."""
        return cls(track, np.full(len(track), NONE), np.full(len(track), NONE))

    def columns(self, kept: Bools, first_id: int) -> dict[str, Any]:
        """`id`, `split_from` and `merged_into` of the regions that are kept.

        Tracks are numbered in order of their first regions. A relative that is not kept is blank.
        """
        ids = np.zeros(len(kept) + 1, np.int64)  # the last is that of NONE
        ids[:-1][kept] = pd.factorize(self.track[kept])[0] + first_id
        own = ids[:-1][kept]

        def of_whole_track(relatives: Ints) -> Any:
            found = np.zeros(own.max(initial=0) + 1, np.int64)
            np.maximum.at(found, own, ids[relatives[kept]])
            return pd.arrays.IntegerArray(found[own], found[own] == 0)

        return {
            "id": own,
            "split_from": of_whole_track(self.split_from),
            "merged_into": of_whole_track(self.merged_into),
        }


def lifetimes(track: Ints, start: Any, end: Any) -> Any:
    """For each region, the time from its track's first start to its last end."""
    times = pd.DataFrame({"start": start, "end": end}).groupby(track)
    return (times["end"].transform("max") - times["start"].transform("min")).to_numpy()


def _best(count: int, own: Ints, partners: Ints) -> Ints:
    best = np.full(count, NONE)
    regions, first = np.unique(own, return_index=True)
    best[regions] = partners[first]
    return best
