import geopandas
import numpy as np
import pytest
from matplotlib.figure import Figure
from shapely import MultiPolygon, box

from stes.plot.tracks import track_map
from stes.runtime.errors import InputError

CUT = MultiPolygon([box(179, 0, 180, 2), box(-180, 0, -179, 2)])
TABLE = geopandas.GeoDataFrame(
    {
        "id": [1, 1, 1, 2],
        "type": ["wet", "wet", "wet", "dry"],
        "start": [0, 1, 2, 0],
        "end": [1, 2, 3, 1],
    },
    geometry=[box(177, 0, 179, 2), CUT, box(-179, 0, -177, 2), box(0, 0, 1, 1)],
    crs="EPSG:4326",
)


def test_the_longest_track_is_one_line_across_the_date_line():
    ax = track_map(TABLE, top=1, ax=Figure().add_subplot())
    west, east = ax.get_xlim()
    (path,) = [line for line in ax.collections[-2].get_segments() if west < line[0, 0] < east]
    assert np.diff(path[:, 0]) == pytest.approx([2, 2])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["wet"]


def test_an_empty_table_is_refused():
    with pytest.raises(InputError, match="rows and geometry"):
        track_map(TABLE[:0])
