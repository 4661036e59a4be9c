"""Conversion of chains of events to line, point and polygon features for a GIS."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stes.follow import FollowGraph
from stes.model.space import place_columns
from stes.model.table import Located
from stes.runtime import Array, Floats, InputError, Ints, StesWarning

if TYPE_CHECKING:
    import geopandas as gpd


def chain_lines(graph: FollowGraph, chains: pd.DataFrame) -> "gpd.GeoDataFrame":
    """Turn each chain of events into a line, for `write_table` to put in a GIS file.

    Parameters
    ----------
    graph
        The follow graph that the chains came from.
    chains
        The result of `sequence_chains`, or some whole chains of it.

    Returns
    -------
    geopandas.GeoDataFrame
        A line for each chain, with its `sequence` and `chain`, its events' `ids`, the `start` of
        the first and the `last_start`, the `strength` of its weakest link, and its total
        `distance` and `delay`. Where those have a unit, they are named `distance_km` and
        `delay_minutes`.

    Examples
    --------
    >>> import stes
    >>> table = pd.DataFrame({"type": list("AB"), "start": [0, 1], "x": [0, 3], "y": 0})
    >>> graph = stes.follow_points(table, distance=5, within=2)
    >>> chain_lines(graph, stes.sequence_chains(graph, "A -> B"))[["ids", "delay", "geometry"]]
          ids  delay               geometry
    0  0 -> 1    1.0  LINESTRING (0 0, 3 0)
    """
    import geopandas as gpd
    import shapely

    _check(graph, chains)
    if (chains["chain"].value_counts() < 2).any():
        raise InputError("A line needs two events or more, so select whole chains, not rows.")
    chains = chains.sort_values(["chain", "position"])
    by_chain = chains.assign(id=chains["id"].astype("str") + " -> ").groupby("chain")
    lines = by_chain.agg(
        sequence=("sequence", "first"),
        ids=("id", "sum"),
        start=("start", "first"),
        last_start=("start", "last"),
        delay=("delay", "sum"),
        distance=("distance", "sum"),
        strength=("strength", "min"),
    )
    lines["ids"] = lines["ids"].str.removesuffix(" -> ")
    x, y = places(chains)
    if "lon" in chains:  # A chain across the date line must not circle the world.
        x = x - 360 * np.round((x - by_chain["lon"].transform("first").to_numpy()) / 360)
    shapes = shapely.linestrings(x, y, indices=by_chain.ngroup()) if len(lines) else []
    return gpd.GeoDataFrame(
        with_units(graph.instances.rows, lines.reset_index()), geometry=shapes, crs=graph.crs
    )


def chain_events(graph: FollowGraph, chains: pd.DataFrame) -> "gpd.GeoDataFrame":
    """Turn the events of chains into points or polygons, for `write_table` to put in a GIS file.

    Parameters
    ----------
    graph
        The follow graph that the chains came from.
    chains
        The result of `sequence_chains`, or some rows of it.

    Returns
    -------
    geopandas.GeoDataFrame
        A feature for each row of `chains`. A region's polygon is the union of all its slices.
        The event table's other columns, such as a magnitude, are copied from the event's first
        row. Units are as in `chain_lines`.

    Examples
    --------
    >>> import stes
    >>> table = pd.DataFrame({"type": list("AB"), "start": [0, 1], "x": [0, 3], "y": 0, "size": 5})
    >>> graph = stes.follow_points(table, distance=5, within=2)
    >>> chain_events(graph, stes.sequence_chains(graph, "A -> B"))[["id", "size", "geometry"]]
       id  size     geometry
    0   0     5  POINT (0 0)
    1   1     5  POINT (3 0)
    """
    import geopandas as gpd
    import shapely

    _check(graph, chains)
    instances, table = chains["instance"].to_numpy(), graph.instances.rows.table
    features = with_units(graph.instances.rows, chains.drop(columns="instance")).reset_index(
        drop=True
    )
    # GIS formats ignore letter case, and keep these two names for themselves.
    taken = {"fid", "geom", "geometry", *(str(name).lower() for name in features)}
    for name, column in table.items():
        if str(name).lower() not in taken and column.dtype.name != "geometry":
            taken.add(str(name).lower())
            values = column.iloc[graph.instances.first_row[instances]].reset_index(drop=True)
            features[str(name)] = values.astype("str") if values.dtype.kind in "Om" else values
    is_point = graph.instances.rows.shapes is None
    shapes = shapely.points(*places(chains)) if is_point else footprints(graph, instances)
    return gpd.GeoDataFrame(features, geometry=shapes, crs=graph.crs)


def places(chains: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the x and y, or longitude and latitude, of each row from `sequence_chains`."""
    x, y = place_columns(chains)
    return chains[x].to_numpy(), chains[y].to_numpy()


def footprints(graph: FollowGraph, instances: Ints) -> Array:
    """Return the union of each given instance's slices. The event table must have geometry."""
    import shapely

    from stes.model.space import mended

    rows, of_row = graph.instances.rows, graph.instances.of_row
    assert rows.shapes is not None
    wanted = np.flatnonzero(np.isin(of_row, instances))
    # Linking has already counted the repairs.
    with warnings.catch_warnings(action="ignore", category=StesWarning):
        slices = pd.Series(mended(rows.shapes[wanted], rows.space.lonlat), dtype=object)
    united = slices.groupby(of_row[wanted]).agg(lambda shapes: shapely.union_all(shapes.to_numpy()))
    return np.asarray(united.loc[instances], object)


def with_units(rows: Located, table: pd.DataFrame) -> pd.DataFrame:
    """Put units in column names for export: `delay_minutes` and, on lon/lat, `distance_km`."""
    if rows.space.lonlat:
        table = table.rename(columns={"distance": "distance_km"})
    if rows.clock.numeric:
        return table
    minutes = table["delay"] / pd.Timedelta(minutes=1)
    return table.assign(delay=minutes).rename(columns={"delay": "delay_minutes"})


def _check(graph: FollowGraph, chains: pd.DataFrame) -> None:
    is_table = isinstance(chains, pd.DataFrame) and {"chain", "position", "instance"} <= {*chains}
    if not isinstance(graph, FollowGraph) or not is_table:
        raise InputError("Expected a FollowGraph, and the table that sequence_chains gave for it.")
