"""The follow graph, which records which event instance follows which."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

from stes.follow.links import Linker, Links
from stes.model.table import Instances
from stes.runtime import PathLike, uncollected

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False)
class FollowGraph:
    """A directed acyclic graph of event instances, each linked to those that follow it.

    An instance is one event: a point, or an evolving region with all its slices. A link runs
    from a leader to a follower that starts later, nearby and soon. Get a graph from
    `follow_points`, `follow_regions` or `FollowGraph.load`.

    Parameters
    ----------
    instances
        The events, numbered in order of start time.
    arrays
        The links as arrays of instance numbers. `links` gives them as a table.
    kind
        Whether the events were linked as "points" or as "regions".
    settings
        The options with which the events were linked.
    linker
        The object that links the same instances at other start times, to make surrogates.
    """

    instances: Instances
    arrays: Links
    kind: Literal["points", "regions"]
    settings: dict[str, Any]
    """The options that made the links."""
    linker: Linker
    """Links the instances again at other times, to tell what chance would give."""

    @cached_property
    def links(self) -> pd.DataFrame:
        """A table with a row for each link, strongest and then earliest first.

        `leader` and `follower` are the events' ids, or else their row labels. The other columns
        are `strength`, `leader_type`, `follower_type`, `delay` (from start to start) and `distance`
        (in kilometres on lon/lat data, and for regions between the centres of their first slices).
        """
        return link_table(self.instances, self.arrays.strongest_first())

    @property
    def crs(self) -> str | None:
        """The coordinate reference system of the events, or None if it is unknown."""
        return self.instances.rows.crs

    @uncollected()
    def to_networkx(self) -> "nx.DiGraph[Any]":
        """Convert the follow graph to a directed NetworkX graph.

        Returns
        -------
        networkx.DiGraph
            A node for each instance, with its type, times and place, and an edge for each link,
            with its `strength` and `delay`. A node is named by its id. Where ids repeat, it is
            named (type, id), or failing that by its number in order of time.

        Examples
        --------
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

        Parameters
        ----------
        path
            The file to write. An existing file is replaced.
        """
        from stes.follow.storage import save_graph

        save_graph(path, self.instances, self.arrays, self.kind, self.settings)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a follow graph that `save` wrote.

        Parameters
        ----------
        path
            The Parquet file to read.

        Returns
        -------
        FollowGraph
            The graph, which can be mined and tested just as the saved one could.
        """
        from stes.follow.storage import stored_fields

        return cls(*stored_fields(path))

    def __repr__(self) -> str:
        return (
            f"<FollowGraph of {self.kind}: {len(self.instances):,} instances of "
            f"{len(self.instances.rows.type_names):,} types, {len(self.arrays.leaders):,} links>"
        )


def link_table(instances: Instances, links: Links) -> pd.DataFrame:
    """Tabulate some links in the order given, with the columns of `FollowGraph.links`."""
    (leaders, followers, strengths), rows = links, instances.rows
    names = pd.array(rows.type_names, dtype="str")
    first, second = instances.first_row[leaders], instances.first_row[followers]
    return pd.DataFrame(
        {
            "leader": instances.ids[leaders],
            "follower": instances.ids[followers],
            "strength": strengths,
            "leader_type": names[instances.types[leaders]],
            "follower_type": names[instances.types[followers]],
            "delay": rows.clock.spans(instances.start[followers] - instances.start[leaders]),
            "distance": rows.space.between(
                rows.x[first], rows.y[first], rows.x[second], rows.y[second]
            ),
        }
    )
