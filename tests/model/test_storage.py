"""Every field of an event matrix is saved, and version 2 of the format keeps opening."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stes import EventMatrix
from stes.model.space import Grid

STORED = Path(__file__).parents[1] / "stored" / "events_v2.nc"


def with_every_field():
    time = pd.date_range("2024-06-01", periods=4)
    return replace(
        EventMatrix.from_array([[1.5, 0, np.nan], [0, 2, 1]], sites=["007", "b"]),
        edges=time,
        name="hot",
        units="°C",
        season=(6, 7, 8),
        grid=Grid(np.array([5.0, 6.0]), np.array([60.0]), lonlat=False, crs="EPSG:3035"),
        threshold=np.arange(730.0).reshape(2, 365),
        climatology=np.array([[0.5], [np.nan]]),
    )


def assert_same(loaded, saved):
    for name in (field.name for field in fields(saved)):
        ours, theirs = getattr(loaded, name), getattr(saved, name)
        if isinstance(theirs, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_column_type=False)
        elif isinstance(theirs, Grid):
            np.testing.assert_equal(vars(ours), vars(theirs))
        else:
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "changes",
    [{}, {"grid": Grid(np.eye(2, 3), np.ones((2, 3)), True)}, {"units": "", "grid": None}],
)
def test_every_field_is_saved(changes, tmp_path):
    events = replace(with_every_field(), **changes)
    events.save(tmp_path / "events.nc")
    assert_same(EventMatrix.load(tmp_path / "events.nc"), events)


def test_version_2_still_opens():
    assert_same(EventMatrix.load(STORED), with_every_field())
