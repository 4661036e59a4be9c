"""What is written reads back as it was."""

import cftime
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import stes
from stes.io.events.reader import read_events
from stes.io.series.reader import read_series
from stes.io.write import write_table
from stes.runtime.errors import InputError

LABELS = ["=1+1", "07090002", "NA", "1e5", "-5", "'=x", "@a", 'rain, "heavy"', "<script>", "a\nb"]
FORMATS = ["a.csv", "a.tsv", "a.csv.gz", "a.parquet", "a.geojson", "a.gpkg"]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("zone", [None, "UTC"])
def test_round_trip(tmp_path, name, zone):
    starts = pd.date_range("2020-01-01", periods=len(LABELS), freq="1500ms", tz=zone, unit="us")
    shapes = shapely.buffer(shapely.points(np.arange(len(LABELS)) / 3, 0), 1, quad_segs=1)
    columns = {"id": LABELS, "type": LABELS, "start": starts, "peak": -1 / 3, "cut": True}
    events = gpd.GeoDataFrame(columns, geometry=shapes, crs=4326)
    write_table(events, tmp_path / name)
    back = read_events(tmp_path / name)
    pd.testing.assert_frame_equal(back[list(columns)], events[list(columns)], check_exact=False)
    assert shapely.equals_exact(back.geometry.array, shapes, 1e-12).all()


@pytest.mark.parametrize("name", FORMATS)
def test_model_calendars(tmp_path, name):
    days = [cftime.Datetime360Day(2095, 2, day, 12) for day in (29, 30)]
    events = pd.DataFrame(
        {"type": "wet", "start": days, "end": [days[1], None], "lon": 5, "lat": 0}
    )
    write_table(events, tmp_path / name)
    back = read_events(tmp_path / name)
    assert back["start"].tolist() == days
    assert back["end"][0] == days[1]
    assert back["end"].isna()[1]


@pytest.mark.parametrize("name", FORMATS)
def test_detected_events(tmp_path, name):
    rows = pd.DataFrame({"site": "007", "date": ["2020-01-01", "2020-01-02"], "rain": [2, 0]})
    table = stes.detect(read_series(rows.assign(lon=5, lat=50)), ">= 1").to_table()
    write_table(table, tmp_path / name)
    columns = ["case", "type", "start", "end"]
    assert read_events(tmp_path / name)[columns].equals(table[columns])


def test_no_cell_is_a_formula(tmp_path, capfd):
    matrix = pd.DataFrame([[1, -0.5], [np.nan, 1e-9]], ["=A1", "-2"], ["=A1", "-2"])
    write_table(matrix.rename_axis("site"), "-", index=True)
    assert capfd.readouterr().out == "site,'=A1,-2\n'=A1,1,-0.5\n-2,,1e-9\n"
    write_table(matrix.set_axis([1, 2]).rename_axis("time"), tmp_path / "a.csv", index=True)
    assert list(read_series(tmp_path / "a.csv")["site"]) == ["=A1", "-2"]


def test_many_rows_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setattr("stes.io.write._CELLS_AT_ONCE", 100)
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 3)), columns=list("abc"))
    write_table(frame, tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv", engine="pyarrow").equals(frame)
    write_table(frame[:0], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "a,b,c\n"


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("a.doc", {"n": [1]}, "End it in .csv"),
        ("a.gpkg", {"n": [1]}, "no places"),
        ("a.geojson", {"x": [5e5], "y": [4e6]}, "planar"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, columns, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        write_table(pd.DataFrame(columns), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.filterwarnings("error")
def test_mixed_columns_and_slices_of_one_id(tmp_path, name):
    columns = {"id": 1, "type": "A", "start": [1, 2], "lon": 5, "lat": 0, "note": [7, "x"]}
    write_table(pd.DataFrame(columns), tmp_path / name)
    assert read_events(tmp_path / name)["note"].tolist() == ["7", "x"]


@pytest.mark.filterwarnings("error")
def test_planar_points_need_no_crs(tmp_path):
    write_table(pd.DataFrame({"type": ["A"], "start": 1, "x": 5e5, "y": 4}), tmp_path / "a.gpkg")
    assert read_events(tmp_path / "a.gpkg").geometry[0].x == 5e5


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_wide_table_of_numbers_reads_back_exactly(tmp_path, suffix):
    values = np.random.default_rng(0).integers(0, 9, (len(LABELS), 300)) / 7
    values[values == 1] = np.nan
    wide = pd.DataFrame(values, pd.Index(LABELS, name="site"))
    options = {"sep": {".csv": ",", ".tsv": "\t"}[suffix], "dtype": str, "na_filter": False}
    spelled = []
    for frame in (wide, wide.iloc[:, :5]):
        write_table(frame, tmp_path / f"a{suffix}", index=True)
        spelled.append(pd.read_csv(tmp_path / f"a{suffix}", **options))
    assert spelled[0].iloc[:, :6].equals(spelled[1])
    np.testing.assert_array_equal(spelled[0].iloc[:, 1:].replace("", "nan").astype(float), values)
