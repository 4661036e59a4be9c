"""Small tables of regions, and their links as a dictionary."""

import numpy as np
import pandas as pd
import shapely

from stes.follow.regions.following import follow_regions


def table_of(*slices):
    """From (id, start, end, shape)."""
    table = pd.DataFrame(slices, columns=["id", "start", "end", "geometry"])
    return table.assign(type="A")


def strengths(table, **options):
    links = follow_regions(table, **options).links
    return {(link.leader, link.follower): link.strength for link in links.itertuples()}


def jaccard(one, other, buffer=0, crs=None):
    """The strength of two shapes that are held together; 0 for no link."""
    table = table_of(("a", 0, 2, one), ("b", 1, 2, other))
    if crs:
        import geopandas

        table = geopandas.GeoDataFrame(table, crs=crs)
    return strengths(table, buffer=buffer, tail_validity=0, tail=1).get(("a", "b"), 0)


def star(random, corners, centre=(0, 0), size=1.0):
    angles = (np.arange(corners) + random.uniform(0, 0.45, corners)) * 2 * np.pi / corners
    radii = size * random.uniform(0.3, 1, corners)
    points = centre + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return shapely.Polygon(points[:: random.choice([-1, 1])])


def any_shape(random, flat=False):
    """Stars, shapes with holes, multipolygons, grid cells and, if `flat`, points and lines."""
    centre = random.uniform(0, 6, 2)
    match random.integers(7 if flat else 5):
        case 0:
            return star(random, random.integers(3, 12), centre, 3)
        case 1:
            return star(random, random.integers(80, 140), centre, 3)
        case 2:
            return star(random, 9, centre, 5) - star(random, 6, centre, 1.2)
        case 3:
            return star(random, 5, centre - 1, 1.5) | star(random, 5, centre + 1, 0.5)
        case 4:
            x, y = random.integers(0, 6, (2, 14))
            return shapely.union_all(shapely.box(x, y, x + 1, y + 1))
        case 5:
            return shapely.Point(centre)
    return shapely.LineString(centre + random.normal(0, 1, (random.choice([2, 5, 30]), 2)))


def random_table(random, flat=False):
    """Whole times, so that ties abound; with gaps, overlaps, instants and repeated outlines."""
    slices = []
    for name in range(6):
        start, instants, shape = random.integers(8), random.random() < 0.3, None
        for _ in range(random.integers(1, 7)):
            shape = shape if shape and random.random() < 0.3 else any_shape(random, flat)
            end = start if instants else start + random.choice([0, 1, 1, 2, 5])
            slices.append((name, start, end, shape))
            start += random.integers(3)
    return table_of(*slices).sample(frac=1, random_state=0)
