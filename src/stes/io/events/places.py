"""Read event geometries, set their coordinate system, and filter by bounding box."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from stes.io.tables.columns import BLANKS
from stes.io.tables.table import Table, as_texts
from stes.model.space import place_columns
from stes.model.time import as_number
from stes.runtime import Array, Bools, InputError, counted, warn

_PLANAR = "planar"


def read_shapes(table: Table, column: str, skip_invalid: bool) -> tuple[Array, Any]:
    """Parse a WKT, WKB or GeoJSON column, returning Shapely geometries and the file's CRS."""
    import shapely

    crs = table.crs
    if table.is_binary(column):
        written = table.cells[column].to_numpy(zero_copy_only=False)
        shapes = shapely.from_wkb(written, on_invalid="fix")
    else:
        texts = table.text(column, [*BLANKS, "None"])
        if texts.str.startswith("SRID=").any():
            codes = texts.str.extract(r"^SRID=(\d+)", expand=False).dropna().unique()
            if len(codes) > 1:
                raise InputError(f"{table.source} mixes the SRIDs {', '.join(codes)}.")
            crs, texts = f"EPSG:{codes[0]}", texts.str.replace(r"^SRID=\d+;", "", regex=True)
        written = texts.to_numpy(object, na_value=None)
        if table.mostly(column, r"\{"):  # GeoJSON, perhaps in Python's quotation marks
            json = texts.str.replace("'", '"').to_numpy(object, na_value=None)
            shapes = shapely.from_geojson(json, on_invalid="ignore")
        else:
            is_hex = texts.dropna().str.match("0[01]0").all()
            shapes = (shapely.from_wkb if is_hex else shapely.from_wkt)(written, on_invalid="fix")
    if len(unread := np.flatnonzero(pd.isna(shapes) & pd.notna(written))):
        found = f"{counted(len(unread), 'cell')} of {column} that cannot be read as a shape"
        if not skip_invalid:
            raise InputError(
                f"Found {found}, such as {written[unread[0]][:40]!r}, at {table.at(unread)}. "
                "Correct them, or read them as having no place with `skip_invalid=True`."
            )
        warn(f"Took {found} as no place, at {table.at(unread)}.")
    return shapes, crs


def check_projected(coordinates: Array, crs: Any, source: str) -> None:
    """Refuse coordinates that look like degrees, if their coordinate system is projected."""
    import pyproj

    known = coordinates[~np.isnan(coordinates).any(axis=1)]
    if crs is None or not (known % 1).any() or (np.abs(known) > [360, 90]).any():
        return
    if (system := pyproj.CRS(crs)).is_projected:
        raise InputError(
            f"The coordinates in {source} look like degrees, but {system.name} is projected. If "
            'they are longitudes and latitudes, give `crs="EPSG:4326"`; if not, `crs="planar"`.'
        )


def with_shapes(events: pd.DataFrame, shapes: Array, crs: Any) -> pd.DataFrame:
    """Return the events as a GeoDataFrame with the given geometries and CRS."""
    import geopandas as gpd

    return gpd.GeoDataFrame(events, geometry=gpd.array.from_shapely(shapes, crs=crs))


def in_crs(events: pd.DataFrame, crs: Any) -> pd.DataFrame:
    """Assign a coordinate reference system to the events, without reprojecting them."""
    import pyproj

    try:
        system = None if crs == _PLANAR else pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(
            f'`crs=` must be a coordinate system such as EPSG:32618, or "{_PLANAR}", not {crs!r}.'
        ) from None
    if "geometry" in events:
        return events.set_crs(system, allow_override=True)
    if system and system.is_geographic:
        return events.rename(columns={"x": "lon", "y": "lat"})
    if "lon" in events:
        check_projected(events[["lon", "lat"]].to_numpy(), system, "lon and lat")
    events = events.rename(columns={"lon": "x", "lat": "y"})
    if system is None or "x" not in events:
        return events
    import shapely

    # Only a geometry can carry the system, and with it the unit of length.
    places = events[["x", "y"]].to_numpy()
    points = np.where(np.isnan(places).any(axis=1), np.array(None), shapely.points(places))
    return with_shapes(events, points, system)


def in_one_crs(parts: Sequence[pd.DataFrame], sources: Sequence[str]) -> list[pd.DataFrame]:
    """Reproject several files' events to one CRS, refusing incompatible location columns."""
    forms = {
        _form(part): source for part, source in zip(parts, sources, strict=True) if _form(part)
    }
    if len(forms) > 1:
        found = ", but ".join(f"{form} in {source}" for form, source in forms.items())
        raise InputError(f"The places are {found}. Give them one form, or one `crs=`.")
    systems = [part.crs for part in parts if "geometry" in part and part.crs]
    return [part.to_crs(systems[0]) if systems and "geometry" in part else part for part in parts]


def _form(events: pd.DataFrame) -> str:
    if "geometry" in events:
        return "shapes with a CRS" if events.crs else "shapes with no CRS"
    return " and ".join(place_columns(events))


def check_bbox(bbox: Any) -> list[float]:
    """Validate the `bbox` option, and return its west, south, east and north bounds."""
    texts = bbox.split(",") if isinstance(bbox, str) else as_texts(bbox)
    sides = [side for side in map(as_number, texts) if side is not None]
    if len(texts) != 4 or len(sides) != 4 or not sides[1] <= sides[3]:
        raise InputError(
            f"`bbox=` must be west, south, east and north, as in `bbox=[-68, 17, -65, 19]`, "
            f"not {bbox!r}."
        )
    return sides


def inside(events: pd.DataFrame, bbox: Sequence[float]) -> Bools:
    """Return whether each event intersects a bounding box, which may cross the antimeridian."""
    west, south, east, north = bbox
    if "geometry" in events:
        import shapely

        is_planar = events.crs is not None and not events.crs.is_geographic
        turns = (0,) if is_planar or (events.crs is None and west <= east) else (-360, 0, 360)
        east += 360 * (west > east)
        boxes = [shapely.box(west + turn, south, east + turn, north) for turn in turns]
        return np.logical_or.reduce([events.intersects(box).to_numpy() for box in boxes])  # type: ignore[no-any-return]
    if "lon" in events:
        across = (events["lon"] - west) % 360 <= east - west + 360 * (west > east)
        return np.asarray(across & events["lat"].between(south, north))
    if "x" in events:
        return np.asarray(events["x"].between(west, east) & events["y"].between(south, north))
    raise InputError("`bbox=` needs places, and the events have none.")
