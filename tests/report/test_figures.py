"""The shared page, the maps, and the figures as a notebook calls them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from browser import open_report
from matplotlib.figure import Figure
from matplotlib.path import Path

import stes
from stes.plot.base import maps, shores
from stes.report import Page, Section, picture


@pytest.fixture
def ax():
    return Figure().add_subplot()


def is_land(view, lon, lat):
    outlines = shores.outlines("gshhs", view.west, view.east, view.south, view.north)
    inside = [
        level for level, points in outlines if Path(points).contains_point((view.x(lon), lat))
    ]
    return len(inside) % 2 == 1


def test_a_map_across_the_date_line_has_land_on_both_sides(ax):
    _, view = maps.basemap([177.5, -171.8], [-18, -13.8], ax=ax)
    assert view.east - view.west < 15
    assert is_land(view, 178, -17.8)  # Viti Levu
    assert is_land(view, -172.45, -13.6)  # Savai'i
    assert not is_land(view, -176, -17)
    assert ax.xaxis.get_major_formatter()(185, 0) == "175°W"


def test_lakes_are_water():
    view = maps.View.around([-80, -75], [42, 45], lonlat=True)
    assert not is_land(view, -77.8, 43.6)  # Lake Ontario
    assert is_land(view, -77.8, 42.9)


@pytest.mark.parametrize(
    ("x", "y", "lonlat"),
    [
        ([10], [50], True),
        ([0, 90, 180, 270], [89, 90, 88, 89], True),
        (np.arange(0, 360, 2.5), np.linspace(-90, 90, 144), True),
        ([359, 1, np.nan], [0, 0, 5], True),
        ([4e5, 4e5], [5e6, 5.1e6], False),
    ],
)
def test_every_point_is_in_view(ax, x, y, lonlat):
    _, view = maps.basemap(x, y, lonlat=lonlat, ax=ax)
    known = ~np.isnan(x)
    assert (ax.get_xlim()[0] < view.x(x)[known]).all()
    assert (ax.get_xlim()[1] > view.x(x)[known]).all()
    assert ax.get_ylim()[0] <= np.array(y)[known].min() <= ax.get_ylim()[1]
    assert bool(ax.collections) == lonlat
    assert lonlat or ax.get_aspect() == 1


def test_the_heat_map_shows_the_values_in_the_trees_order():
    events = stes.detect(stes.datasets.gauge_network(sites=12, years=2), ">= 20")
    alike, clusters = stes.similarity(events), stes.cluster(events)
    ax = stes.plot.heatmap(alike, clusters, figure=Figure()).axes[1]
    sites = [label.get_text() for label in ax.get_yticklabels()]
    np.testing.assert_allclose(ax.images[0].get_array(), alike.loc[sites, sites])
    assert (clusters.labels[sites].diff() != 0).sum() == clusters.k


def test_the_raster_tells_events_from_gaps(ax):
    stes.plot.event_raster(stes.EventMatrix.from_array([[1, 0, np.nan]]), ax=ax)
    event, nothing, missing = ax.images[0].get_array()[0]
    assert event.sum() < missing.sum() < nothing.sum() == 3


def test_a_chain_of_many_sites_gives_small_figures():
    x = np.cumsum(np.linspace(1, 2, 1500))
    alike = pd.DataFrame(1 - np.abs(x[:, None] - x) / x[-1])
    sites = pd.DataFrame({"x": x, "y": np.sin(x) * 500})
    clusters = stes.cluster(alike, k=3, linkage="single")
    for drawn in (
        picture("", stes.plot.heatmap, alike, clusters),
        picture("", stes.plot.cluster_map, clusters, sites),
    ):
        assert len(drawn.source) < 600_000


def test_text_on_the_callers_own_axes_is_no_maths(ax):
    stes.plot.site_histogram(pd.Series([1, 2], name="$a_{b$"), ax=ax)
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == "$a_{b$"
    assert "1" in [label.get_text() for label in ax.get_yticklabels()]

    other = Figure().add_subplot()
    stes.plot.event_raster(stes.EventMatrix.from_array([[1]], sites=["$a_{b$"]), ax=other)
    other.figure.draw_without_rendering()
    assert other.get_yticklabels()[0].get_text() == "$a_{b$"


def test_a_page_escapes_all_it_is_given(tmp_path):
    text = '<img src=x onerror="alert(1)">' + "w" * 300
    drawn = picture(text, stes.plot.site_histogram, pd.Series([1]), label=text[:20])
    table = pd.DataFrame({text: [text] * 20, "n": range(20)})
    page = Page(text, text, {text: text}, [Section(text, text, [drawn], table, command=text)])
    (tmp_path / "page.html").write_text(page.html(notes=[text], settings={text: text}), "utf-8")
    seen = open_report(tmp_path / "page.html")
    assert seen.text.count(text) == 11 + 16
    assert "The first 15 of 20 rows" in seen.text


def test_the_browser_notices_a_faulty_page(tmp_path):
    (tmp_path / "page.html").write_text("<p style='width: 500px'>wide")
    with pytest.raises(AssertionError, match="sideways"):
        open_report(tmp_path / "page.html")


def test_a_report_needs_neither_pyplot_nor_scikit_learn():
    slow = "{'matplotlib.pyplot', 'sklearn', 'scipy.stats', 'geopandas'}"
    code = (
        "import sys, pandas, stes.analyze._compare.steps; from stes.report import picture\n"
        "picture('', stes.plot.site_histogram, pandas.Series([1])).source\n"
        f"assert not {slow} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
