import cftime
import numpy as np
import pandas as pd
import pytest

import stes
from stes import event_table


def table(**columns):
    return pd.DataFrame({"type": "A", "start": [1, 2, 3], **columns})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"end": [1, 1, 4]}, r"1 row with an end before the start \(row 1\).*skip_invalid"),
        ({"type": ["A", None, "B"]}, "no type"),
        ({"id": list("aab"), "probability": [0.3, 0.4, 1]}, r"0\.7.*row 0, 1; id a"),
        ({"id": list("aab"), "probability": [1.5, -0.5, 1]}, "negative probability"),
        ({"lon": 30, "lat": [10, 120, 10]}, "swapped"),
        ({"x": [0, np.inf, 0], "y": 0}, "infinite"),
        ({"x": ["1", "east", "2"], "y": 0}, "must hold numbers"),
        ({"end": pd.Timestamp("2020-01-01")}, "all numbers, all zoned or all unzoned"),
        (
            {"start": ["2020-01-01 10:00Z", "2020-01-01 11:00", None]},
            "with and without a time zone",
        ),
        ({"start": ["03/04/2020"] * 3}, "no ISO 8601 time"),
        ({"geometry": "POINT (1"}, "WKT"),
    ],
)
def test_faults_are_named(columns, message):
    with pytest.raises(stes.InputError, match=message):
        event_table(table(**columns))


def test_invalid_rows_can_be_skipped():
    with pytest.warns(stes.StesWarning, match="Left out 1 row"):
        assert list(event_table(table(end=[1, 1, 4]), skip_invalid=True).index) == [0, 2]


def test_rounded_thirds_are_rescaled():
    assert event_table(table(id=1, probability=0.333)).probability.tolist() == [1 / 3] * 3


def test_offsets_are_honoured():
    start = event_table(
        table(start=["2020-03-29 01:55+01:00", "2020-03-29 03:00+02:00", None])
    ).start
    assert start[1] - start[0] == pd.Timedelta("5min")


def test_items_cases_and_numeric_types_pass_and_the_input_is_untouched():
    given = table(type=[7, 8, None], start=[1, None, None], end=None, case="c")
    before = given.copy()
    assert event_table(given).type.tolist()[:2] == ["7", "8"]
    pd.testing.assert_frame_equal(given, before)


def test_dates_of_another_calendar_are_kept():
    days = [cftime.Datetime360Day(2000, 2, 29), cftime.Datetime360Day(2000, 2, 30), None]
    with pytest.warns(stes.StesWarning, match="no start"):
        graph = stes.follow_points(table(start=days, x=0, y=0), distance=0, within="1D")
    assert graph.links.delay.tolist() == [pd.Timedelta("1D")]
    assert graph.instances.to_frame().start[1].day == 30
