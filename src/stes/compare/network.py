"""Pairs of sites as a network, for NetworkX and for GIS."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stes.compare.places import Places, site_table
from stes.model import checks
from stes.model.space import wrapped
from stes.runtime import Floats, InputError, Ints, uncollected

if TYPE_CHECKING:
    import geopandas as gpd
    import networkx as nx


def significant_pairs(tested: pd.DataFrame, *, max_q: float | None = 0.05) -> pd.DataFrame:
    """The rows of `stes.significance` whose false discovery rate `q` is at most `max_q`.

    >>> significant_pairs(pd.DataFrame({"site": ["a", "a"], "other": ["b", "c"], "q": [0.01, 0.4]}))
      site other     q
    0    a     b  0.01
    """
    if "q" not in tested:
        raise InputError("Expected the result of `significance`, which has a column q.")
    return tested[tested["q"] <= (1 if max_q is None else checks.share("max_q", max_q))]


@uncollected()
def to_networkx(pairs: pd.DataFrame, sites: Any = None, *, directed: bool = False) -> "nx.Graph":
    """A graph with an edge for each row of `pairs`, which carries the row's other columns.

    `pairs` comes from `significant_pairs` or `stes.neighbors`. With `sites`, an `EventMatrix` or a
    table indexed by site, every site is a node, and carries its position and other attributes.
    Edges are `directed`, from site to other, on request: that suits neighbours and lags.

    >>> graph = to_networkx(pd.DataFrame({"site": ["a"], "other": ["b"], "similarity": [0.5]}))
    >>> graph.edges["b", "a"]
    {'similarity': 0.5}
    """
    import networkx as nx

    graph = nx.DiGraph() if directed else nx.Graph()
    if sites is not None:
        for site, about in site_table(sites).to_dict("index").items():
            known = {str(name): _plain(value) for name, value in about.items() if pd.notna(value)}
            graph.add_nodes_from([(site, known)])
    other = _other_column(pairs)
    for row in pairs.to_dict("records"):
        graph.add_edges_from([(row.pop("site"), row.pop(other), row)])
    return graph


def to_lines(pairs: pd.DataFrame, sites: Any) -> "gpd.GeoDataFrame":
    """The rows of `pairs`, each with a line from site to site. `to_file` writes it as GeoJSON.

    The arguments are as in `to_networkx`. A line across the date line is cut there, and one to a
    site with no position is None.

    >>> sites = pd.DataFrame({"lon": [179, -179], "lat": [0, 2]}, index=["a", "b"])
    >>> to_lines(pd.DataFrame({"site": ["a"], "other": ["b"]}), sites).geometry[0].wkt
    'MULTILINESTRING ((179 0, 180 1), (-180 1, -179 2))'
    """
    import geopandas as gpd
    import shapely

    places = Places.required(sites)
    points = pd.DataFrame({"x": wrapped(places.x) if places.lonlat else places.x})
    points["y"] = places.y
    corners = link_ends(pairs, points)
    placed = np.isfinite(corners).all(axis=(1, 2))
    lines = np.full(len(pairs), None)
    lines[placed] = shapely.linestrings(corners[placed])
    if places.lonlat:
        for row in np.flatnonzero(np.ptp(corners[..., 0], axis=1) > 180):
            lines[row] = shapely.MultiLineString(_cut_at_date_line(*corners[row]))
    return gpd.GeoDataFrame(pairs, geometry=lines, crs="EPSG:4326" if places.lonlat else None)


def degree(pairs: pd.DataFrame, sites: Any = None) -> pd.Series:
    """For each site, the number of others that it is linked with, in either direction.

    The arguments are as in `to_networkx`; with `sites`, a site with no link is there with 0.

    >>> degree(pd.DataFrame({"site": list("abc"), "neighbor": list("baa")})).to_dict()
    {'a': 2, 'b': 1, 'c': 1}
    """
    ids = None if sites is None else site_table(sites).index
    ids, rows, columns = link_positions(pairs, ids)
    links = pd.unique(np.minimum(rows, columns) * len(ids) + np.maximum(rows, columns))
    ends = np.concatenate(np.divmod(links, max(len(ids), 1)))
    return pd.Series(np.bincount(ends, minlength=len(ids)), ids.rename("site"), name="degree")


def link_positions(pairs: pd.DataFrame, ids: pd.Index | None) -> tuple[pd.Index, Ints, Ints]:
    """The sites, by default those that the pairs name, and each pair's two positions among them."""
    ends = [pd.Categorical(pairs[column]) for column in ("site", _other_column(pairs))]
    ids = ends[0].categories.union(ends[1].categories) if ids is None else ids
    rows, columns = (ids.get_indexer(end.categories)[end.codes] for end in ends)
    if (rows < 0).any() or (columns < 0).any():
        raise InputError("The pairs name a site that is not among the sites.")
    return ids, rows, columns


def link_ends(pairs: pd.DataFrame, points: pd.DataFrame) -> Floats:
    """The two `points` of each pair, by pair, end and coordinate. NaN where a site has none."""
    ends = [np.asarray(pairs[column]) for column in ("site", _other_column(pairs))]
    return np.stack([points.reindex(end).to_numpy() for end in ends], axis=1)


def _other_column(pairs: pd.DataFrame) -> str:
    """The column that holds the second site of each pair."""
    for name in ("other", "neighbor"):
        if name in pairs and "site" in pairs:
            return name
    raise InputError("Expected a table of pairs, with the columns site and other, or neighbor.")


def _plain(value: Any) -> Any:
    """A number or text, which is all that graph formats hold."""
    return value if isinstance(value, int | float) else str(value)


def _cut_at_date_line(start: Floats, end: Floats) -> list[list[tuple[float, float]]]:
    side = np.copysign(180, start[0])
    width = end[0] + 2 * side - start[0]
    crossing = start[1] + (end[1] - start[1]) * (side - start[0]) / width
    return [[tuple(start), (side, crossing)], [(-side, crossing), tuple(end)]]
