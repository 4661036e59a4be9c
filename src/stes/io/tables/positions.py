"""Find and parse the columns that place a table's rows: coordinates, pairs of them, or shapes."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.events.places import read_shapes
from stes.io.tables import names, terms
from stes.io.tables.cells import UNNAMED, WKT
from stes.io.tables.columns import BLANKS, Column, extract, may_hold
from stes.io.tables.numbers import numeric_column, read_numbers, report_codes
from stes.io.tables.table import Table
from stes.model import far, set_aside
from stes.model.space import PLACE_COLUMNS
from stes.runtime import Floats, InputError, warn

_PAIRS = ({"lon": terms.LON, "lat": terms.LAT}, {"x": terms.X, "y": terms.Y})
_TWINS = {
    ("lon", "lat"): ("lat(?:itude)?", terms.LON[:4]),
    ("x", "y"): ("(?:y|north)", ("x", "east")),
}
"""Two names that differ only in these words are a pair, as slon and slat are."""
_SAYS_POSITION = re.compile(
    "(?i)coord|koord|point|utm|position|geo|locat|northing|lat.*lo?n|lon.*lat"
)
_LAT_LON = r"(?:^|[(\[])(?P<lat>-?\d{1,3}\.\d+), ?(?P<lon>-?\d{1,3}\.\d+)[)\]]?$"
_ANGLE_SIGN = r"(?i)[°º:]|[\d'\"] ?[NSEW] *$|^ *[NSEW] ?\d"
_DEGREES = (
    r"(?i)^(?P<before>[-−+NSEW]?) *(?P<degrees>\d+\.?\d*)[°º: ]*"
    r"(?:(?P<minutes>\d+\.?\d*)['\x{2032}’: ]*"
    r"(?:(?P<seconds>\d+\.?\d*)[\"″”' ]*)?)?(?P<after>[NSEW]?)$"
)
_STATED = r"(?:g|g?itude)?[ :=]+([-+]?\d+\.\d+(?: ?°? ?[NSEW]\b)?)"
_MAP_SERVER_IDS = names.keys("objectid fid globalid")
_SIDES = {"lon": ("east", "west"), "lat": ("north", "south")}
_HEMISPHERE = re.compile(r"ns|ew|.*hemi.*|(lat|lon).*(ns|ew|hem|dir|direction|ref)")
SITE_HEADER_NAMES = frozenset(terms.SITE + terms.NAME + terms.LON + terms.LAT + terms.X + terms.Y)
"""A site table's header is the row with most of these names."""


def position_columns(table: Table) -> dict[str, str]:
    """Find the coordinate columns, keyed by `lon` and `lat` or else by `x` and `y`."""
    for pair in _PAIRS:
        found = {role: column for role, keys in pair.items() if (column := table.find(keys))}
        if len(found) == 2:
            is_mapped = "x" in found and _are_degrees(table, *found.values())
            return dict(zip(_SIDES, found.values(), strict=True)) if is_mapped else found
    for roles, (pattern, words) in _TWINS.items():
        for name in table.matching(f".*?{pattern}.*"):
            twin = table.find(re.sub(pattern, word, names.key(name)) for word in words)
            is_named = "lat" in roles or _SAYS_POSITION.search(name)
            if twin and table.sample(name) and (is_named or _are_close(table, twin, name)):
                return dict(zip(roles, (twin, name), strict=True))
    for east in filter(_SAYS_POSITION.search, table.columns[:200]):
        north = re.sub(r"(?<![^\W_])E(?![^\W_])", "N", east)
        if north != east and north in table.columns:
            return {"x": east, "y": north}
    sided = [table.matching(form) for form in ("lon(g|gitude)?[ew]", "lat(itude)?[ns]")]
    return dict(zip(_SIDES, (each[0] for each in sided), strict=True)) if all(sided) else {}


def _are_degrees(table: Table, x: str, y: str) -> bool:
    """Return whether a map server's X and Y, which stand beside its row ids, are in degrees."""
    if (names.key(x), names.key(y)) != ("x", "y") or not table.find(_MAP_SERVER_IDS):
        return False
    axes = (read_numbers(table.excerpt(), [name]) for name in (x, y))
    sizes = pd.DataFrame({n: np.abs(axis.values) for n, axis in enumerate(axes) if axis})
    sizes = sizes[(sizes > 0).all(axis=1)]
    if sizes.shape[1] < 2 or not (sizes % 1).any(axis=None):
        return False
    # Unlike a plot's own coordinates, those of a city or a country lie far from the origin.
    return bool((sizes.median() <= [180, 90]).all() and (3 * sizes.std() < sizes.mean()).any())


def _are_close(table: Table, *columns: str) -> bool:
    """Return whether each column has many digits and stays far from 0, as coordinates do."""
    texts = (pd.Series(table.sample(name), dtype="str").str.replace(",", ".") for name in columns)
    samples = (pd.to_numeric(each, errors="coerce") for each in texts)
    are_fine = all(table.mostly(name, r"-?\d+[.,]\d{4}|\d{6}") for name in columns)
    return are_fine and all(3 * each.std() < abs(each.mean()) for each in samples)


def with_pair(table: Table) -> Table:
    """Split a column such as "(37.87, -122.27)" into `lat` and `lon`, if no others have degrees."""
    columns = [name for name in table.columns[:200] if _SAYS_POSITION.search(name)]
    columns = [name for name in columns if table.mostly(name, rf"(?s).*{_LAT_LON}")]
    if not columns or table.find(["geometry"]):
        return table
    if stated := position_columns(table):
        if "lat" not in stated or not table.mostly(stated["lat"], r"-?\d{5,}$"):
            return table
        table = table.rename({name: f"original_{name}" for name in stated.values()})
    pair = extract(table.text(columns[0]), _LAT_LON)
    if re.search("(?i)lon.*lat", columns[0]) or pair["lat"].astype(float).abs().max() > 90:
        pair.columns = pair.columns[::-1]
    warn(f"Took {columns[0]} of {table.source} as {' and '.join(pair)}, in that order.")
    return table.assign(dict(pair.items()))


def coordinates(table: Table, role: str, column: str) -> Floats:
    """Parse a coordinate column, accepting angles like 70°30'W and masking codes like -999."""
    if role in _SIDES and table.is_text(column) and _has_angles(table.cells[column]):
        values = _degrees(table, column)
    else:
        values = numeric_column(table, column)
    if role in PLACE_COLUMNS:
        values = np.where(np.isin(values, far(*set_aside(values, sure=True))), np.nan, values)
    return _signed(table, column, values, *_SIDES[role]) if role in _SIDES else values


def _has_angles(cells: Column) -> bool:
    if not may_hold(cells, "°º:NSEWnsew"):
        return False
    return bool(pc.any(pc.match_substring_regex(cells, _ANGLE_SIGN)).as_py())


def _signed(table: Table, column: str, degrees: Floats, plus: str, minus: str) -> Floats:
    """Negate degrees that a hemisphere column, or a name like "Long (W)", marks west or south."""
    sides = {plus, plus[0], minus, minus[0]}
    named = [name for name in table.columns if _HEMISPHERE.fullmatch(names.key(name))]
    for name in [*named, *filter(UNNAMED.fullmatch, table.following(column))]:
        if sides.intersection(map(str.lower, table.sample(name))):
            return np.where(table.matches(name, f"({minus}|{minus[0]})$"), -abs(degrees), degrees)
    heading = f"{column} {table.units.get(column, '')}".strip()
    words = names.words(re.sub(r"(?i:º|deg(rees?)?)|(?<=[a-z])(?=[NSEW]\b)", " ", heading))
    # "E/W" and "negative west" explain the sign, and "d m s" the form.
    is_explained = {plus, plus[0], "negative", "neg", "minus", "m"}.intersection(words)
    if is_explained or words[-1:] not in ([minus], [minus[0]]):
        return degrees
    if (degrees < 0).any() and (degrees > 0).any():
        raise InputError(
            f"{heading} in {table.source} says {minus}, but has numbers of both signs. "
            f"Make those to the {minus} negative, and take the hemisphere out of the name."
        )
    return -abs(degrees)


def _degrees(table: Table, column: str) -> Floats:
    texts = table.text(column, BLANKS).str.replace(",", ".")
    parts = extract(texts, _DEGREES)
    unread = np.flatnonzero(parts["degrees"].isna() & texts.notna())
    if 100 * len(unread) > texts.count():
        raise InputError(f"{texts[unread[0]]!r} at {table.at(unread[:1])} is no angle in degrees.")
    report_codes(Counter(texts[unread]), f"{column} of {table.source}")
    sizes = parts[["degrees", "minutes", "seconds"]].replace("", "0").astype(float)
    negative = (parts["before"] + parts["after"]).str.contains("[-−SWsw]")
    return np.asarray(np.where(negative, -1, 1) * (sizes.to_numpy() @ [1, 1 / 60, 1 / 3600]))


def with_positions(table: Table) -> Table:
    """Replace a column of shapes by the coordinates of their centroids.

    A table with no shapes and no coordinates takes a position that is stated above its header.
    """
    column = table.find(("geometry", "wkt", "geom", "thegeom"))
    if column and not (table.is_binary(column) or table.mostly(column, WKT)):
        column = None
    if position_columns(table):
        return table.drop(column)
    if column is None:
        stated = _stated_position(table)
        return table.assign({role: pa.repeat(stated[role], len(table)) for role in stated})
    import pyproj
    import shapely

    shapes, crs = read_shapes(table, column, skip_invalid=False)
    centroids = shapely.centroid(shapes)
    x, y = shapely.bounds(centroids).T[:2]
    is_lonlat = pyproj.CRS(crs).is_geographic if crs else not (np.abs([x, 4 * y]) > 360).any()
    return table.drop(column).assign({"lon": x, "lat": y} if is_lonlat else {"x": x, "y": y})


def _stated_position(table: Table) -> dict[str, str]:
    """Find one longitude and latitude above the header, as "Lat 51.7" or in a one-row table."""
    lines = table.comments
    for labels, cells in pairwise(table.above):
        if len(labels) == len(cells) > 2 and len(table.above) == 2:
            lines += map(" ".join, zip(labels, cells, strict=True))
    text = "\n".join(lines)
    found = {role: set(re.findall(rf"(?im)\b{role}{_STATED}", text)) for role in _SIDES}
    is_plain = all(len(values) == 1 for values in found.values())
    return {role: values.pop() for role, values in found.items()} if is_plain else {}


def is_site_table(table: Table) -> bool:
    """Return whether a table has both site identifiers and positions."""
    is_placed = position_columns(table) or table.find(["geometry"])
    return bool(is_placed and table.find(terms.SITE + terms.NAME + terms.AREA))
