"""`FollowGraph`: which instance follows which."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from stes.follow.links import Linker, Links
from stes.model.table import Instances
from stes.runtime import PathLike, uncollected

if TYPE_CHECKING:
    import networkx as nx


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

    @property
    def crs(self) -> str | None:
        """The coordinate system of the instances' places, where it is known."""
        return self.instances.rows.crs

    @uncollected()
    def to_networkx(self) -> "nx.DiGraph[Any]":
        """A node for each instance, with its type, times and place, and an edge for each link.

        A node is named by its id. Where ids repeat, it is named (type, id), or failing that by its
        number in order of time. An edge has a `strength` and a `delay`.

        >>> import stes
        >>> table = pd.DataFrame({"type": list("AB"), "start": [0, 1], "x": 0, "y": 0})
        >>> stes.follow_points(table, distance=1, within=1).to_networkx().edges(data=True)
        OutEdgeDataView([(0, 1, {'strength': 1.0, 'delay': 1.0})])
        """
        import networkx as nx

        nodes, start = self.instances.to_frame(), self.instances.start
        choices = (
            pd.Index(nodes["id"]),
            pd.MultiIndex.from_frame(nodes[["type", "id"]]),
            nodes.index,
        )
        names = next(names for names in choices if names.is_unique)
        leaders, followers, strengths = self.arrays
        delays = self.instances.rows.clock.spans(start[followers] - start[leaders])
        edges = pd.DataFrame({"strength": strengths, "delay": delays}).to_dict("records")
        graph: nx.DiGraph[Any] = nx.DiGraph()
        graph.add_nodes_from(zip(names, nodes.to_dict("records"), strict=True))
        graph.add_edges_from(zip(names[leaders], names[followers], edges, strict=True))
        return graph

    def save(self, path: PathLike) -> None:
        """Write the events and their links as one Parquet file, for `load` or `stes sequences`.

        A column that mixes kinds of values, such as numbers and text, is stored as text.
        """
        from stes.follow.storage import save_graph

        save_graph(path, self.instances, self.arrays, self.kind, self.settings)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a graph that `save` wrote. It can do all that the saved one could."""
        from stes.follow.storage import stored_fields

        return cls(*stored_fields(path))

    def __repr__(self) -> str:
        return (
            f"<FollowGraph of {self.kind}: {len(self.instances):,} instances of "
            f"{len(self.instances.rows.type_names):,} types, {len(self.arrays.leaders):,} links>"
        )
