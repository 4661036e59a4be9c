import numpy as np
import pyproj
import pytest
import shapely
from follow.made_regions import any_shape, jaccard, star
from shapely import LineString, Point, Polygon, box

from stes.runtime.errors import InputError, StesWarning

RADIUS = 6371.0088
GLOBE = box(-180, -90, 180, 90)


def on_sphere(one, other, buffer="0km"):
    return jaccard(one, other, buffer)


def sine(degrees):
    return np.sin(np.radians(degrees))


def rotated(shape, degrees):
    def turn(points):
        return np.column_stack([(points[:, 0] + degrees + 180) % 360 - 180, points[:, 1]])

    return shapely.transform(shape, turn)


def projected(shape, lon, lat):
    """In kilometres, on a map that is true around a place."""
    projection = pyproj.Proj(proj="laea", lon_0=lon, lat_0=lat, R=RADIUS)
    return shapely.transform(shapely.segmentize(shape, 0.01), projection, interleaved=False)


def ring_at(lat, first=0):
    return [((first + lon + 180) % 360 - 180, lat) for lon in range(0, 360, 30)]


def test_areas_are_true():
    assert on_sphere(box(0, 0, 10, 30), box(0, 0, 10, 90)) == pytest.approx(0.5, abs=1e-12)
    triangle = Polygon([(0, 0), (90, 0), (0, 90)])
    assert on_sphere(triangle, GLOBE) == pytest.approx(1 / (4 * np.pi), abs=1e-12)


def test_a_region_over_the_date_line_is_narrow():
    over = box(179, 0, -179, 1)
    split = shapely.MultiPolygon([box(179, 0, 180, 1), box(-180, 0, -179, 1)])
    assert on_sphere(over, box(178, 0, 180, 1)) == pytest.approx(1 / 3, abs=1e-12)
    assert on_sphere(over, box(-180, 0, -179, 1)) == pytest.approx(1 / 2, abs=1e-12)
    assert on_sphere(over, split) == on_sphere(over, box(179, 0, 181, 1)) == pytest.approx(1)
    assert on_sphere(over, split, "50km") == pytest.approx(1, abs=1e-4)
    assert on_sphere(over, box(0, 0, 1, 1)) == 0
    assert on_sphere(box(179, 0, 180, 1), box(-180, 0, -179, 1)) == 0
    assert on_sphere(box(359, 0, 1, 1), box(-1, 0, 0, 1)) == pytest.approx(1 / 2)


@pytest.mark.parametrize("side", [1, -1])
def test_rings_round_a_pole(side):
    share = (1 - sine(80)) / 2
    cap = Polygon(ring_at(80 * side, first=17))
    written_out = Polygon([(lon, 80 * side) for lon in range(-180, 181, 30)])
    for shape in cap, written_out, box(-180, 80 * side, 180, 90 * side):
        assert on_sphere(shape, GLOBE) == pytest.approx(share, abs=1e-12)
        wider = (1 - sine(80 - np.degrees(500 / RADIUS))) / 2
        assert on_sphere(shape, GLOBE, "500km") == pytest.approx(wider, rel=0.001)
    belt = Polygon(ring_at(70 * side), [ring_at(80 * side, first=100)])
    assert on_sphere(belt, GLOBE) == pytest.approx((sine(80) - sine(70)) / 2, abs=1e-12)
    assert on_sphere(belt, cap) == 0
    closed_over = (1 - sine(70 - np.degrees(1500 / RADIUS))) / 2
    assert on_sphere(belt, GLOBE, "1500km") == pytest.approx(closed_over, rel=0.001)


@pytest.mark.parametrize("km", [0.001, 10, 4000])
@pytest.mark.parametrize("place", [(1, 0), (180, 60), (-77, 89.99), (12, 90), (0, -90), (9, -70)])
def test_a_buffer_is_a_true_distance_anywhere(place, km):
    share = np.sin(km / RADIUS / 2) ** 2
    assert on_sphere(Point(place), GLOBE, f"{km}km") == pytest.approx(share, 0.005, 0)


def test_points_meet_across_the_pole():
    apart = np.radians(2) * RADIUS
    assert on_sphere(Point(10, 89), Point(-170, 89), f"{apart * 0.505}km") > 0
    assert on_sphere(Point(10, 89), Point(-170, 89), f"{apart * 0.499}km") == 0


@pytest.mark.parametrize("seed", range(20))
def test_links_match_a_local_map_and_ignore_rotation(seed):
    random = np.random.default_rng(seed)
    lat, km = random.choice([-88.5, -40, 0, 65, 87]), random.choice([2, 30, 200])
    shapes = [any_shape(random, flat=True), any_shape(random), star(random, 7, (3, 3), 4)]
    one, *others = shapely.transform(shapes, lambda points: points * (0.3, 0.15) + (0, lat))
    for other in others:
        a, b = (projected(shape, 1, lat + 0.5).buffer(km, quad_segs=32) for shape in (one, other))
        strength = on_sphere(one, other, f"{km}km")
        assert strength == pytest.approx((a & b).area / (a | b).area, abs=0.002)
        for degrees in 179.1, -181, 77.7:
            turned = on_sphere(rotated(one, degrees), rotated(other, degrees), f"{km}km")
            assert turned == pytest.approx(strength, abs=1e-9)


def test_a_line_over_the_date_line():
    over = on_sphere(LineString([(179, 0), (-179, 1)]), Point(180, 0.5), "20km")
    assert over == pytest.approx(on_sphere(LineString([(-1, 0), (1, 1)]), Point(0, 0.5), "20km"))
    assert over > 0.1


def test_a_bow_tie_over_the_date_line():
    with pytest.warns(StesWarning, match="Repaired 1"):
        found = on_sphere(Polygon([(179, 0), (-179, 1), (-179, 0), (179, 1)]), box(179, 0, 181, 1))
    assert found == pytest.approx(0.5, abs=1e-4)


def test_a_buffer_needs_a_unit_and_has_a_limit():
    cell = box(0, 0, 1, 1)
    with pytest.raises(InputError, match="needs a unit"):
        jaccard(cell, cell, 5, crs="EPSG:4326")
    with pytest.raises(InputError, match="at most 5000km"):
        on_sphere(cell, cell, "6000km")
