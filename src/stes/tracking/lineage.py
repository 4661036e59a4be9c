"""The linking of regions into tracks by mutual best overlap, with their splits and merges.

A *region* is an area at one time. A *track* is the sequence of regions of one evolving object.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stes.model import label_components
from stes.runtime import Bools, Ints

NONE = -1


class Lineage(NamedTuple):
    """Each region's track, and the regions of other tracks that it split from or merged into."""

    track: Ints
    split_from: Ints
    merged_into: Ints

    @classmethod
    def of(cls, count: int, earlier: Ints, later: Ints) -> Self:
        """Link `count` regions into tracks, given the overlapping pairs sorted best first.

        Two regions are in one track if each is the other's best match. Otherwise a region has split
        from its best predecessor, or merges into its best successor.
        """
        before, after = _best(count, later, earlier), _best(count, earlier, later)
        mutual = (before[later] == earlier) & (after[earlier] == later)
        before[later[mutual]] = after[earlier[mutual]] = NONE
        return cls(label_components(count, earlier[mutual], later[mutual]), before, after)

    @classmethod
    def given(cls, track: Ints) -> Self:
        """Return the lineage of regions whose tracks are known, with no splits or merges."""
        return cls(track, np.full(len(track), NONE), np.full(len(track), NONE))

    def columns(self, kept: Bools, first_id: int) -> dict[str, Any]:
        """Return the columns `id`, `split_from` and `merged_into` of the `kept` regions.

        Tracks are numbered from `first_id` in order of appearance. A reference to a track that is
        not kept is left blank.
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
    """Return, for each region, the duration of its track from first start to last end."""
    times = pd.DataFrame({"start": start, "end": end}).groupby(track)
    return (times["end"].transform("max") - times["start"].transform("min")).to_numpy()


def _best(count: int, own: Ints, partners: Ints) -> Ints:
    best = np.full(count, NONE)
    regions, first = np.unique(own, return_index=True)
    best[regions] = partners[first]
    return best
