"""`FollowGraph`: which instance follows which."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from stes.follow.links import Linker, Links
from stes.model.instances import Instances


@dataclass(frozen=True, eq=False, repr=False)
class FollowGraph:
    """Instances and the links between them, from `follow_points` or `follow_regions`."""

    instances: Instances
    arrays: Links
    kind: Literal["points", "regions"]
    settings: dict[str, Any]
    """The options that made the links."""
    linker: Linker
    """Links the instances again at other times, to tell what chance would give."""

    @cached_property
    def links(self) -> pd.DataFrame:
        """A row for each link, strongest and then earliest first.

        `leader` and `follower` are ids, or else row labels. `delay` is from start to start.
        """
        leaders, followers, strengths = self.arrays
        order = np.lexsort([followers, leaders, -strengths])
        leaders, followers, instances = leaders[order], followers[order], self.instances
        names = pd.array(instances.rows.type_names, dtype="str")
        delays = instances.start[followers] - instances.start[leaders]
        return pd.DataFrame(
            {
                "leader": instances.ids[leaders],
                "follower": instances.ids[followers],
                "strength": strengths[order],
                "leader_type": names[instances.types[leaders]],
                "follower_type": names[instances.types[followers]],
                "delay": instances.rows.clock.spans(delays),
            }
        )

    def __repr__(self) -> str:
        return (
            f"<FollowGraph of {self.kind}: {len(self.instances):,} instances of "
            f"{len(self.instances.rows.type_names):,} types, {len(self.arrays.leaders):,} links>"
        )
