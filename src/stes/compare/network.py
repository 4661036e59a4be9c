"""Conversion of results on pairs of sites to networks, for NetworkX and for GIS."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stes.compare.edges import edge_list
from stes.compare.places import Places, site_table
from stes.model import checks
from stes.model.space import wrapped
from stes.runtime import Floats, InputError, Ints, uncollected

if TYPE_CHECKING:
    import geopandas as gpd
    import networkx as nx


def significant_pairs(tested: pd.DataFrame, *, max_q: float | None = 0.05) -> pd.DataFrame:
    """Select the pairs of sites that are significant at a given false discovery rate.

    Parameters
    ----------
    tested
        The result of `stes.significance`.
    max_q
        The false discovery rate to control. None keeps every pair that was tested.

    Returns
    -------
    The rows of `tested` whose `q` is at most `max_q`.

    Examples
    --------
    >>> significant_pairs(pd.DataFrame({"site": ["a", "a"], "other": ["b", "c"], "q": [0.01, 0.4]}))
      site other     q
    0    a     b  0.01
    """
    if "q" not in tested:
        raise InputError("Expected the result of `significance`, which has a column q.")
    return tested[tested["q"] <= (1 if max_q is None else checks.share("max_q", max_q))]


@uncollected()
def to_networkx(pairs: Any, sites: Any = None, *, directed: bool | None = None) -> "nx.Graph":
    """Convert a result on pairs of sites to a NetworkX graph, with an edge for each pair.

    Parameters
    ----------
    pairs
        A table with a row for each pair, as from `significance`, `neighbors` or `distance_decay`.
        Or a matrix by `site` and `other`, as from `similarity`, `pair_counts`, `best_lag`,
        `coincidence` or `synchronization`. Every cell off its diagonal is an edge unless it is NaN,
        so threshold it first with `where`.
    sites
        An `EventMatrix`, or a table indexed by site. With it, every site is a node, and carries its
        position and other attributes.
    directed
        Whether edges point from site to other, which suits neighbours and lags. By default they do
        only for a matrix that is not symmetric.

    Returns
    -------
    A `Graph` or `DiGraph`. Each edge carries the pair's other columns or variables as attributes.
    The values of a matrix that is a DataFrame are named `similarity`.

    Examples
    --------
    >>> graph = to_networkx(pd.DataFrame({"site": ["a"], "other": ["b"], "similarity": [0.5]}))
    >>> graph.edges["b", "a"]
    {'similarity': 0.5}
    """
    import networkx as nx

    pairs, asymmetric = edge_list(pairs, both_directions=bool(directed))
    if asymmetric and directed is not None and not directed:
        raise InputError(
            "The matrix is not symmetric, so an undirected graph would lose one direction of each "
            "pair. Use `directed=True`."
        )
    graph = nx.DiGraph() if directed or asymmetric else nx.Graph()
    if sites is not None:
        for site, about in site_table(sites).to_dict("index").items():
            known = {str(name): _plain(value) for name, value in about.items() if pd.notna(value)}
            graph.add_nodes_from([(site, known)])
    other = _other_column(pairs)
    for row in pairs.to_dict("records"):
        graph.add_edges_from([(row.pop("site"), row.pop(other), row)])
    return graph


def to_lines(pairs: Any, sites: Any) -> "gpd.GeoDataFrame":
    """Convert pairs of sites to line geometries, for mapping in a GIS.

    Parameters
    ----------
    pairs
        A result on pairs of sites, as in `to_networkx`.
    sites
        An `EventMatrix`, or a table indexed by site with `lon` and `lat`, or `x` and `y`.

    Returns
    -------
    A GeoDataFrame with a row for each pair, which `to_file` writes as GeoJSON. A line is split
    where it crosses the date line, and is None where a site has no position.

    Examples
    --------
    >>> sites = pd.DataFrame({"lon": [179, -179], "lat": [0, 2]}, index=["a", "b"])
    >>> to_lines(pd.DataFrame({"site": ["a"], "other": ["b"]}), sites).geometry[0].wkt
    'MULTILINESTRING ((179 0, 180 1), (-180 1, -179 2))'
    """
    import geopandas as gpd
    import shapely

    pairs, _ = edge_list(pairs)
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


def degree(pairs: Any, sites: Any = None) -> pd.Series:
    """Count the other sites that each site is linked with, in either direction.

    Parameters
    ----------
    pairs
        A result on pairs of sites, as in `to_networkx`.
    sites
        An `EventMatrix`, or a table indexed by site. With it, sites without a link are listed too.

    Returns
    -------
    A Series of degrees, indexed by site.

    Examples
    --------
    >>> degree(pd.DataFrame({"site": list("abc"), "neighbor": list("baa")})).to_dict()
    {'a': 2, 'b': 1, 'c': 1}
    """
    ids = None if sites is None else site_table(sites).index
    ids, rows, columns = link_positions(edge_list(pairs)[0], ids)
    links = pd.unique(np.minimum(rows, columns) * len(ids) + np.maximum(rows, columns))
    ends = np.concatenate(np.divmod(links, max(len(ids), 1)))
    return pd.Series(np.bincount(ends, minlength=len(ids)), ids.rename("site"), name="degree")


def link_positions(pairs: pd.DataFrame, ids: pd.Index | None) -> tuple[pd.Index, Ints, Ints]:
    """Return the site ids, and the positions of each pair's two sites among them.

    Without `ids`, the sites are those that the pairs name.
    """
    ends = [pd.Categorical(pairs[column]) for column in ("site", _other_column(pairs))]
    ids = ends[0].categories.union(ends[1].categories) if ids is None else ids
    rows, columns = (ids.get_indexer(end.categories)[end.codes] for end in ends)
    if (rows < 0).any() or (columns < 0).any():
        raise InputError("The pairs name a site that is not among the sites.")
    return ids, rows, columns


def link_ends(pairs: pd.DataFrame, points: pd.DataFrame) -> Floats:
    """Return the coordinates of each pair's two sites, as a (pair, end, coordinate) array.

    They are NaN for a site that is not in `points`.
    """
    ends = [np.asarray(pairs[column]) for column in ("site", _other_column(pairs))]
    return np.stack([points.reindex(end).to_numpy() for end in ends], axis=1)


def _other_column(pairs: pd.DataFrame) -> str:
    """Return the name of the column that holds the second site of each pair."""
    for name in ("other", "neighbor"):
        if name in pairs and "site" in pairs:
            return name
    raise InputError("Expected a table of pairs, with the columns site and other, or neighbor.")


def _plain(value: Any) -> Any:
    """Convert a node attribute to a number or text, the only types that graph files hold."""
    return value if isinstance(value, int | float) else str(value)


def _cut_at_date_line(start: Floats, end: Floats) -> list[list[tuple[float, float]]]:
    side = np.copysign(180, start[0])
    width = end[0] + 2 * side - start[0]
    crossing = start[1] + (end[1] - start[1]) * (side - start[0]) / width
    return [[tuple(start), (side, crossing)], [(-side, crossing), tuple(end)]]
