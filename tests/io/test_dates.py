"""Dates, times of day, zones and calendars."""

import cftime
import numpy as np
import pandas as pd
import pytest

from stes.io.events import read_events
from stes.io.series import read_series
from stes.model.errors import InputError, StesWarning


@pytest.fixture
def times(save):
    """The times that read_series finds under a header, as text."""

    def read(header, *rows, **options):
        body = "".join(f"{row},{number}\n" for number, row in enumerate(rows))
        series = read_series(save(f"{header},A\n{body}"), **options)
        return [str(time).removesuffix(" 00:00:00") for time in series.indexes["time"]]

    return read


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time", "2020-03-14T15:30"),
        ("date", "14/3/2020 15:30"),
        ("date", "3/14/2020 3:30 pm"),
        ("date", "14-MAR-20 15:30:00"),
        ("date", "202003141530"),
        ("date", "20200314T153000"),
        ("when", "14th March 2020 15:30"),
        ("date,time", "2020-03-14,15:30"),
        ("date,time", "2020-03-14 00:00:00,3:30:00 PM"),
        ("date,hour", "2020-03-14,1530"),
        ("Year,Month,Day,Hour,Minute", "2020,3,14,15,30"),
        ("year,month,day,time", "2020,March,14,15:30"),
        ("YY,MM,DD,hh,mm", "2020,03,14,15,30"),
        ("YEAR,DOY,hour,minute", "2020,74,15,30"),
        ("date,time,tz_cd", "2020-03-14,10:30,CDT"),
        ("time", "2020-03-14 21:00 +0530"),
        ("time,timezone", "2020-03-14 16:30,Europe/Rome"),
    ],
)
def test_spellings(times, header, row):
    assert times(header, row) == ["2020-03-14 15:30:00"]


def test_coarse_times(times):
    assert times("year,month", "2020,3") == times("date", "Mar 2020") == ["2020-03-01"]
    assert times("date", "202003") == times("month", "2020-03") == ["2020-03-01"]
    assert times("year,week", "2020,1") == times("date", "2020-W01") == ["2019-12-30"]
    assert times("day", "1", "2") == ["1", "2"]
    assert times("year", "1999", "2000") == ["1999", "2000"]
    assert times("date,hour", "2020-12-31,24") == ["2021-01-01"]


def test_named_columns(times):
    assert times("J,M,T", "2020,3,14", time="J,M,T") == ["2020-03-14"]
    assert times("Tag,Uhr", "14.3.2020,9:05", time=["tag", "uhr"]) == ["2020-03-14 09:05:00"]
    with pytest.raises(InputError, match=r"names 'when', which is no column.* are date, A"):
        times("date", "2020-01-01", time="when")


def test_the_whole_column_settles_day_and_month(times):
    assert times("date", "03/04/2020", "13/04/2020")[0] == "2020-04-03"
    assert times("date", "03/04/2020", "04/13/2020")[0] == "2020-03-04"
    with pytest.raises(InputError, match=r'line 2 .*`date_format="%d/%m/%Y"`'):
        times("date", "03/04/2020", "04/04/2020")
    assert times("date", "03/04/2020 9:00", date_format="%d/%m/%Y") == ["2020-04-03 09:00:00"]
    with pytest.raises(InputError, match=r"day comes first .* line 2 .* month .* line 3"):
        times("date", "13/04/2020", "04/14/2020")
    with pytest.raises(InputError, match="does not fit"):
        times("date", "13/04/2020", date_format="%m/%d/%Y")


def test_ends_settle_starts(save):
    events = read_events(save("type,start,end\nA,03/04/2020,13/04/2020"))
    assert events["start"][0] == pd.Timestamp("2020-04-03")


def test_two_digit_years_are_not_in_the_future(times):
    assert times("date", "28-Apr-55", "28-Apr-05") == ["1955-04-28", "2005-04-28"]


def test_numbers_as_dates(times):
    with pytest.warns(StesWarning, match="spreadsheet"):
        assert times("date", "43904.5") == ["2020-03-14 12:00:00"]
    with pytest.warns(StesWarning, match='`date_format="unix"`'):
        assert times("time", "1584144000") == ["1584144000"]
    assert times("time", "1584144000", date_format="unix") == ["2020-03-14"]


@pytest.mark.parametrize("wrong", ["20200-01-03", "2020-01-32", "2020-01-03 25:00", "20201301"])
def test_a_mistyped_date_is_named(times, wrong):
    with pytest.raises(InputError, match=f"'{wrong}' at line 4"):
        times("date", "20200101", "20200102", wrong)


def test_offsets_are_five_minutes_apart(times):
    found = times("time", "2020-03-29 01:55+01:00", "2020-03-29 03:00+02:00")
    assert found == ["2020-03-29 00:55:00", "2020-03-29 01:00:00"]


def test_zoned_and_unzoned_are_not_mixed(times, save):
    rows = "2020-07-01 12:00Z", "2020-07-01 15:00"
    with pytest.raises(InputError, match=r"zone in .*line 2.* none in .*line 3.*`timezone="):
        times("time", *rows)
    assert times("time", *rows, timezone="Europe/Rome")[1] == "2020-07-01 14:00:00"
    files = [save(f"time,type\n{row},1", f"{n}.csv") for n, row in enumerate(rows)]
    for reader in (read_series, read_events):
        with pytest.raises(InputError, match="`timezone="):
            reader(files)
    assert read_events(files, timezone="Europe/Rome")["start"].dt.hour.tolist() == [14, 15]


def test_days_can_be_counted_in_a_zone(times):
    found = times("time", "2020-01-01 05:00Z", "2020-07-01 05:00Z", timezone="America/New_York")
    assert found == ["2020-01-01", "2020-07-01"]
    with pytest.raises(InputError, match="must be a zone"):
        times("time", "2020-01-01", timezone="Mars")


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_the_unit_of_stored_times_does_not_matter(tmp_path, unit):
    moments = np.array(["2020-01-01T00:00:01", "2020-01-01T00:00:02"], "M8[us]")
    frame = pd.DataFrame({"time": moments.astype(f"M8[{unit}]"), "A": [1, 2]})
    frame.to_parquet(tmp_path / "a.parquet")
    np.testing.assert_equal(
        read_series(tmp_path / "a.parquet")["time"].values, moments, strict=True
    )
    np.testing.assert_equal(read_events(frame[["time"]])["start"].values, moments, strict=True)


def test_30_february(save):
    path = save("date,A\n2095-02-30,1\n2095-03-01,2")
    with pytest.raises(InputError, match='`calendar="360_day"`'):
        read_series(path)
    days = read_series(path, calendar="360_day").indexes["time"]
    assert list(days) == [cftime.Datetime360Day(2095, 2, 30), cftime.Datetime360Day(2095, 3, 1)]


def test_numbers_and_dates_do_not_share_an_axis(save):
    with pytest.raises(InputError, match=r"plain numbers in .*ordinary dates in"):
        read_series([save("time,A\n1,1", "a.csv"), save("time,A\n2020-01-01,1", "b.csv")])


def test_a_short_year_may_come_first(times):
    with pytest.raises(InputError, match="year first or last"):
        times("date", "20-01-13", "20-01-14")
    assert times("date", "20-01-13", date_format="%y-%m-%d") == ["2020-01-13"]
    assert times("date", "13-01-20", "14-01-20") == ["2020-01-13", "2020-01-14"]
